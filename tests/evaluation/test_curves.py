import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from fraudlab.evaluation.curves import (
    compute_auroc,
    compute_average_precision,
    count_frauds_at_budget,
)

LABELS = np.array([0, 0, 1, 1])
SCORE = np.array([0.1, 0.4, 0.35, 0.8])


def test_compute_auroc_matches_worked_example():
    assert compute_auroc(LABELS, SCORE) == 3 / 4


def test_compute_auroc_is_none_for_one_class():
    assert compute_auroc(np.zeros(4), SCORE) is None


def test_compute_average_precision_matches_worked_example():
    assert compute_average_precision(LABELS, SCORE) == pytest.approx((1 + 2 / 3) / 2)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 12)), max_size=40))
def test_ranking_metrics_match_scikit_learn_with_ties(rows):
    labels, ranks = np.array([(0, 3), (1, 7), *rows]).T
    score = ranks / 12
    assert compute_auroc(labels, score) == pytest.approx(roc_auc_score(labels, score))
    expected = average_precision_score(labels, score)
    assert compute_average_precision(labels, score) == pytest.approx(expected)


def test_count_frauds_at_budget_interpolates_across_ties():
    labels, score = np.array([1, 1, 0, 0]), np.array([0.9, 0.5, 0.5, 0.1])
    assert count_frauds_at_budget(labels, score, 0.5) == 1.5
