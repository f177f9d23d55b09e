"""The chi-squared filter, which scores columns without fitting a model."""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Claims, Column
from fraudlab.evaluation.statistics import convert_chi_squared_to_z
from fraudlab.selection.base import Ranker
from fraudlab.validation import check_integer


@dataclass(kw_only=True)
class ChiSquared(Ranker):
    """Score each column by Pearson's test of independence from the label, as a z-score.

    Attributes:
        bins: The number of quantile bins for a numeric column.
    """

    bins: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("selection.bins", self.bins, minimum=2, maximum=10_000)

    def score(self, claims: Claims, rng: np.random.Generator) -> np.ndarray:
        scores = [
            _compute_z_score(self._assign_bins(values, column), claims.known_labels)
            for values, column in zip(claims.values.T, claims.columns, strict=True)
        ]
        return np.array(scores)

    def _assign_bins(self, values: np.ndarray, column: Column) -> np.ndarray:
        """Return each claim's row of the contingency table. Missing values form one row."""
        if column.levels:
            # A code that SMOTE interpolated counts as the nearest level.
            return np.unique(values.round(), return_inverse=True)[1]
        distinct, value_indices = np.unique(values, return_inverse=True)
        if len(distinct) <= self.bins:
            return value_indices
        edges = np.nanquantile(values, np.arange(1, self.bins) / self.bins)
        # Searching from both sides gives a value that spans several quantiles, such as 0, one bin.
        bins = edges.searchsorted(values) + edges.searchsorted(values, "right")
        return np.unique(np.where(np.isnan(values), -1, bins), return_inverse=True)[1]


def _compute_z_score(bins: np.ndarray, labels: np.ndarray) -> float:
    """Return a z-score, which orders columns as their p-values would but cannot underflow."""
    bin_counts = np.bincount(bins)
    degrees_of_freedom = len(bin_counts) - 1
    if degrees_of_freedom == 0:
        return -np.inf
    fraud_rate = labels.mean()
    residuals = np.bincount(bins, labels) - bin_counts * fraud_rate
    statistic = (residuals**2 / bin_counts).sum() / (fraud_rate * (1 - fraud_rate))
    return convert_chi_squared_to_z(statistic, degrees_of_freedom)
