from dataclasses import replace

import numpy as np
import pytest

from fraudlab.data.flags import Flag
from fraudlab.explain.base import Explainer
from fraudlab.explain.permutation_shap import Permutations
from fraudlab.explain.som import SOMExplainer
from fraudlab.models.contract import Training
from fraudlab.models.som.feature_map import FeatureMap


@pytest.mark.parametrize("emphasis", [0, 3])
@pytest.mark.parametrize("ordering", ["labels", "flags"])
def test_estimate_shap_matches_model_agnostic_explainer(claims, emphasis, ordering):
    flags = {"Fault": Flag("Policy Holder", (0,)), "Witnesses": Flag("low", (0, 2), (1, 0))}
    columns = tuple(replace(column, flag=flags.get(column.name)) for column in claims.columns)
    claims = replace(claims, columns=columns)
    model = FeatureMap(size=12, epochs=10, maps=3, emphasis=emphasis, ordering=ordering)
    predictor = model.fit(Training(claims, 0))
    background = claims.take(slice(32))
    permutations = Permutations.from_seed(0, min_count=8, background_size=32, feature_count=5)

    actual = SOMExplainer(predictor, background).estimate_shap(claims.values, permutations)

    expected = Explainer(predictor, background).estimate_shap(claims.values, permutations)
    assert np.abs(expected).max() > 0.1
    assert actual == pytest.approx(expected)
