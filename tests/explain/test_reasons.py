import numpy as np

from fraudlab.explain import shap_values
from fraudlab.explain.reasons import compute_reasons


def list_reasons(scorer, claims, reason_count=3):
    return compute_reasons(scorer, claims, reason_count).to_lists()


def test_compute_reasons_orders_positive_contributions(make_formula_scorer, make_numeric_claims):
    scorer = make_formula_scorer(lambda a, b, c, d: (a + 3 * b + 2 * c) / 100, [[1, 1, 1, 1]])
    claims = make_numeric_claims([[2.5, 2, 2, 9], [0, 2, 1, 9], [0, 0, 0, 9]])
    assert list_reasons(scorer, claims) == [["b = 2", "c = 2", "a = 2.5"], ["b = 2"], []]
    assert list_reasons(scorer, claims, 1) == [["b = 2"], ["b = 2"], []]
    assert list_reasons(scorer, claims, 9) == list_reasons(scorer, claims)


def test_compute_reasons_gives_decile_of_extreme_number(make_formula_scorer, make_numeric_claims):
    background = np.arange(100)[:, None].repeat(2, axis=1)
    scorer = make_formula_scorer(lambda a, b: (200 + a - b) / 1000, background)
    assert list_reasons(scorer, make_numeric_claims([[500, 25], [60, 99]])) == [
        ["a = 500 (higher than 9 in 10 claims)", "b = 25 (lower than 7 in 10 claims)"],
        ["a = 60"],
    ]


def test_compute_reasons_omits_decile_of_binary_feature(make_formula_scorer, make_numeric_claims):
    scorer = make_formula_scorer(lambda a: a / 2, np.arange(100)[:, None] < 10)
    assert list_reasons(scorer, make_numeric_claims([[1]])) == [["a = 1"]]


def test_compute_reasons_formats_levels_and_missing_values(get_scorer, claims):
    claim = claims.take([0])
    claim.values[0] = [np.nan, 0, 0, 0, 2]
    expected = ["Fault = Policy Holder", "Amount = (missing)"]
    assert list_reasons(get_scorer("gbm"), claim, 2) == [expected]


def test_compute_reasons_is_empty_without_claims(get_scorer, claims):
    assert list_reasons(get_scorer("gbm"), claims.take(slice(0))) == []


def test_compute_reasons_agrees_with_largest_shap_values(scorer, claims):
    claims = claims.take(slice(60))
    shap = shap_values(scorer, claims, permutation_count=512)
    reason_total = sum(
        row[shap.names.index(reason.split(" = ")[0])]
        for row, reasons in zip(shap.values, list_reasons(scorer, claims, 2), strict=True)
        for reason in reasons
    )
    max_total = np.sort(shap.values)[:, -2:].clip(0).sum()
    # Five features with random weights are a hard case for the networks' gradient approximation.
    assert reason_total > 0.85 * max_total


def test_compute_reasons_is_independent_of_batch_and_threads(scorer, claims, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    expected = list_reasons(scorer, claims.take(slice(300)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for row in (0, 299):
        assert list_reasons(scorer, claims.take([row])) == [expected[row]]
