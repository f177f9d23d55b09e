"""The result of feature selection, and its stored form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Selection:
    """The selected features and the ranking of all features.

    Attributes:
        selected_features: The names of the selected features, in column order.
        ranking: Every feature's name and score: the selected features first, then by descending
            score. A score that is not finite is None.
    """

    selected_features: tuple[str, ...]
    ranking: tuple[tuple[str, float | None], ...]

    @classmethod
    def from_scores(cls, names: Sequence[str], scores: np.ndarray, support: np.ndarray) -> Self:
        """Build the result from scores and a boolean mask, each of shape (column_count,)."""
        selected_features = tuple(names[index] for index in np.flatnonzero(support).tolist())
        ranking = tuple(
            (names[index], float(scores[index]) if math.isfinite(scores[index]) else None)
            for index in np.lexsort((-scores, ~support)).tolist()
        )
        return cls(selected_features, ranking)

    def to_json(self) -> dict[str, Any]:
        ranking = [{"column": name, "score": score} for name, score in self.ranking]
        return {"kept": list(self.selected_features), "ranking": ranking}
