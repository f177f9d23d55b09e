"""The rules that choose the decision threshold."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fraudlab.evaluation.curves import ThresholdCurve
from fraudlab.validation import check_integer, check_number


@dataclass(frozen=True)
class Steps:
    """An evenly spaced grid of thresholds.

    Attributes:
        start: The first threshold, in [0, 1).
        stop: The last threshold, in (start, 1].
        steps: The number of thresholds.
    """

    start: float = 0.0
    stop: float = 1.0
    steps: int = 101

    def __post_init__(self) -> None:
        check_number("A threshold sweep's start", self.start, 0, 1, brackets="[)")
        check_number("A threshold sweep's stop", self.stop, self.start, 1, brackets="(]")
        check_integer("A threshold sweep's steps", self.steps, minimum=2)

    def make_thresholds(self) -> np.ndarray:
        return np.linspace(self.start, self.stop, self.steps).round(12)


@dataclass(frozen=True, kw_only=True)
class ThresholdRule(ABC):
    """The base class of threshold rules. Subclasses implement `choose_threshold`.

    Attributes:
        uncertainty: The entropy, in bits, above which a claim is uncertain. With None, it is set
            so that the number of uncertain claims equals the number of errors.
        decision_sweep: The decision thresholds at which metric curves are recorded.
        uncertainty_sweep: The entropy thresholds at which metric curves are recorded.
        cost: The cost of one investigation, in the currency of `loss` and `amount`.
        loss: The amount that detecting one fraud saves, if `amount` is None.
        amount: The name of the column with that amount for each claim.
        needs_labels: Whether `choose_threshold` uses the labels.
    """

    uncertainty: float | None = None
    decision_sweep: Steps = Steps()
    uncertainty_sweep: Steps = Steps()
    cost: float = 500.0
    loss: float = 5000.0
    amount: str | None = None

    needs_labels: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.uncertainty is not None:
            check_number("threshold.uncertainty", self.uncertainty, 0, 1)
        check_number("threshold.cost", self.cost, 0, np.inf, brackets="[)")
        check_number("threshold.loss", self.loss, 0, np.inf, brackets="()")

    @abstractmethod
    def choose_threshold(self, curve: ThresholdCurve) -> float:
        """Return the minimum score at which a claim is flagged."""


@dataclass(frozen=True, kw_only=True)
class Balanced(ThresholdRule):
    """Minimize the variance of accuracy, sensitivity and specificity."""

    def choose_threshold(self, curve: ThresholdCurve) -> float:
        variances = np.var([curve.accuracy, curve.sensitivity, curve.specificity], axis=0)
        return float(curve.thresholds[variances.argmin()])


@dataclass(frozen=True, kw_only=True)
class Fixed(ThresholdRule):
    """Use a constant threshold.

    Attributes:
        value: The threshold on the uncalibrated score, in [0, 1].
    """

    value: float = 0.5

    needs_labels = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("threshold.value", self.value, 0, 1)

    def choose_threshold(self, curve: ThresholdCurve) -> float:
        return float(self.value)


@dataclass(frozen=True, kw_only=True)
class Youden(ThresholdRule):
    """Maximize the sum of sensitivity and specificity."""

    def choose_threshold(self, curve: ThresholdCurve) -> float:
        return float(curve.thresholds[np.argmax(curve.sensitivity + curve.specificity)])


@dataclass(frozen=True, kw_only=True)
class F1(ThresholdRule):
    """Maximize the harmonic mean of precision and sensitivity."""

    def choose_threshold(self, curve: ThresholdCurve) -> float:
        f1_scores = 2 * curve.true_positives / (curve.flagged_counts + curve.fraud_count)
        return float(curve.thresholds[f1_scores.argmax()])


@dataclass(frozen=True, kw_only=True)
class Budget(ThresholdRule):
    """Flag as many claims as the investigation budget allows.

    Attributes:
        budget: The maximum fraction of claims to flag, in [0, 1].
    """

    budget: float = 0.05

    needs_labels = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("threshold.budget", self.budget, 0, 1)

    def choose_threshold(self, curve: ThresholdCurve) -> float:
        return curve.find_threshold_within(self.budget)


@dataclass(frozen=True, kw_only=True)
class Cost(ThresholdRule):
    """Maximize the amounts of the flagged frauds minus the cost of the investigations."""

    def choose_threshold(self, curve: ThresholdCurve) -> float:
        recovered_amounts = curve.recovered_amounts
        if recovered_amounts is None:
            recovered_amounts = curve.true_positives * self.loss
        savings = recovered_amounts - self.cost * curve.flagged_counts
        return float(curve.thresholds[savings.argmax()])
