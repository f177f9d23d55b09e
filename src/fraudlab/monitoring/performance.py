"""A model's performance on the labelled claims of a scored batch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from fraudlab.evaluation.calibration import compute_brier_score, compute_calibration_error
from fraudlab.evaluation.curves import compute_auroc, compute_average_precision
from fraudlab.evaluation.fairness import estimate_rate
from fraudlab.evaluation.metrics import compute_decision_metrics
from fraudlab.evaluation.triage import CLEAR, TriageThresholds
from fraudlab.monitoring.label_status import LabelStatus

# Fewer matches with training claims may be hash collisions or equal values by chance.
_MIN_TRAINING_MATCH_COUNT = 10


class LabelBias(Enum):
    """Why a batch's labels cannot measure the model."""

    SELECTED = auto()  # The model's decisions selected which claims were examined.
    SUSPECTED_SELECTION = auto()  # That is not shown, but is the more likely explanation.
    TRAINING_CLAIMS = auto()  # The batch holds training claims, not all of which can be identified.


@dataclass(frozen=True)
class ClearedFrauds:
    """The labelled frauds that the model clears.

    Attributes:
        count: The number of cleared frauds.
        fraud_count: The number of labelled frauds.
        interval: The 95% Wilson interval of their ratio.
        violates_bound: Whether the whole interval exceeds `triage.missed`.
    """

    count: int
    fraud_count: int
    interval: tuple[float, float]
    violates_bound: bool


@dataclass(frozen=True)
class BatchPerformance:
    """The result of `compute_performance`.

    Attributes:
        label_bias: Why there are no metrics, if the labels are biased.
        selected_count: The number of labels that the model's decisions selected.
        training_count: The number of training claims that the metrics omit.
        evaluated_count: The number of claims that the metrics are computed on.
        metrics: The metrics that are defined on those claims, by display name.
        cleared_frauds: None if the batch has no labelled fraud, or if nothing can be cleared.
    """

    label_bias: LabelBias | None = None
    selected_count: int = 0
    training_count: int = 0
    evaluated_count: int = 0
    metrics: Mapping[str, float] = field(default_factory=dict)
    cleared_frauds: ClearedFrauds | None = None


def compute_performance(
    labels: np.ndarray,
    status: LabelStatus,
    predictions: Mapping[str, np.ndarray],
    decisions: np.ndarray,
    thresholds: TriageThresholds,
    *,
    is_supervised: bool,
    identifies_all_training_rows: bool,
) -> BatchPerformance:
    """Compute metrics on the labels that are independent of the model.

    Args:
        labels: 1, 0 or a negative value for no label, of shape (row_count,) like all arrays.
        status: Which labels the model learned from or selected.
        predictions: The columns `score`, `probability` and `flagged`.
        decisions: Indices into `DECISIONS`.
        thresholds: The thresholds that gave `decisions`.
        is_supervised: Whether the model was fitted on labels. If not, no claim is omitted.
        identifies_all_training_rows: False if the model stores only a sample of its training rows.
    """
    if selected_count := int(np.count_nonzero(status.is_selected)):
        return BatchPerformance(LabelBias.SELECTED, selected_count=selected_count)
    if status.is_suspect.any():
        return BatchPerformance(LabelBias.SUSPECTED_SELECTION)
    is_evaluated = labels >= 0
    training_count = int(np.count_nonzero(status.is_training))
    if not is_supervised or training_count < _MIN_TRAINING_MATCH_COUNT:
        training_count = 0
    elif identifies_all_training_rows:
        is_evaluated &= ~status.is_training
    else:
        return BatchPerformance(LabelBias.TRAINING_CLAIMS)
    if not is_evaluated.any():
        return BatchPerformance(training_count=training_count)
    evaluated = {name: values[is_evaluated] for name, values in predictions.items()}
    return BatchPerformance(
        training_count=training_count,
        evaluated_count=int(np.count_nonzero(is_evaluated)),
        metrics=_compute_metrics(labels[is_evaluated], evaluated),
        cleared_frauds=_count_cleared_frauds(decisions[is_evaluated & (labels == 1)], thresholds),
    )


def _compute_metrics(labels: np.ndarray, predictions: Mapping[str, np.ndarray]) -> dict[str, float]:
    decision_metrics = compute_decision_metrics(labels, predictions["flagged"])
    metrics = {
        "AUROC": compute_auroc(labels, predictions["score"]),
        "AUPRC": compute_average_precision(labels, predictions["score"]),
        "sensitivity": decision_metrics["sensitivity"],
        "specificity": decision_metrics["specificity"],
        "precision": decision_metrics["precision"],
        "Brier": compute_brier_score(labels, predictions["probability"]),
        "ECE": compute_calibration_error(labels, predictions["probability"]),
    }
    return {name: value for name, value in metrics.items() if value is not None}


def _count_cleared_frauds(
    fraud_decisions: np.ndarray, thresholds: TriageThresholds
) -> ClearedFrauds | None:
    rate = estimate_rate(fraud_decisions == CLEAR)
    if rate is None or not thresholds.clear_below:
        return None
    return ClearedFrauds(
        count=int(rate["count"]),
        fraud_count=len(fraud_decisions),
        interval=(rate["low"], rate["high"]),
        violates_bound=rate["low"] > thresholds.triage.missed,
    )
