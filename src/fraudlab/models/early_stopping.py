"""Early stopping for trees by H2O's rule: stop when a moving average no longer improves."""

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.models.contract import Training
from fraudlab.models.lightgbm_base import TreeModel

# A forest can score a fraud as exactly 0, which must not give an infinite loss.
_MIN_LIKELIHOOD = 1e-6


class EarlyStopping:
    """Tracks a model's loss on the early stopping set during training.

    Args:
        model: The source of the `stopping_*` hyperparameters.
        train_claims: The resampled training claims, whose class ratio weights the loss.
        early_stopping_set: Labelled claims of both classes, held out before resampling.

    Attributes:
        claims: The early stopping set.
        losses: One per call of `record_scores`: the weighted log-loss, or the negative AUROC.
    """

    def __init__(self, model: TreeModel, train_claims: Claims, early_stopping_set: Claims) -> None:
        self.claims = early_stopping_set
        self.losses: list[float] = []
        self._model = model
        # After oversampling, the unweighted log-loss rewards memorizing the copied frauds, which
        # lowers every other score, and one weighted to the training prior stops within a few trees.
        # The geometric mean of the two weights ranks best. Without resampling it is 1.
        fraud_weight = np.sqrt(_compute_odds(train_claims) / _compute_odds(early_stopping_set))
        self._weights = np.where(early_stopping_set.known_labels == 1, fraud_weight, 1)

    def record_scores(self, scores: np.ndarray) -> None:
        is_fraud = self.claims.known_labels == 1
        if self._model.stopping_metric == "auc":
            self.losses.append(-(compute_auroc(is_fraud, scores) or 0))
        else:
            likelihoods = np.where(is_fraud, scores, 1 - scores).clip(_MIN_LIKELIHOOD)
            self.losses.append(np.average(-np.log(likelihoods), weights=self._weights))

    @property
    def is_at_minimum(self) -> bool:
        return self.losses[-1] <= min(self.losses)

    @property
    def should_stop(self) -> bool:
        """Whether none of the last `stopping_rounds` moving averages improves on the one before."""
        window = self._model.stopping_rounds
        if len(self.losses) < 2 * window:
            return False
        means = np.convolve(self.losses[-2 * window :], np.full(window, 1 / window), "valid")
        return means[1:].min() >= means[0] - self._model.stopping_tolerance * abs(means[0])


def make_early_stopping(training: Training, model: TreeModel) -> EarlyStopping | None:
    """Return None if early stopping is disabled, or if its claims lack one of the classes."""
    claims = training.early_stopping_set
    if claims is None or not model.stops_early or len(np.unique(claims.known_labels)) < 2:
        return None
    return EarlyStopping(model, training.claims, claims)


def _compute_odds(claims: Claims) -> float:
    fraud_count = int(claims.known_labels.sum())
    return fraud_count / max(len(claims) - fraud_count, 1)
