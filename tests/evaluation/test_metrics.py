import numpy as np
import pytest

from fraudlab.evaluation import metrics
from fraudlab.evaluation.thresholds import Steps

# The threshold is 0.5. Claims 3, 4 and 5 are misclassified; 2, 3, 4 and 6 are uncertain.
LABELS = np.array([0, 0, 0, 0, 0, 1, 1, 1])
SCORE = np.array([0.1, 0.2, 0.4, 0.6, 0.7, 0.3, 0.65, 0.9])
ENTROPY = np.array([0.47, 0.72, 0.97, 0.97, 0.885, 0.88, 0.93, 0.47])
PREDICTIONS = {
    "fold": np.zeros(8),
    "label": LABELS,
    "score": SCORE,
    "probability": SCORE,
    "entropy": ENTROPY,
    "sd": np.full(8, np.nan),
    "mutual_information": np.full(8, np.nan),
    "flagged": SCORE >= 0.5,
    "uncertain": ENTROPY > 0.882,
}


def test_compute_metrics_matches_worked_example():
    expected = {
        **{"accuracy": 5 / 8, "sensitivity": 2 / 3, "specificity": 3 / 5},
        **{"TC": 3, "TU": 2, "FC": 1, "FU": 2},
        **{"USen": 2 / 3, "USpe": 3 / 5, "UPre": 2 / 4, "UAcc": 5 / 8},
        **{"mean_legit": 0.4, "sd_legit": 0.065**0.5, "mean_fraud": 1.85 / 3},
        **{"separation": 1.85 / 3 - 0.4, "auroc": 11 / 15},
        **{"error_auroc_score": 9 / 15, "error_auroc_entropy": 10.5 / 15},
        **{"error_auroc_score_flagged": 3 / 4, "error_auroc_score_cleared": 2 / 3},
    }
    actual = metrics.compute_metrics(PREDICTIONS)
    assert {name: actual[name] for name in expected} == pytest.approx(expected)
    assert actual["USen_sd"] is None
    assert actual["error_auroc_sd"] is None


def test_compute_uncertainty_metrics_is_none_for_zero_denominator():
    all_false = np.zeros(3, bool)
    actual = metrics.compute_uncertainty_metrics(all_false, all_false)
    assert (actual["USen"], actual["UPre"], actual["USpe"]) == (None, None, 1)


def test_threshold_sweeps_match_worked_example():
    decision = metrics.sweep_decision_threshold(PREDICTIONS, Steps(0, 1, 3))
    assert decision["threshold"] == [0, 0.5, 1]
    assert decision["sensitivity"] == [1, 2 / 3, 0]
    assert decision["USen"] == [3 / 5, 2 / 3, 1 / 3]
    uncertainty = metrics.sweep_uncertainty_threshold(PREDICTIONS, Steps(0, 1, 3))
    assert uncertainty["USpe"] == [0, 2 / 5, 1]
    assert uncertainty["UPre"] == [3 / 8, 3 / 6, None]
