"""Assigning claims to three queues: clear, review and investigate."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc, ndtr, ndtri

from fraudlab.evaluation.curves import find_budget_threshold
from fraudlab.evaluation.uncertainty import PredictiveSummary
from fraudlab.validation import check_number

DECISIONS = ("clear", "review", "investigate")
CLEAR, REVIEW, INVESTIGATE = range(3)

# The fraction of the low-scoring claims whose draws disagree too much for them to be cleared.
HIGH_SD_FRACTION = 0.01
# The fall in the frauds' scores between periods that the bound allows for, in standard deviations
# of the claims' normal scores. It was chosen on simulations and on rolling splits of real claims.
DRIFT_MARGIN = 0.25


@dataclass(frozen=True, kw_only=True)
class Triage:
    """The user's limits on the queues.

    Attributes:
        missed: The largest fraction of the frauds that may be cleared.
        confidence: The probability, over validation samples, with which that bound holds.
        budget: The fraction of the claims that go to investigators, on average.
    """

    missed: float = 0.05
    confidence: float = 0.9
    budget: float = 0.05

    def __post_init__(self) -> None:
        check_number("triage.missed", self.missed, 0, 1, brackets="[)")
        check_number("triage.confidence", self.confidence, 0.9, 1, brackets="[)")
        check_number("triage.budget", self.budget, 0, 1)

    def compute_rank(self, fraud_count: int, design_effect: float = 1.0) -> int:
        """Return the rank of the fraud score below which claims may be cleared, or 0.

        The fraction of all frauds below the k-th lowest of n independent scores has the
        distribution Beta(k, n + 1 - k) (Wilks, 1941). `design_effect` scales both counts.
        """
        lower_counts = np.arange(min(fraud_count, math.ceil(self.missed * fraud_count) + 1))
        alpha = lower_counts / design_effect + 1
        beta = (fraud_count - lower_counts) / design_effect
        return int(np.count_nonzero(betainc(alpha, beta, self.missed) >= self.confidence))

    @property
    def min_fraud_count(self) -> int:
        """The number of frauds needed to clear any claim, if `missed` is above 0."""
        return math.ceil(math.log(1 - self.confidence) / math.log1p(-self.missed))

    def compute_min_missed(self, fraud_count: float) -> float:
        """Return the smallest `missed`, in thousandths, that `fraud_count` frauds can bound."""
        return math.floor((1 - (1 - self.confidence) ** (1 / fraud_count)) * 1000 + 1) / 1000


@dataclass(frozen=True, eq=False)
class ReferenceSet:
    """The claims that set the thresholds, none of which the model learned from.

    Attributes:
        score: The mean of each claim's draws, of shape (row_count,).
        sd: The standard deviation of the draws; NaN for a single draw.
        labels: 1 for fraud, 0 for legitimate and -1 for unknown.
        design_effect: The number of these frauds that are worth one independent fraud.
        drift_margin: `DRIFT_MARGIN` if the claims to be scored are later than these, else 0.
        new_entity_mask: The frauds whose entity has no fraud in training, if frauds form rings.
        max_clear_fraction: A limit on the fraction of claims like these that is cleared.
    """

    score: np.ndarray
    sd: np.ndarray
    labels: np.ndarray
    design_effect: float = 1.0
    drift_margin: float = 0.0
    new_entity_mask: np.ndarray | None = None
    max_clear_fraction: float = 1.0

    @property
    def fraud_count(self) -> int:
        return int(np.count_nonzero(self.labels == 1))


@dataclass(frozen=True)
class TriageThresholds:
    """The thresholds that a reference set gives under the user's limits.

    Attributes:
        triage: The limits.
        clear_below: The score below which a claim may be cleared. 0 clears nothing.
        investigate_from: The lowest score that goes to investigators.
        max_clear_sd: The largest SD of the draws of a cleared claim. 1 for a single draw.
    """

    triage: Triage
    clear_below: float
    investigate_from: float
    max_clear_sd: float

    @classmethod
    def from_reference(cls, triage: Triage, reference: ReferenceSet) -> Self:
        # Rounding must not clear a claim that ties with the threshold.
        clear_below = _compute_clear_threshold(triage, reference) * (1 - 1e-5)
        # The SD grows with the score, so it is compared only among claims that could be cleared.
        sds = reference.sd[(reference.score < clear_below) & ~np.isnan(reference.sd)]
        max_clear_sd = float(np.quantile(sds, 1 - HIGH_SD_FRACTION)) if len(sds) else 1.0
        investigate_from = find_budget_threshold(reference.score, triage.budget)
        return cls(triage, clear_below, investigate_from, max_clear_sd)

    def assign_decisions(self, summary: PredictiveSummary, is_outlier: np.ndarray) -> np.ndarray:
        """Return each claim's index into `DECISIONS`, which depends on no other claim."""
        is_blocked = is_outlier | (summary.sd > self.max_clear_sd)
        is_cleared = (summary.score < self.clear_below) & ~is_blocked
        is_referred = summary.score >= self.investigate_from
        return np.select([is_referred, is_cleared], [INVESTIGATE, CLEAR], REVIEW).astype(np.int8)


def _compute_clear_threshold(triage: Triage, reference: ReferenceSet) -> float:
    fraud_score = np.sort(reference.score[reference.labels == 1])
    rank = triage.compute_rank(len(fraud_score), reference.design_effect)
    if not rank or not reference.max_clear_fraction:
        return 0.0
    threshold = fraud_score[rank - 1]
    # The model recognises the rings in its training rows, and new rings replace those over time.
    if reference.new_entity_mask is not None and reference.new_entity_mask.any():
        new_entity_score = np.sort(reference.score[reference.new_entity_mask])
        new_entity_rank = max(
            triage.compute_rank(len(new_entity_score), reference.design_effect), 1
        )
        threshold = min(threshold, new_entity_score[new_entity_rank - 1])
    clear_fraction = np.mean(reference.score < threshold)
    if reference.drift_margin or reference.max_clear_fraction < clear_fraction:
        clear_fraction = ndtr(ndtri(clear_fraction) - reference.drift_margin)
        clear_fraction = min(clear_fraction, reference.max_clear_fraction)
        threshold = min(threshold, np.quantile(reference.score, clear_fraction, method="lower"))
    return float(threshold)
