"""An additive attribution of a model's output to its features."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Units = Literal["score", "log-odds"]


@dataclass(frozen=True, eq=False)
class Contributions:
    """Feature contributions. `base` plus the sum of a row of `values` is the model's output.

    Attributes:
        names: The feature names, in the order of the columns of `values`.
        values: The contributions in `units`, of shape (row_count, feature_count).
        base: The expected output, in `units`.
        units: "score" for a value in [0, 1], or "log-odds".
        method: The algorithm's name for display, such as "exact TreeSHAP".
    """

    names: tuple[str, ...]
    values: np.ndarray
    base: float
    units: Units
    method: str

    @property
    def model_outputs(self) -> np.ndarray:
        """The output for each claim in `units`, of shape (row_count,)."""
        return self.base + self.values.sum(axis=1)


def enforce_additivity(estimates: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Adjust `estimates` (row_count, feature_count) so that the rows sum to `totals`.

    The residual is distributed in proportion to magnitude, so an unused feature stays at 0.
    """
    magnitudes = np.abs(estimates) + 1e-30
    fractions = magnitudes / magnitudes.sum(axis=1, keepdims=True)
    residuals = totals - estimates.sum(axis=1)
    return estimates + fractions * residuals[:, None]
