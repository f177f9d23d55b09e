import numpy as np
import pytest
from scipy.special import logit

from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError, UserError
from fraudlab.explain import shap_values


def compute_outputs(scorer, claims, units):
    draws = scorer.draws(claims).astype(float)
    return (logit(draws) if units == "log-odds" else draws).mean(axis=0)


def test_shap_values_sum_to_model_output(scorer, claims):
    claims = claims.take(slice(20))
    shap = shap_values(scorer, claims, permutation_count=16)
    assert shap.names == ("Amount", "Fault", "Make", "Noise", "Witnesses")
    expected = compute_outputs(scorer, claims, shap.units)
    assert shap.model_outputs == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize(
    ("name", "permutation_count", "max_relative_error"),
    [
        ("custom", 4096, 1e-9),
        ("custom", 192, 0.03),
        ("bagged custom", 4096, 1e-9),
        ("logistic", 1, 1e-5),
        ("ensemble", 32768, 0.02),
        ("mcd", 32768, 0.02),
        ("emcd", 32768, 0.02),
    ],
)
def test_shap_values_match_definition(
    get_scorer, claims, compute_reference_shapley, name, permutation_count, max_relative_error
):
    scorer = get_scorer(name)
    claim = claims.take([2])
    shap = shap_values(scorer, claim, permutation_count=permutation_count)

    def evaluate_coalition(coalition):
        is_known = np.isin(range(5), list(coalition))
        mixed_rows = np.where(is_known, claim.values, scorer.background.values)
        return compute_outputs(scorer, Claims(mixed_rows, claim.columns), shap.units).mean()

    expected = compute_reference_shapley(evaluate_coalition, 5)
    assert shap.base == pytest.approx(evaluate_coalition(()), abs=1e-5)
    assert np.linalg.norm(shap.values[0] - expected) < max_relative_error * np.linalg.norm(expected)


def test_shap_values_split_interaction_equally(make_formula_scorer, make_numeric_claims):
    scorer = make_formula_scorer(lambda a, b, c, *unused: 0.6 * a * b + 0.2 * c, [[0] * 12])
    shap = shap_values(scorer, make_numeric_claims([[1] * 12]), permutation_count=2)
    assert shap.method == "sampled SHAP"
    assert shap.values[0] == pytest.approx([0.3, 0.3, 0.2, *[0] * 9])


def test_shap_values_are_independent_of_batch_and_threads(scorer, claims, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    expected = shap_values(scorer, claims.take(slice(300)), permutation_count=8).values
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for row in (0, 299):
        actual = shap_values(scorer, claims.take([row]), permutation_count=8).values[0]
        assert actual == pytest.approx(expected[row], abs=1e-5)


def test_shap_values_rejects_empty_claims(get_scorer, claims):
    with pytest.raises(UserError, match="claims has 0 rows"):
        shap_values(get_scorer("gbm"), claims.take(slice(0)))


def test_shap_values_rejects_invalid_permutation_count(get_scorer, claims):
    with pytest.raises(ParameterError) as error:
        shap_values(get_scorer("gbm"), claims, permutation_count=0)
    assert error.value.parameter == "permutation_count"
