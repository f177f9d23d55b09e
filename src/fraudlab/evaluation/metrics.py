"""The metrics of a run, as pure functions of its predictions.

The dictionary keys are the stored metric names. A ratio with a zero denominator is None.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from fraudlab.evaluation.calibration import compute_brier_score, compute_calibration_error
from fraudlab.evaluation.curves import (
    compute_auroc,
    compute_average_precision,
    count_frauds_at_budget,
)
from fraudlab.evaluation.decision_rule import add_measure_suffix
from fraudlab.evaluation.thresholds import Steps
from fraudlab.evaluation.triage import DECISIONS
from fraudlab.evaluation.uncertainty import UNCERTAINTY_MEASURES

Metrics = dict[str, float | None]
# The columns of predictions.parquet. An unlabelled claim has the `label` -1.
Predictions = Mapping[str, np.ndarray]
# The column "threshold", and each metric's value at those thresholds.
MetricCurves = dict[str, list[float | None]]

_UNCERTAINTY_RATIOS = ("USen", "USpe", "UPre", "UAcc")
_UNCERTAINTY_COUNTS = ("TC", "FU", "FC", "TU")


def compute_metrics(predictions: Predictions) -> Metrics:
    """Compute the ranking, decision, uncertainty and calibration metrics of the labelled claims.

    Counts are pooled over folds. Ranking metrics are averaged over folds, because the scores of
    different folds have different scales.
    """
    labelled = drop_unlabelled_rows(predictions)
    labels, score, probability = labelled["label"], labelled["score"], labelled["probability"]
    is_error = labelled["flagged"] != labels

    metrics = average_metrics(map(_compute_ranking_metrics, _split_labelled_folds(predictions)))
    metrics |= compute_decision_metrics(labels, labelled["flagged"])
    for measure in UNCERTAINTY_MEASURES:
        is_uncertain = labelled.get(add_measure_suffix("uncertain", measure))
        values = {} if is_uncertain is None else compute_uncertainty_metrics(is_error, is_uncertain)
        for name in (*_UNCERTAINTY_RATIOS, *_UNCERTAINTY_COUNTS):
            metrics[add_measure_suffix(name, measure)] = values.get(name)
    metrics |= {
        "brier": compute_brier_score(labels, probability),
        "ece": compute_calibration_error(labels, probability),
        "score_ece": compute_calibration_error(labels, score),
        **compute_score_distribution(labels, score),
        "frauds": int(labels.sum()),
    }
    if not len(labels):
        metrics = dict.fromkeys(metrics)
    return metrics | {"claims": len(predictions["label"])}


def compute_budget_metrics(predictions: Predictions, budget: float) -> Metrics:
    """Compute precision and recall in the top fraction `budget` of each fold's claims."""
    folds = _split_labelled_folds(predictions)
    true_positives = sum(
        count_frauds_at_budget(fold["label"], fold["score"], budget) for fold in folds
    )
    labels = np.concatenate([fold["label"] for fold in folds])
    return {
        "precision_at_budget": _compute_ratio(true_positives, budget * len(labels)),
        "caught_at_budget": _compute_ratio(true_positives, labels.sum()),
    }


def compute_queue_metrics(labels: np.ndarray, decisions: np.ndarray) -> Metrics:
    """Compute each triage queue's fraction of all claims, and of the frauds."""
    metrics: Metrics = {}
    for suffix, subset in (("share", decisions), ("frauds", decisions[labels == 1])):
        for index, queue in enumerate(DECISIONS):
            queue_count = np.count_nonzero(subset == index)
            metrics[f"{queue}_{suffix}"] = _compute_ratio(queue_count, len(subset))
    return metrics


def compute_expected_saving(
    labels: np.ndarray, is_flagged: np.ndarray, losses: np.ndarray | float, cost: float
) -> float | None:
    """Return the flagged frauds' `losses` minus each investigation's `cost`, per labelled claim."""
    is_labelled = labels >= 0
    net_savings = np.where(labels == 1, losses, 0.0) - cost
    total_saving = np.sum(net_savings[is_flagged & is_labelled])
    return _compute_ratio(total_saving, np.count_nonzero(is_labelled))


def compute_decision_metrics(labels: np.ndarray, is_flagged: np.ndarray) -> Metrics:
    tn, fp, fn, tp = _count_confusion_matrix(labels, is_flagged)
    return {
        "accuracy": _compute_ratio(tp + tn, len(labels)),
        "sensitivity": _compute_ratio(tp, tp + fn),
        "specificity": _compute_ratio(tn, tn + fp),
        "precision": _compute_ratio(tp, tp + fp),
    }


def compute_uncertainty_metrics(is_error: np.ndarray, is_uncertain: np.ndarray) -> Metrics:
    """Compute the uncertainty confusion matrix and its ratios (Asgharnezhad et al., 2022)."""
    true_certain, false_uncertain, false_certain, true_uncertain = _count_confusion_matrix(
        is_error, is_uncertain
    )
    return {
        "USen": _compute_ratio(true_uncertain, true_uncertain + false_certain),
        "USpe": _compute_ratio(true_certain, true_certain + false_uncertain),
        "UPre": _compute_ratio(true_uncertain, true_uncertain + false_uncertain),
        "UAcc": _compute_ratio(true_uncertain + true_certain, len(is_error)),
        "TC": true_certain,
        "FU": false_uncertain,
        "FC": false_certain,
        "TU": true_uncertain,
    }


