"""Confusion counts at every distinct threshold, and the ranking metrics derived from them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# Covers the rounding error of `budget * row_count`.
_COUNT_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class ThresholdCurve:
    """The confusion counts at each distinct threshold, from flagging no claim to flagging all.

    Every array has the shape (distinct_score_count + 1,).

    Attributes:
        thresholds: Descending. A claim is flagged if its score is at least the threshold.
        true_positives: The number of flagged frauds.
        false_positives: The number of flagged legitimate claims.
        recovered_amounts: The total amount of the flagged frauds, if amounts were given.
    """

    thresholds: np.ndarray
    true_positives: np.ndarray
    false_positives: np.ndarray
    recovered_amounts: np.ndarray | None = None

    @classmethod
    def from_scores(
        cls, labels: np.ndarray, score: np.ndarray, amounts: np.ndarray | None = None
    ) -> Self:
        """Build the curve from 0/1 `labels`, `score` and `amounts`, each of shape (row_count,)."""
        distinct, score_indices = np.unique(score, return_inverse=True)

        def sum_above_thresholds(weights: np.ndarray | None) -> np.ndarray:
            return np.r_[0, np.cumsum(np.bincount(score_indices, weights)[::-1])]

        # Midpoints, so that rounding error cannot move a claim across a threshold.
        lower, upper = distinct[:-1], distinct[1:]
        midpoints = np.maximum((lower + upper) / 2, np.nextafter(lower, np.inf))
        thresholds = np.r_[np.nextafter(distinct[-1], np.inf), midpoints[::-1], distinct[0]]
        true_positives = sum_above_thresholds(labels)
        false_positives = sum_above_thresholds(None) - true_positives
        recovered_amounts = None if amounts is None else sum_above_thresholds(labels * amounts)
        return cls(thresholds, true_positives, false_positives, recovered_amounts)

    @property
    def fraud_count(self) -> int:
        return int(self.true_positives[-1])

    @property
    def legitimate_count(self) -> int:
        return int(self.false_positives[-1])

    @property
    def flagged_counts(self) -> np.ndarray:
        return self.true_positives + self.false_positives

    @property
    def sensitivity(self) -> np.ndarray:
        return self.true_positives / self.fraud_count

    @property
    def specificity(self) -> np.ndarray:
        return 1 - self.false_positives / self.legitimate_count

    @property
    def accuracy(self) -> np.ndarray:
        true_negatives = self.legitimate_count - self.false_positives
        return (self.true_positives + true_negatives) / (self.fraud_count + self.legitimate_count)

    @property
    def auroc(self) -> float:
        return float(np.trapezoid(self.sensitivity, 1 - self.specificity))

    def find_threshold_within(self, budget: float) -> float:
        """Return the lowest threshold that flags at most the fraction `budget` of the claims."""
        max_count = budget * self.flagged_counts[-1] + _COUNT_TOLERANCE
        return float(self.thresholds[self.flagged_counts <= max_count][-1])


def find_budget_threshold(score: np.ndarray, budget: float) -> float:
    """Return the highest threshold that flags at least the fraction `budget` of the claims.

    Tied scores are flagged together. A tie that would more than double the queue is excluded,
    unless the queue would be empty without it and the tie holds at most half of the claims.
    """
    curve = ThresholdCurve.from_scores(np.zeros(len(score)), score)
    target_count = budget * len(score)
    index = int(np.argmax(curve.flagged_counts >= target_count - _COUNT_TOLERANCE))
    max_count = max(2 * target_count, 1)
    if index == 1:
        max_count = max(max_count, len(score) / 2)
    if curve.flagged_counts[index] > max_count:
        index -= 1
    return float(curve.thresholds[index])


def count_frauds_at_budget(labels: np.ndarray, score: np.ndarray, budget: float) -> float:
    """Return the number of frauds in the top fraction `budget`, interpolating across ties."""
    if not len(labels):
        return 0.0
    curve = ThresholdCurve.from_scores(labels, score)
    return float(np.interp(budget * len(labels), curve.flagged_counts, curve.true_positives))


def compute_auroc(labels: np.ndarray, score: np.ndarray) -> float | None:
    """Return the area under the ROC curve, or None if a class is absent or a score is NaN."""
    if labels.all() or not labels.any() or np.isnan(score).any():
        return None
    return ThresholdCurve.from_scores(labels, score).auroc


def compute_average_precision(labels: np.ndarray, score: np.ndarray) -> float | None:
    """Return the area under the step-wise precision-recall curve, or None without frauds."""
    if not labels.any():
        return None
    curve = ThresholdCurve.from_scores(labels, score)
    precision = curve.true_positives[1:] / curve.flagged_counts[1:]
    return float(np.diff(curve.sensitivity) @ precision)
