from dataclasses import replace

import numpy as np
import pytest

from fraudlab.explain.trees import TreeExplainer
from fraudlab.models.contract import Training
from fraudlab.models.gbm import GBM


def compute_expected_output(node, claim, coalition):
    """Follow the splits on `coalition`, and average over the others by training rows."""
    if "leaf_value" in node:
        return node["leaf_value"]
    children = node["left_child"], node["right_child"]
    if node["split_feature"] not in coalition:
        row_counts = [child.get("leaf_count") or child["internal_count"] for child in children]
        outputs = [compute_expected_output(child, claim, coalition) for child in children]
        return np.average(outputs, weights=row_counts)
    value = float(claim[node["split_feature"]])
    if node["decision_type"] == "==":
        is_left = str(int(value)) in node["threshold"].split("||")
    else:
        is_left = value <= node["threshold"]
    return compute_expected_output(children[0 if is_left else 1], claim, coalition)


@pytest.mark.parametrize(("name", "combine_trees"), [("gbm", np.sum), ("rf", np.mean)])
def test_compute_shap_matches_definition(
    get_scorer, claims, compute_reference_shapley, name, combine_trees
):
    scorer = get_scorer(name)
    claim = claims.values[2]
    assert not np.isnan(claim).any()
    roots = [
        tree["tree_structure"]
        for booster in scorer.predictor.boosters
        for tree in booster.dump_model()["tree_info"]
    ]

    def evaluate_coalition(coalition):
        return combine_trees([compute_expected_output(root, claim, coalition) for root in roots])

    shap = TreeExplainer(scorer.predictor, scorer.background).compute_shap(claim[None], 0)
    expected = compute_reference_shapley(evaluate_coalition, 5)
    assert shap.values[0] == pytest.approx(expected, abs=1e-9)


def test_approximate_shap_equals_mean_shap_per_leaf(make_numeric_claims):
    """The equality requires independent features, and none that is split on twice in a path."""
    grid = np.indices((2, 2, 2)).reshape(3, -1).T.repeat(100, axis=0)
    frauds_per_four = np.where(grid[:, 0], 2 + 2 * grid[:, 1], grid[:, 2])
    labels = np.int8(np.arange(len(grid)) % 4 < frauds_per_four)
    claims = replace(make_numeric_claims(grid), labels=labels)
    model = GBM(trees=1, max_depth=2, stopping_rounds=0, row_share=1, column_share=1)
    predictor = model.fit(Training(claims, 0))
    explainer = TreeExplainer(predictor, claims)

    approximate = explainer.approximate_shap(claims.values)

    exact = explainer.compute_shap(claims.values, 0).values
    leaves = predictor.boosters[0].predict(claims.values, pred_leaf=True).ravel()
    assert len(set(leaves)) == 4
    for leaf in set(leaves):
        expected = exact[leaves == leaf].mean(axis=0)
        assert approximate[leaves == leaf][0] == pytest.approx(expected, abs=1e-5)
