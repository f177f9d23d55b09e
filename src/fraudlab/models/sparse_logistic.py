"""Logistic regression that learns a penalty per feature, and so shrinks irrelevant ones to 0.

The penalties follow MacKay's evidence updates (automatic relevance determination), with all inputs
of a feature as one group.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fraudlab.data.claims import Claims
from fraudlab.models.inputs import Inputs
from fraudlab.models.logistic import LinearPredictor

_MAX_HESSIAN_PRODUCTS = 2_000_000_000  # rows × inputs²
_MIN_TRACTABLE_ROWS = 10_000
_MAX_ROWS = 100_000
_NEWTON_STEP_COUNT = 9
_VARIANCE_UPDATE_STEPS = range(2, 7)  # the Newton steps that first update the variances
_VARIANCE_UPDATES_PER_STEP = 2
_MAX_STEP_HALVINGS = 12
_INITIAL_VARIANCE = 0.1
_MAX_VARIANCE = 25.0
_INTERCEPT_PENALTY = 1e-6
# In log-odds. The working residual of a confidently misclassified claim is otherwise unbounded.
_MAX_WORKING_RESIDUAL = 20
# A hyperprior of half an observation, which keeps a variance from reaching 0 by chance.
_PRIOR_VARIANCE = 0.005
_PRIOR_WEIGHT = 0.5


@dataclass(frozen=True)
class SparseLogistic:
    """The linear candidate of `model=blend`. It has no hyperparameters."""

    def __str__(self) -> str:
        """Return the description that run.json stores."""
        return "sparse logistic regression"

    def is_tractable(self, claims: Claims) -> bool:
        return self.get_max_row_count(claims) >= _MIN_TRACTABLE_ROWS

    def get_max_row_count(self, claims: Claims) -> int:
        """Return the number of rows with these columns that can be fitted in about a second."""
        input_count = sum(
            len(column.levels) if column.role == "category" else 1 for column in claims.columns
        )
        return min(_MAX_HESSIAN_PRODUCTS // input_count**2, _MAX_ROWS)

    def fit(self, claims: Claims) -> LinearPredictor:
        inputs = Inputs.learn(claims)
        labels = claims.known_labels
        matrix = inputs(claims)
        means = matrix.mean(axis=0)
        # The last weight is the intercept.
        matrix = np.column_stack([matrix - means, np.ones(len(claims), np.float32)])
        weights = np.zeros(matrix.shape[1])
        weights[-1] = np.log(labels.mean() / (1 - labels.mean()))
        variances = np.full(len(claims.columns), _INITIAL_VARIANCE)

        for step_index in range(_NEWTON_STEP_COUNT):
            hessian, newton_rhs = _build_newton_system(matrix, labels, weights)
            if step_index in _VARIANCE_UPDATE_STEPS:
                for _ in range(_VARIANCE_UPDATES_PER_STEP):
                    variances = _update_variances(variances, inputs, hessian, newton_rhs)
            penalties = _compute_penalties(variances, inputs)
            step = np.linalg.solve(hessian + np.diag(penalties), newton_rhs) - weights
            weights = _search_line(weights, step, matrix, labels, penalties)
        return LinearPredictor(inputs, weights[:-1], float(weights[-1] - means @ weights[:-1]))


def _build_newton_system(
    matrix: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the unpenalized Hessian H, and the right-hand side of H @ next_weights."""
    scores = expit(matrix @ weights.astype(np.float32))
    residuals = labels - scores
    hessian_weights = np.maximum(scores * (1 - scores), np.abs(residuals) / _MAX_WORKING_RESIDUAL)
    weighted_matrix = matrix * np.sqrt(hessian_weights)[:, None]
    hessian = (weighted_matrix.T @ weighted_matrix).astype(np.float64)
    return hessian, hessian @ weights + matrix.T @ residuals


def _compute_penalties(variances: np.ndarray, inputs: Inputs) -> np.ndarray:
    return np.append(1 / variances[inputs.source_indices], _INTERCEPT_PENALTY)


def _update_variances(
    variances: np.ndarray, inputs: Inputs, hessian: np.ndarray, newton_rhs: np.ndarray
) -> np.ndarray:
    """Return each feature's sum of squared weights per effective parameter."""
    groups = inputs.source_indices
    covariance = np.linalg.inv(hessian + np.diag(_compute_penalties(variances, inputs)))
    effective_counts = (1 - np.diag(covariance)[:-1] / variances[groups]).clip(0)
    squared_weights = (covariance @ newton_rhs)[:-1] ** 2
    numerators = np.bincount(groups, squared_weights) + _PRIOR_WEIGHT * _PRIOR_VARIANCE
    denominators = np.bincount(groups, effective_counts) + _PRIOR_WEIGHT
    return (numerators / denominators).clip(max=_MAX_VARIANCE)


def _search_line(
    weights: np.ndarray,
    step: np.ndarray,
    matrix: np.ndarray,
    labels: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray:
    """Halve `step` until it does not raise the loss: Newton's method overshoots on rare inputs."""

    def compute_loss(candidate: np.ndarray) -> float:
        log_odds = (matrix @ candidate.astype(np.float32)).astype(np.float64)
        log_loss = (np.logaddexp(0, log_odds) - labels * log_odds).sum()
        return log_loss + penalties @ candidate**2 / 2

    initial_loss = compute_loss(weights)
    for halving_count in range(_MAX_STEP_HALVINGS):
        candidate = weights + step / 2**halving_count
        if compute_loss(candidate) <= initial_loss:
            return candidate
    return weights
