import numpy as np
import pytest
from scipy.special import expit

from fraudlab.evaluation.calibration import Calibration
from fraudlab.evaluation.triage import ReferenceSet, Triage, TriageThresholds
from fraudlab.monitoring.label_selection import LabelSelectionTest

REPEAT_COUNT = 40


def generate_scores(rng, row_count, slope, shift=0.0):
    score = expit(slope * (rng.normal(size=row_count) + shift) - 2.6 - 0.4 * slope**2)
    return score, (rng.random(row_count) < score).astype(np.int8)


def build_test(rng, slope):
    score, labels = generate_scores(rng, 1500, slope)
    reference = ReferenceSet(score, np.full(len(score), np.nan), labels)
    return LabelSelectionTest(
        reference,
        Calibration.fit(labels, score),
        TriageThresholds.from_reference(Triage(), reference),
    )


@pytest.mark.parametrize("slope", [0.5, 1.0, 2.0])
@pytest.mark.parametrize("case", ["plain", "small", "shifted", "sorted", "missing", "waves"])
def test_classify_rows_accepts_complete_labels(slope, case):
    rng, alarm_count = np.random.default_rng(0), 0
    for _ in range(REPEAT_COUNT):
        row_count = 200 if case == "small" else 3000
        score, labels = generate_scores(rng, row_count, slope, 0.6 * (case == "shifted"))
        if case == "sorted":
            score, labels = np.sort(score), labels[np.argsort(score)]
        if case == "missing":
            labels[(rng.random(row_count) < 0.5) | (np.arange(row_count) > 2500)] = -1
        if case == "waves":
            labels[np.arange(row_count) // 300 % 2 == 1] = 0
        test = build_test(rng, slope)
        selection = test.classify_rows(score, labels, is_chronological=case != "sorted")
        alarm_count += (selection.is_selected if case == "small" else selection.is_unverified).any()
    assert alarm_count <= 2


@pytest.mark.parametrize("slope", [0.5, 1.0, 2.0])
@pytest.mark.parametrize("unexamined_label", [0, -1])
@pytest.mark.parametrize(
    ("examined_fraction", "audit_rate"), [(0.02, 0), (0.05, 0), (0.05, 0.05), (0.2, 0)]
)
def test_classify_rows_detects_selection(slope, unexamined_label, examined_fraction, audit_rate):
    rng, selected_fractions = np.random.default_rng(0), []
    for _ in range(REPEAT_COUNT):
        score, labels = generate_scores(rng, 3000, slope)
        is_unexamined = score < np.quantile(score, 1 - examined_fraction)
        labels[is_unexamined & (rng.random(3000) >= audit_rate)] = unexamined_label
        selection = build_test(rng, slope).classify_rows(score, labels, is_chronological=True)
        selected_fractions.append(selection.is_selected.mean())
    assert np.mean(selected_fractions) > 0.95


def test_classify_rows_keeps_the_periods_with_complete_labels():
    rng = np.random.default_rng(0)
    test, (score, labels) = build_test(rng, 1.0), generate_scores(rng, 9000, 1.0)
    is_period_selected = np.arange(9000) // 3000 == 1
    labels[is_period_selected & (score < test.thresholds.investigate_from)] = 0
    is_selected = test.classify_rows(score, labels, is_chronological=True).is_unverified
    assert is_selected[is_period_selected].all()
    assert is_selected[~is_period_selected].mean() < 0.15


@pytest.mark.parametrize("row_count", [50, 100, 300])
@pytest.mark.parametrize(("examined_fraction", "audit_rate"), [(0.05, 0), (0.05, 0.15), (0.2, 0)])
def test_classify_rows_does_not_verify_small_selected_batches(
    row_count, examined_fraction, audit_rate
):
    rng, verified_count = np.random.default_rng(0), 0
    for _ in range(REPEAT_COUNT):
        score, labels = generate_scores(rng, row_count, 1.0)
        is_unexamined = score < np.quantile(score, 1 - examined_fraction)
        labels[is_unexamined & (rng.random(row_count) >= audit_rate)] = 0
        selection = build_test(rng, 1.0).classify_rows(score, labels, is_chronological=True)
        verified_count += not selection.is_unverified.any()
    assert verified_count <= 2
