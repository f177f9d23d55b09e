import numpy as np
import pytest
from scipy.special import expit

from fraudlab.evaluation.calibration import (
    Calibration,
    compute_brier_score,
    compute_calibration_error,
)

pytestmark = pytest.mark.filterwarnings("error")

LABELS = np.array([0, 1, 1, 1])
PROBABILITY = np.array([0.05, 0.05, 0.8, 1.0])


def test_compute_brier_score_matches_worked_example():
    assert compute_brier_score(LABELS, PROBABILITY) == pytest.approx((0.0025 + 0.9025 + 0.04) / 4)


def test_compute_calibration_error_matches_worked_example():
    assert compute_calibration_error(LABELS, PROBABILITY) == pytest.approx((0.9 + 0.2) / 4)


def test_fit_corrects_prior_shift_of_resampling():
    rng = np.random.default_rng(0)
    probability = rng.beta(1, 15, 50_000)
    score = 15 * probability / (15 * probability + 1 - probability)
    calibration = Calibration.fit(rng.random(len(probability)) < probability, score)
    assert np.abs(calibration(score) - probability).mean() < 0.003


@pytest.mark.parametrize("scale", [1, 1e-6], ids=["wide", "nearly constant"])
def test_fit_solves_likelihood_equations(scale):
    rng = np.random.default_rng(0)
    labels = np.arange(500) < 48
    signal = labels + rng.normal(size=500)
    score = expit(scale * signal - 2)
    targets = np.where(labels, 49 / 50, 1 / 454)
    residuals = Calibration.fit(labels, score)(score) - targets
    log_odds = np.log((score + 1e-3) / (1 - score + 1e-3))
    assert residuals.mean() == pytest.approx(0, abs=1e-8)
    assert np.corrcoef(residuals, log_odds)[0, 1] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "score",
    [[0, 0, 0, 1, 1], [1, 1, 1, 0, 0], [0.3] * 5],
    ids=["separable", "reversed", "constant"],
)
def test_fit_is_increasing_and_bounded_on_degenerate_scores(score):
    score = np.array(score, float)
    calibration = Calibration.fit(np.array([0, 0, 0, 1, 1]), score)
    curve = calibration(np.linspace(0, 1, 50))
    assert (np.diff(curve) > 0).all()
    assert 0.05 < curve[0] < curve[-1] < 0.95
    assert calibration(score).mean() == pytest.approx((3 * 1 / 5 + 2 * 3 / 4) / 5)
