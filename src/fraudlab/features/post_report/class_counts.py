"""The association between a condition on rows and the label."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

_Z_SCORE = 2.5  # of the Wilson bound on each class's fraction
_MIN_EXTREME_ODDS_RATIO = 25
MIN_ODDS_RATIO_BOUND = 8


@dataclass(frozen=True)
class ClassCounts:
    """A 2×2 contingency table.

    Attributes:
        fraud_count: The frauds that meet the condition.
        legitimate_count: The legitimate claims that meet the condition.
        fraud_total: All frauds. It is positive.
        legitimate_total: All legitimate claims. It is positive.
    """

    fraud_count: int
    legitimate_count: int
    fraud_total: int
    legitimate_total: int

    @classmethod
    def from_masks(cls, meets_condition: np.ndarray, is_fraud: np.ndarray) -> Self:
        fraud_count = int(np.count_nonzero(meets_condition & is_fraud))
        fraud_total = int(np.count_nonzero(is_fraud))
        legitimate_count = int(np.count_nonzero(meets_condition)) - fraud_count
        return cls(fraud_count, legitimate_count, fraud_total, len(is_fraud) - fraud_total)

    @property
    def fraud_fraction(self) -> float:
        return self.fraud_count / self.fraud_total

    @property
    def legitimate_fraction(self) -> float:
        return self.legitimate_count / self.legitimate_total

    @property
    def precision(self) -> float:
        return self.fraud_count / max(self.fraud_count + self.legitimate_count, 1)

    @property
    def odds_ratio_bound(self) -> float:
        """A conservative lower confidence bound on the odds ratio."""
        low = _compute_wilson_bound(self.fraud_count, self.fraud_total, -_Z_SCORE)
        high = _compute_wilson_bound(self.legitimate_count, self.legitimate_total, _Z_SCORE)
        return low * (1 - high) / ((1 - low) * high)

    @property
    def is_extreme(self) -> bool:
        """Whether the odds ratio exceeds those of red flags that are known at the report."""
        fraud, legitimate = self.fraud_fraction, self.legitimate_fraction
        is_large = fraud * (1 - legitimate) >= _MIN_EXTREME_ODDS_RATIO * legitimate * (1 - fraud)
        return is_large and self.odds_ratio_bound >= MIN_ODDS_RATIO_BOUND

    def negate_condition(self) -> Self:
        return replace(
            self,
            fraud_count=self.fraud_total - self.fraud_count,
            legitimate_count=self.legitimate_total - self.legitimate_count,
        )

    def format_evidence(self, condition: str) -> str:
        return (
            f"it is {condition} for {self.fraud_count:,} of {self.fraud_total:,} training frauds "
            f"and {self.legitimate_count:,} of {self.legitimate_total:,} legitimate training claims"
        )


def _compute_wilson_bound(count: int, total: int, z_score: float) -> float:
    """Return the Wilson score bound on a proportion: the lower one for a negative `z_score`."""
    margin = z_score * np.sqrt(count * (total - count) / total + z_score**2 / 4)
    return float((count + z_score**2 / 2 + margin) / (total + z_score**2))
