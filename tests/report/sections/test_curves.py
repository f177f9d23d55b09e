import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from fraudlab.evaluation.curves import ThresholdCurve
from fraudlab.report.sections.curves import (
    compute_calibration_curve,
    interpolate_gain,
    interpolate_precision,
    interpolate_roc,
)

RNG = np.random.default_rng(0)
LABELS = np.int8(RNG.random(3000) < 0.2)
SCORES = LABELS + RNG.normal(size=3000)
CURVE = ThresholdCurve.from_scores(LABELS, SCORES)


def test_interpolate_roc_area_equals_auroc():
    assert interpolate_roc(CURVE).mean() == pytest.approx(roc_auc_score(LABELS, SCORES), abs=0.003)


def test_interpolate_precision_area_equals_average_precision():
    expected = average_precision_score(LABELS, SCORES)
    assert interpolate_precision(CURVE).mean() == pytest.approx(expected, abs=0.01)


def test_interpolate_gain_midpoint_equals_recall_of_top_half():
    top_indices = np.argsort(-SCORES)[:1500]
    expected = LABELS[top_indices].sum() / LABELS.sum()
    assert np.median(interpolate_gain(CURVE)) == pytest.approx(expected)


def test_compute_calibration_curve_true_probabilities_lie_on_diagonal():
    probabilities, uniforms = np.random.default_rng(0).random((2, 50_000))
    predicted, observed = compute_calibration_curve(uniforms < probabilities, probabilities)
    assert len(predicted) == 10
    assert observed == pytest.approx(predicted, abs=0.025)
