"""The calibration and thresholds that turn a model's scores into predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlab.evaluation.calibration import Calibration
from fraudlab.evaluation.curves import ThresholdCurve
from fraudlab.evaluation.thresholds import ThresholdRule
from fraudlab.evaluation.uncertainty import PredictiveSummary


@dataclass(frozen=True)
class DecisionRule:
    """The post-processing of a fitted model's scores.

    Attributes:
        calibration: The map from scores to probabilities, or None if there were no labels.
        threshold: A claim is flagged if its score is at least this.
        uncertainty_thresholds: For each uncertainty measure that the model provides, the value
            above which a claim is uncertain.
    """

    calibration: Calibration | None
    threshold: float
    uncertainty_thresholds: Mapping[str, float]

    @classmethod
    def fit(
        cls,
        threshold_rule: ThresholdRule,
        labels: np.ndarray | None,
        summary: PredictiveSummary,
        *,
        amounts: np.ndarray | None = None,
        budget: float = 0.05,
    ) -> Self:
        """Fit the calibration and the thresholds.

        Args:
            threshold_rule: The criterion for the decision threshold.
            labels: The 0/1 labels, of shape (row_count,), or None.
            summary: The scores and uncertainties of the same claims.
            amounts: The amount at stake in each claim, for `threshold=cost`.
            budget: Without labels, the fraction of claims that is flagged, and that is uncertain.
        """
        score = summary.score
        if labels is None:
            curve = ThresholdCurve.from_scores(np.zeros(len(score)), score)
            if threshold_rule.needs_labels:
                threshold = curve.find_threshold_within(budget)
            else:
                threshold = threshold_rule.choose_threshold(curve)
            calibration = None
            uncertain_count = int(budget * len(score))
        else:
            curve = ThresholdCurve.from_scores(labels, score, amounts)
            threshold = threshold_rule.choose_threshold(curve)
            calibration = Calibration.fit(labels, score)
            uncertain_count = int(np.sum((score >= threshold) != labels))

        entropy_threshold = threshold_rule.uncertainty
        if entropy_threshold is not None:
            uncertain_count = int(np.sum(summary.entropy > entropy_threshold))
        # The measures have different scales, so their thresholds are matched by count.
        uncertainty_thresholds = {
            measure: _find_threshold_for_count(values, uncertain_count)
            for measure, values in summary.uncertainty_columns.items()
            if not np.isnan(values).any()
        }
        if entropy_threshold is not None:
            uncertainty_thresholds["entropy"] = float(entropy_threshold)
        return cls(calibration, threshold, uncertainty_thresholds)

    def compute_probability(self, score: np.ndarray) -> np.ndarray:
        """Return calibrated probabilities, or NaN if the rule was fitted without labels."""
        if self.calibration is None:
            return np.full(len(score), np.nan)
        return self.calibration(score)

    def make_predictions(self, summary: PredictiveSummary) -> dict[str, np.ndarray]:
        """Return the prediction columns by their stored names, each of shape (row_count,)."""
        uncertainties = summary.uncertainty_columns
        columns = {
            "score": summary.score,
            "probability": self.compute_probability(summary.score),
            **uncertainties,
            "flagged": summary.score >= self.threshold,
        }
        for measure, threshold in self.uncertainty_thresholds.items():
            columns[add_measure_suffix("uncertain", measure)] = uncertainties[measure] > threshold
        return columns


def add_measure_suffix(name: str, measure: str) -> str:
    """Return the stored name for an uncertainty measure: `USen` for entropy, else `USen_sd`."""
    return name if measure == "entropy" else f"{name}_{measure}"


def _find_threshold_for_count(values: np.ndarray, count: int) -> float:
    """Return a threshold that `count` of the non-negative `values` exceed, or fewer with ties."""
    descending = np.r_[values.max(), np.sort(values)[::-1], 0]
    return float(descending[count : count + 2].mean())