def compute_score_distribution(labels: np.ndarray, score: np.ndarray) -> Metrics:
    """Compute each class's mean score and its SD across claims (Salem et al., 2025, Table 4)."""
    metrics: Metrics = {}
    for suffix, class_score in (("legit", score[labels == 0]), ("fraud", score[labels == 1])):
        metrics[f"mean_{suffix}"] = _compute_ratio(class_score.sum(), len(class_score))
        metrics[f"sd_{suffix}"] = float(class_score.std(ddof=1)) if len(class_score) > 1 else None
    legitimate_mean, fraud_mean = metrics["mean_legit"], metrics["mean_fraud"]
    if legitimate_mean is None or fraud_mean is None:
        return metrics | {"separation": None}
    return metrics | {"separation": fraud_mean - legitimate_mean}


def compute_error_aurocs(predictions: Predictions) -> Metrics:
    """Compute the AUROC of each uncertainty measure, and of the score, at detecting errors."""
    is_flagged, score = predictions["flagged"], predictions["score"]
    is_error = is_flagged != predictions["label"]
    uncertainties = {measure: predictions[measure] for measure in UNCERTAINTY_MEASURES}
    subsets = (
        ("", slice(None), score),
        ("_flagged", is_flagged, -score),  # among flagged claims, a low score predicts an error
        ("_cleared", ~is_flagged, score),
    )
    metrics: Metrics = {}
    for suffix, rows, signed_score in subsets:
        for name, values in {"score": signed_score, **uncertainties}.items():
            metrics[f"error_auroc_{name}{suffix}"] = compute_auroc(is_error[rows], values[rows])
    return metrics


def sweep_decision_threshold(predictions: Predictions, steps: Steps) -> MetricCurves:
    """Compute the decision and uncertainty ratios at each decision threshold in `steps`."""
    labelled = drop_unlabelled_rows(predictions)
    labels = labelled["label"]

    def evaluate_threshold(threshold: float) -> Metrics:
        is_flagged = labelled["score"] >= threshold
        ratios = _compute_uncertainty_ratios(is_flagged != labels, labelled["uncertain"])
        return compute_decision_metrics(labels, is_flagged) | ratios

    return _compute_curves(evaluate_threshold, steps)


def sweep_uncertainty_threshold(predictions: Predictions, steps: Steps) -> MetricCurves:
    """Compute the uncertainty ratios at each entropy threshold in `steps`."""
    labelled = drop_unlabelled_rows(predictions)
    is_error = labelled["flagged"] != labelled["label"]

    def evaluate_threshold(threshold: float) -> Metrics:
        return _compute_uncertainty_ratios(is_error, labelled["entropy"] > threshold)

    return _compute_curves(evaluate_threshold, steps)


def take_rows(predictions: Predictions, rows: np.ndarray) -> Predictions:
    """Index every column by `rows`: a boolean mask or row indices."""
    return {name: values[rows] for name, values in predictions.items()}


def drop_unlabelled_rows(predictions: Predictions) -> Predictions:
    is_labelled = predictions["label"] >= 0
    return predictions if is_labelled.all() else take_rows(predictions, is_labelled)


def average_metrics(records: Iterable[Mapping[str, float | None]]) -> Metrics:
    """Return each metric's mean over the `records` in which it is not None."""
    values_by_name: dict[str, list[float | None]] = defaultdict(list)
    for record in records:
        for name, value in record.items():
            values_by_name[name].append(value)
    means: Metrics = {}
    for name, values in values_by_name.items():
        defined_values = [value for value in values if value is not None]
        means[name] = _compute_ratio(sum(defined_values), len(defined_values))
    return means


def _split_labelled_folds(predictions: Predictions) -> list[Predictions]:
    fold_numbers = predictions["fold"]
    is_labelled = predictions["label"] >= 0
    names = ("label", "score", "flagged", *UNCERTAINTY_MEASURES)
    columns = {name: predictions[name] for name in names}
    return [
        take_rows(columns, is_labelled & (fold_numbers == number))
        for number in np.unique(fold_numbers)
    ]


def _compute_ranking_metrics(predictions: Predictions) -> Metrics:
    labels, score = predictions["label"], predictions["score"]
    return {
        "auroc": compute_auroc(labels, score),
        "auprc": compute_average_precision(labels, score),
        **compute_error_aurocs(predictions),
    }


def _compute_uncertainty_ratios(is_error: np.ndarray, is_uncertain: np.ndarray) -> Metrics:
    metrics = compute_uncertainty_metrics(is_error, is_uncertain)
    return {name: metrics[name] for name in _UNCERTAINTY_RATIOS}


def _compute_curves(evaluate_threshold: Callable[[float], Metrics], steps: Steps) -> MetricCurves:
    points = [
        {"threshold": threshold, **evaluate_threshold(threshold)}
        for threshold in steps.make_thresholds().tolist()
    ]
    return {name: [point[name] for point in points] for name in points[0]}


def _count_confusion_matrix(actual: np.ndarray, predicted: np.ndarray) -> tuple[int, int, int, int]:
    """Return the true negatives, false positives, false negatives and true positives."""
    tp = int(np.count_nonzero(np.logical_and(actual, predicted)))
    fp = int(np.count_nonzero(predicted)) - tp
    fn = int(np.count_nonzero(actual)) - tp
    return len(actual) - tp - fp - fn, fp, fn, tp


def _compute_ratio(numerator: float | np.integer, denominator: float | np.integer) -> float | None:
    return float(numerator / denominator) if denominator else None
