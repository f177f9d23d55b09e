from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from fraudlab.evaluation.triage import CLEAR, REVIEW, Triage
from fraudlab.monitoring.label_status import LabelStatus
from fraudlab.monitoring.performance import LabelBias, compute_performance

LABELS = np.array([0, 1] * 20 + [-1] * 4)
SCORES = np.where(LABELS == 1, 0.9, 0.1)
IS_FIRST_HALF = np.arange(len(LABELS)) < 20
NO_ROWS = np.zeros(len(LABELS), bool)
UNBIASED = LabelStatus(NO_ROWS, ~NO_ROWS, NO_ROWS, NO_ROWS, NO_ROWS)


def evaluate_batch(status=UNBIASED, is_cleared=NO_ROWS, identifies_all_training_rows=True):
    return compute_performance(
        LABELS,
        status,
        {"score": SCORES, "probability": SCORES, "flagged": SCORES > 0.5},
        np.where(is_cleared, CLEAR, REVIEW),
        SimpleNamespace(clear_below=0.2, triage=Triage(missed=0.05)),
        is_supervised=True,
        identifies_all_training_rows=identifies_all_training_rows,
    )


def test_compute_performance_on_labelled_rows():
    performance = evaluate_batch()
    assert performance.evaluated_count == 40
    assert performance.metrics["AUROC"] == 1
    assert performance.metrics["Brier"] == pytest.approx(0.01)
    assert not performance.cleared_frauds.violates_bound


def test_compute_performance_with_violated_bound():
    cleared = evaluate_batch(is_cleared=IS_FIRST_HALF).cleared_frauds
    assert (cleared.count, cleared.fraud_count, cleared.violates_bound) == (10, 20, True)


def test_compute_performance_omits_training_rows():
    status = replace(UNBIASED, is_training=IS_FIRST_HALF)
    performance = evaluate_batch(status, is_cleared=IS_FIRST_HALF)
    assert (performance.training_count, performance.evaluated_count) == (20, 20)
    assert performance.cleared_frauds.count == 0


@pytest.mark.parametrize(
    ("mask_name", "expected"),
    [
        ("is_selected", LabelBias.SELECTED),
        ("is_suspect", LabelBias.SUSPECTED_SELECTION),
        ("is_training", LabelBias.TRAINING_CLAIMS),
    ],
)
def test_compute_performance_with_biased_labels(mask_name, expected):
    status = replace(UNBIASED, **{mask_name: IS_FIRST_HALF})
    performance = evaluate_batch(status, identifies_all_training_rows=False)
    assert performance.label_bias is expected
    assert not performance.metrics
