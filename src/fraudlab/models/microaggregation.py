"""The values and bins of one column from which the synthetic background is sampled.

Every step works on distinct values and their counts, so a column is sorted once.
"""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Column

# The minimum number of claims in a mean, and in a bin.
MIN_GROUP_SIZE = 10

_MAX_BIN_COUNT = 16
_QUANTILE_BIN_COUNT = 8
_INTEGER_OFFSETS = np.array([0, 1, -1, 2, -2, 3, -3])


@dataclass(frozen=True, eq=False)
class DiscreteColumn:
    """A column after microaggregation.

    Attributes:
        values: The distinct values, ascending with NaN last, of shape (value_count,).
        bins: Each value's bin, numbered consecutively from 0, of shape (value_count,).
        codes: Each row's index into `values`, of shape (row_count,).
    """

    values: np.ndarray
    bins: np.ndarray
    codes: np.ndarray


def discretize_column(row_values: np.ndarray, column: Column) -> DiscreteColumn:
    if column.levels:
        level_count = len(column.levels)
        values = np.append(np.arange(level_count), np.nan)
        codes = np.where(np.isnan(row_values), level_count, row_values).astype(np.intp)
    else:
        finite_values = np.where(np.isfinite(row_values), row_values, np.nan)
        distinct, codes, counts = np.unique(finite_values, return_inverse=True, return_counts=True)
        aggregated = _aggregate_rare_values(distinct, counts)
        values, aggregated_codes = np.unique(aggregated, return_inverse=True)
        codes = aggregated_codes[codes]
    counts = np.bincount(codes, minlength=len(values))
    return DiscreteColumn(values, _assign_bins(values, counts, column), codes)


def _aggregate_rare_values(distinct: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Replace each value of fewer than `MIN_GROUP_SIZE` rows by a mean of at least that many."""
    aggregated = distinct.copy()
    is_present = ~np.isnan(distinct)
    is_rare = is_present & (counts < MIN_GROUP_SIZE)
    rare_counts = counts[is_rare]
    rare_values = np.repeat(distinct[is_rare], rare_counts).astype(np.float64)

    group_count = len(rare_values) // MIN_GROUP_SIZE
    if group_count == 0:
        common = distinct[is_present & ~is_rare]
        for index in np.flatnonzero(is_rare):
            distances = np.abs(common - distinct[index])
            aggregated[index] = common[distances.argmin()] if len(common) else np.nan
        return aggregated

    bounds = np.arange(group_count + 1) * len(rare_values) // group_count
    group_sizes = np.diff(bounds)
    means = np.add.reduceat(rare_values, bounds[:-1]) / group_sizes
    if np.array_equal(distinct, distinct.round(), equal_nan=True):
        means = _round_to_unused_integers(means, rare_values, bounds)
    first_row_indices = np.cumsum(rare_counts) - rare_counts
    aggregated[is_rare] = np.repeat(means, group_sizes)[first_row_indices]
    return aggregated


def _round_to_unused_integers(
    means: np.ndarray, rare_values: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    """Prefer a nearby integer that is not a rare value. A dense range, such as ages, has none."""
    candidates = means.round()[:, None] + _INTEGER_OFFSETS
    minima = rare_values[bounds[:-1], None]
    maxima = rare_values[bounds[1:] - 1, None]
    is_usable = (minima < candidates) & (candidates < maxima) & ~np.isin(candidates, rare_values)
    return candidates[np.arange(len(means)), is_usable.argmax(axis=1)]


def _assign_bins(values: np.ndarray, counts: np.ndarray, column: Column) -> np.ndarray:
    """Return a bin per value. Missing values form a bin, and small bins are merged."""
    bins = np.arange(len(values))
    if np.count_nonzero(counts) > _MAX_BIN_COUNT and column.role != "category":
        is_missing = np.isnan(values)
        preceding_counts = np.cumsum(counts) - counts
        bins = preceding_counts * _QUANTILE_BIN_COUNT // counts[~is_missing].sum()
        bins[is_missing] = _QUANTILE_BIN_COUNT

    bin_sizes = np.bincount(bins, counts)
    largest_bins = np.argsort(-bin_sizes, kind="stable")[:_MAX_BIN_COUNT]
    is_pooled = np.ones(len(bin_sizes), bool)
    is_pooled[largest_bins] = bin_sizes[largest_bins] < MIN_GROUP_SIZE
    is_pool_large = bin_sizes[is_pooled].sum() >= MIN_GROUP_SIZE
    pooled_bin = len(bin_sizes) if is_pool_large else largest_bins[0]
    merged_bins = np.where(is_pooled, pooled_bin, np.arange(len(bin_sizes)))
    return np.unique(merged_bins, return_inverse=True)[1][bins]
