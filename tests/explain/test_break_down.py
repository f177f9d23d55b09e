import numpy as np
import pytest

from fraudlab.data.claims import Claims
from fraudlab.explain.break_down import compute_break_down
from fraudlab.explain.registry import create_explainer


def assert_matches_reference(predictor, background, claim, tolerance=1e-6):
    def compute_mean_score(known_names):
        mixed_rows = np.where(np.isin(background.names, known_names), claim, background.values)
        return predictor.draws(Claims(mixed_rows, background.columns)).mean(dtype=float)

    result = compute_break_down(create_explainer(predictor, background), claim)

    means = [compute_mean_score(result.names[:count]) for count in range(len(claim) + 1)]
    single_effects = [abs(compute_mean_score([name]) - means[0]) for name in result.names]
    assert np.diff(single_effects).max() <= tolerance
    assert result.values[0] == pytest.approx(np.diff(means), abs=tolerance)
    assert (result.base, result.model_outputs[0]) == pytest.approx((means[0], means[-1]), abs=1e-6)


def test_compute_break_down_matches_worked_example(make_formula_scorer):
    """The two background rows score 0.1 and 0.2, and the claim is (1, 1, 0).

    Alone, a changes the mean by 0.3, b by 0 and c by −0.05. The steps are therefore a (0.2, 0.7),
    c (0.2, 0.6) and b (0.6, 0.6).
    """
    scorer = make_formula_scorer(
        lambda a, b, c: 0.1 + 0.1 * a + 0.4 * a * b - 0.1 * c + 0.2 * b * c, [[0, 0, 0], [0, 1, 1]]
    )
    explainer = create_explainer(scorer.predictor, scorer.background)
    result = compute_break_down(explainer, np.float32([1, 1, 0]))
    assert result.names == ("a", "c", "b")
    assert result.base == pytest.approx(0.15)
    assert result.values[0] == pytest.approx([0.3, -0.05, 0.2])


def test_compute_break_down_matches_reference_for_every_predictor(scorer, claims):
    is_subsampled = len(scorer.draws(claims.take([0]))) > 1000
    tolerance = 3e-3 if is_subsampled else 1e-6
    for claim in claims.values[:3]:
        assert_matches_reference(scorer.predictor, scorer.background, claim, tolerance)


def test_compute_break_down_matches_reference_with_missing_values(get_scorer, claims):
    background = claims.take(np.arange(40))
    background.values[np.random.default_rng(0).random((40, 5)) < 0.2] = np.nan
    for claim in [*background.values[:4], np.float32([0, 0, 39, 0, 2]), np.float32([np.nan] * 5)]:
        assert_matches_reference(get_scorer("gbm").predictor, background, claim)


def test_compute_break_down_is_zero_for_claim_equal_to_background(make_formula_scorer):
    scorer = make_formula_scorer(lambda a, b: a * b, [[0.5, 0.5]])
    explainer = create_explainer(scorer.predictor, scorer.background)
    assert compute_break_down(explainer, np.float32([0.5, 0.5])).values.tolist() == [[0, 0]]
