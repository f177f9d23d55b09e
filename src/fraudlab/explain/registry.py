"""Dispatch from a predictor's type to its explainer."""

import math
from functools import singledispatch

from threadpoolctl import threadpool_limits

from fraudlab.data.claims import Claims
from fraudlab.errors import UserError
from fraudlab.explain.bagging import BaggingExplainer
from fraudlab.explain.base import APPROXIMATION_PERMUTATION_COUNT, Explainer
from fraudlab.explain.contributions import Contributions
from fraudlab.explain.linear import LinearExplainer
from fraudlab.explain.networks import NetworkExplainer
from fraudlab.explain.som import SOMExplainer
from fraudlab.explain.trees import TreeExplainer
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.bagging import BaggingPredictor
from fraudlab.models.lightgbm_base import TreePredictor
from fraudlab.models.logistic import LinearPredictor
from fraudlab.models.networks.predictor import NetworkPredictor
from fraudlab.models.som.predictor import SOMPredictor
from fraudlab.validation import check_integer

# Takes the arguments of `Explainer`, which is also the fallback for an unregistered type.
create_explainer = singledispatch(Explainer)
create_explainer.register(LinearPredictor, LinearExplainer)
create_explainer.register(NetworkPredictor, NetworkExplainer)
create_explainer.register(SOMPredictor, SOMExplainer)
create_explainer.register(TreePredictor, TreeExplainer)


@create_explainer.register(BaggingPredictor)
def _create_bagging_explainer(
    predictor: BaggingPredictor,
    background: Claims,
    seed: int = 0,
    approximation_permutation_count: int = APPROXIMATION_PERMUTATION_COUNT,
) -> Explainer:
    count_per_member = math.ceil(approximation_permutation_count / len(predictor.parts))
    # Each member has its own seed, so that the sampling errors average out.
    members = [
        create_explainer(part, background, member_seed, count_per_member)
        for member_seed, part in enumerate(predictor.parts)
    ]
    return BaggingExplainer(predictor, background, seed, members=members)


def shap_values(scorer: Scorer, claims: Claims, *, permutation_count: int = 4096) -> Contributions:
    """Compute SHAP values.

    Args:
        scorer: A fitted model, such as `fraudlab.load(directory).scorer`.
        claims: Preprocessed claims, such as `model.read(path).claims()`.
        permutation_count: The sample size for models that have no exact algorithm. The error
            decreases as 1 / sqrt(permutation_count).
    """
    check_integer("permutation_count", permutation_count)
    if not len(claims):
        raise UserError("claims has 0 rows. SHAP values need at least one.")
    values = claims.select_columns(scorer.selected_features).values
    with threadpool_limits(1, user_api="blas"):
        explainer = create_explainer(scorer.predictor, scorer.background)
        return explainer.compute_shap(values, permutation_count)
