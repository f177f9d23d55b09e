"""Platt scaling from scores to fraud probabilities, and calibration metrics."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

# Scores of exactly 0 or 1, such as a forest's, would otherwise have infinite log-odds.
_SCORE_SMOOTHING = 1e-3
# Calibration must preserve the ranking, even of a score that is anticorrelated with the label.
_MIN_SLOPE = 1e-3
_BIN_COUNT = 10


@dataclass(frozen=True)
class Calibration:
    """Platt scaling (Platt, 1999): `probability = expit(slope * log_odds(score) + intercept)`.

    Attributes:
        slope: The coefficient of the score's log-odds. Always positive.
        intercept: The offset, in log-odds.
    """

    slope: float
    intercept: float

    @classmethod
    def fit(cls, labels: np.ndarray, score: np.ndarray) -> Self:
        """Fit by maximum likelihood to 0/1 `labels` and `score`, each of shape (row_count,)."""
        fraud_count = int(labels.sum())
        legitimate_count = len(labels) - fraud_count
        # Platt's smoothed targets keep the coefficients finite if the classes are separable.
        targets = np.where(
            labels, (fraud_count + 1) / (fraud_count + 2), 1 / (legitimate_count + 2)
        )
        log_odds = _compute_log_odds(score).astype(np.float64)
        if np.ptp(log_odds) > 0:
            slope, intercept = _fit_logistic_regression(log_odds, targets)
            if slope >= _MIN_SLOPE:
                return cls(slope, intercept)
        return cls(_MIN_SLOPE, _fit_intercept(_MIN_SLOPE * log_odds, targets))

    def __call__(self, score: np.ndarray) -> np.ndarray:
        return expit(self.slope * _compute_log_odds(score) + self.intercept)


def compute_brier_score(labels: np.ndarray, probability: np.ndarray) -> float | None:
    """Return the mean squared error of `probability`, or None without rows."""
    return float(np.mean((probability - labels) ** 2)) if len(labels) else None


def compute_calibration_error(labels: np.ndarray, probability: np.ndarray) -> float | None:
    """Return the expected calibration error over ten equal-width bins, or None without rows."""
    if not len(labels):
        return None
    bins = np.minimum((probability * _BIN_COUNT).astype(int), _BIN_COUNT - 1)
    bin_residuals = np.bincount(bins, weights=probability - labels)
    return float(np.abs(bin_residuals).sum() / len(labels))


def _compute_log_odds(score: np.ndarray) -> np.ndarray:
    return np.log((score + _SCORE_SMOOTHING) / (1 - score + _SCORE_SMOOTHING))


def _fit_logistic_regression(feature: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """Return the unpenalized slope and intercept for `targets` in (0, 1)."""
    from sklearn.linear_model import LogisticRegression

    # Standardizing keeps the Hessian well conditioned if the scores are nearly constant.
    mean, scale = feature.mean(), feature.std()
    standardized = (feature - mean) / scale
    # A soft target t is a positive row of weight t and a negative row of weight 1 - t.
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    model.fit(
        np.tile(standardized, 2)[:, None],
        np.repeat([1, 0], len(targets)),
        sample_weight=np.concatenate([targets, 1 - targets]),
    )
    slope = model.coef_.item() / scale
    return float(slope), float(model.intercept_.item() - slope * mean)


def _fit_intercept(offsets: np.ndarray, targets: np.ndarray) -> float:
    """Return the maximum-likelihood intercept, at which the mean probability is the mean target."""
    from scipy.optimize import brentq

    mean_target = targets.mean()

    def compute_residual(intercept: float) -> float:
        return expit(offsets + intercept).mean() - mean_target

    center = logit(mean_target)
    radius = np.abs(offsets).max() + 1
    return float(brentq(compute_residual, center - radius, center + radius))
