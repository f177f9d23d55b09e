"""The sizes of the members, and the division of the time budget between search and fit."""

import math
import time
from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlab.parallel import get_cpu_count
from fraudlab.search.blend.candidates import BoostingConfig
from fraudlab.search.blend.cross_validation import MAX_TREE_COUNT, CandidateResult, CrossValidator
from fraudlab.search.blend.ensemble_selection import MEMBER_ROW_FRACTION

_MAX_RESERVED_FRACTION = 0.6  # of the budget, for fitting the members
_TIME_SAFETY_FACTOR = 1.2
# A mean of members has a lower variance than one of them, so each can have more trees.
_TREE_COUNT_FACTOR = 1.2
# Limits trees × depth over all members, which is the cost of scoring a claim.
_MAX_TOTAL_DEPTH = 20_000
_MIN_LARGE_MEMBER_COUNT = 4


@dataclass(frozen=True)
class SearchBudget:
    """Extrapolates from a candidate's cross-validation to its fit as a member.

    Attributes:
        seconds: The total budget.
        deadline: The `time.monotonic` value at which the budget ends.
        max_member_count: `model.members`.
        fold_count: The number of folds that a candidate is fitted on.
        row_ratio: A member's training rows, divided by a fold's.
    """

    seconds: float
    deadline: float
    max_member_count: int
    fold_count: int
    row_ratio: float

    @classmethod
    def from_validator(
        cls,
        validator: CrossValidator,
        *,
        seconds: float,
        deadline: float,
        max_member_count: int,
        row_count: int,
        max_rows: int,
    ) -> Self:
        member_row_count = min(max_rows, MEMBER_ROW_FRACTION * row_count)
        fold_row_count = float(np.mean([len(claims) for claims in validator.train_sets]))
        row_ratio = member_row_count / fold_row_count
        return cls(seconds, deadline, max_member_count, len(validator), row_ratio)

    def get_tree_count(self, result: CandidateResult) -> int:
        tree_count = round(result.tree_count * _TREE_COUNT_FACTOR * math.sqrt(self.row_ratio))
        return min(tree_count, 2 * MAX_TREE_COUNT)

    def get_member_count(self, result: CandidateResult) -> int:
        """Return fewer members for large candidates, so that scoring stays fast."""
        model = result.candidate.model
        depth = model.depth if isinstance(model, BoostingConfig) else 0
        affordable_count = _MAX_TOTAL_DEPTH // max(self.get_tree_count(result) * depth, 1)
        return min(self.max_member_count, max(_MIN_LARGE_MEMBER_COUNT, affordable_count))

    def get_search_deadline(self, best: CandidateResult | None) -> float:
        """Return the time at which the search must end, for members like `best` to be fitted."""
        reserved_seconds = self.seconds / 2 if best is None else self._estimate_fit_seconds(best)
        return self.deadline - min(reserved_seconds, _MAX_RESERVED_FRACTION * self.seconds)

    def get_fit_seconds(self) -> float:
        """Return the time for the members' fit, which is positive even if the search overran."""
        return max(self.deadline - time.monotonic(), self.seconds / 5)

    def _estimate_fit_seconds(self, result: CandidateResult) -> float:
        cpu_count = get_cpu_count()
        member_batch_count = math.ceil(self.get_member_count(result) / cpu_count)
        fold_batch_count = math.ceil(self.fold_count / cpu_count)
        batch_ratio = member_batch_count / fold_batch_count
        tree_ratio = self.get_tree_count(result) / result.tree_count
        return _TIME_SAFETY_FACTOR * result.seconds * batch_ratio * self.row_ratio * tree_ratio
