"""One-hot encoding and standardization, for models that need a numeric matrix."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlab.data.claims import Claims

# The kinds of input. These values are stored in saved models.
_ONE_HOT = 0
_SCALED = 1
_IS_MISSING = 2


@dataclass(frozen=True, eq=False)
class Inputs:
    """Encodes claims as a matrix without missing values.

    A category gives a 0/1 input per level. Any other column gives its z-score, which is 0 where
    the value is missing, and a 0/1 indicator if the training claims had a missing value.
    Every attribute has the shape (input_count,).

    Attributes:
        source_indices: The column of the claims that each input is computed from.
        kinds: One-hot (0), z-score (1) or missing indicator (2).
        centers: The column's mean or, for a one-hot input, the level's code.
        scales: The column's standard deviation for a z-score, and otherwise 1.
    """

    source_indices: np.ndarray
    kinds: np.ndarray
    centers: np.ndarray
    scales: np.ndarray

    @classmethod
    def learn(cls, claims: Claims) -> Self:
        """Fit the encoding on training claims."""
        inputs: list[tuple[int, int, float, float]] = []
        for index, column in enumerate(claims.columns):
            if column.role == "category":
                inputs += [(index, _ONE_HOT, code, 1) for code in range(len(column.levels))]
                continue
            values = claims.values[:, index].astype(np.float64)
            present = values[~np.isnan(values)]
            mean, sd = (present.mean(), present.std()) if len(present) else (0, 0)
            inputs.append((index, _SCALED, mean, sd or 1))
            if len(present) < len(values):
                inputs.append((index, _IS_MISSING, 0, 1))
        source_indices, kinds, centers, scales = zip(*inputs, strict=True)
        return cls(
            source_indices=np.array(source_indices),
            kinds=np.array(kinds),
            centers=np.array(centers, np.float32),
            scales=np.array(scales, np.float32),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(
            source_indices=arrays["inputs.source"],
            kinds=arrays["inputs.kind"],
            centers=arrays["inputs.centre"],
            scales=arrays["inputs.scale"],
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "inputs.source": self.source_indices,
            "inputs.kind": self.kinds,
            "inputs.centre": self.centers,
            "inputs.scale": self.scales,
        }

    def __len__(self) -> int:
        return len(self.source_indices)

    def __call__(self, claims: Claims) -> np.ndarray:
        """Return a float32 matrix of shape (row_count, input_count)."""
        matrix = np.take(claims.values, self.source_indices, axis=1)
        matrix -= self.centers
        matrix /= self.scales
        is_missing = np.isnan(matrix)
        np.copyto(matrix, matrix == 0, where=self.kinds == _ONE_HOT)
        np.copyto(matrix, 0, where=is_missing)
        np.copyto(matrix, is_missing, where=self.kinds == _IS_MISSING)
        return matrix
