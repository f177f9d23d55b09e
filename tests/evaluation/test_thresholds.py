import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fraudlab.evaluation.curves import ThresholdCurve
from fraudlab.evaluation.thresholds import F1, Balanced, Budget, Cost, Youden

RNG = np.random.default_rng(0)
SCORE = RNG.random(300).round(2)
IS_FRAUD = RNG.random(300) < SCORE**3
AMOUNTS = RNG.exponential(900, 300)


@pytest.mark.parametrize(
    ("rule", "amounts", "compute_objective"),
    [
        (Youden(), None, lambda flags: flags[IS_FRAUD].mean() - flags[~IS_FRAUD].mean()),
        (F1(), None, lambda flags: 2 * flags[IS_FRAUD].sum() / (flags.sum() + IS_FRAUD.sum())),
        (Budget(budget=0.1), None, lambda flags: flags.sum() if flags.mean() <= 0.1 else 0),
        (Cost(cost=3, loss=10), None, lambda flags: 10 * flags[IS_FRAUD].sum() - 3 * flags.sum()),
        (Cost(), AMOUNTS, lambda flags: AMOUNTS[flags & IS_FRAUD].sum() - 500 * flags.sum()),
    ],
)
def test_choose_threshold_maximizes_objective(rule, amounts, compute_objective):
    chosen = rule.choose_threshold(ThresholdCurve.from_scores(np.int8(IS_FRAUD), SCORE, amounts))
    expected = max(compute_objective(threshold <= SCORE) for threshold in [*SCORE, 2])
    assert compute_objective(chosen <= SCORE) == expected


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 12)), max_size=40))
def test_balanced_minimizes_variance(rows):
    labels, ranks = np.array([(0, 3), (1, 7), *rows]).T
    score = ranks / 12

    def compute_variance(threshold):
        is_correct = (score >= threshold) == labels
        sensitivity, specificity = is_correct[labels == 1].mean(), is_correct[labels == 0].mean()
        return np.var([is_correct.mean(), sensitivity, specificity])

    chosen = Balanced().choose_threshold(ThresholdCurve.from_scores(labels, score))
    assert compute_variance(chosen) == pytest.approx(min(map(compute_variance, [*score, 2])))
