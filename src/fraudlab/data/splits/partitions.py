"""Stratified, group-aware assignment of rows to partitions, and checks of the result."""

from collections.abc import Mapping, Sequence

import numpy as np

from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.formatting import format_count

_MAX_GROUP_FRACTION = 0.85
# A group is large if, in either class, it exceeds the smallest partition divided by this.
_LARGE_GROUP_DIVISOR = 20
_FRAUD, _LEGITIMATE = 0, 1  # the columns of a count by class


def assign_partitions(
    table: Table, row_indices: np.ndarray, fractions: Sequence[float], seed: int
) -> np.ndarray:
    """Return a random partition index per row. Each partition gets its fraction of both classes."""
    row_count = len(row_indices)
    is_fraud = np.zeros(row_count, bool) if table.labels is None else table.labels[row_indices] == 1
    group_indices = np.arange(row_count)
    if table.groups is not None:
        group_indices = np.unique(table.groups[row_indices], return_inverse=True)[1]
        _check_largest_group(group_indices, fractions)
    counts_by_class = [np.bincount(group_indices, mask) for mask in (is_fraud, ~is_fraud)]
    group_sizes = np.stack(counts_by_class, axis=1)  # (group_count, 2)
    class_sizes = np.maximum(group_sizes.sum(axis=0), 1)
    capacities = np.outer(fractions, class_sizes)  # (partition_count, 2)
    partitions = np.full(len(group_sizes), -1)
    order = np.random.default_rng(seed).permutation(len(group_sizes))

    # Large groups go first, each to the emptiest partition, so that none is left without rows.
    weights = (group_sizes / class_sizes).max(axis=1)
    is_large = (weights > min(fractions) / _LARGE_GROUP_DIVISOR) & (group_sizes.sum(axis=1) > 1)
    large_groups = order[is_large[order]]
    magnitudes = np.floor(np.log2(weights[large_groups]))
    for group in large_groups[np.argsort(-magnitudes, kind="stable")]:
        partitions[group] = np.argmax(capacities @ (group_sizes[group] / class_sizes**2))
        capacities[partitions[group]] -= group_sizes[group]

    # Groups with a fraud fill the capacity for frauds, and the others fill what remains.
    for class_index in (_FRAUD, _LEGITIMATE):
        groups = order[(partitions[order] < 0) & (group_sizes[order, class_index] > 0)]
        if len(groups):
            sizes = group_sizes[groups, class_index]
            boundaries = np.cumsum(np.maximum(capacities[:, class_index], 0))
            midpoints = (np.cumsum(sizes) - sizes / 2) / sizes.sum() * boundaries[-1]
            partitions[groups] = np.searchsorted(boundaries, midpoints)
            capacities[:, _LEGITIMATE] -= np.bincount(
                partitions[groups], group_sizes[groups, _LEGITIMATE], len(fractions)
            )
    return partitions[group_indices]


def find_missing_class(table: Table, row_indices: np.ndarray) -> str | None:
    """Return the plural noun for what these rows lack: claims, or one of the classes."""
    if not len(row_indices):
        return "claims"
    if table.labels is None:
        return None
    fraud_count = np.count_nonzero(table.labels[row_indices])
    if fraud_count == 0:
        return "frauds"
    return "legitimate claims" if fraud_count == len(row_indices) else None


def check_partitions(
    table: Table, partitions: Mapping[str, np.ndarray], hint: str = "another split"
) -> None:
    """Raise `UserError` unless each of the named partitions has both classes."""
    for name, row_indices in partitions.items():
        if missing_class := find_missing_class(table, row_indices):
            raise UserError(
                f"Too few {missing_class} to split: with {_describe_size(table)}, the {name} rows "
                f"get none. Use more claims or {hint}."
            )


def _describe_size(table: Table) -> str:
    text = format_count(len(table), "claim")
    if table.labels is not None:
        text = f"{format_count(int(table.labels.sum()), 'fraud')} among {text}"
    if table.groups is not None:
        text += f" in {format_count(len(np.unique(table.groups)), 'group')} (dataset.group)"
    return text


def _check_largest_group(group_indices: np.ndarray, fractions: Sequence[float]) -> None:
    """Refuse a group that leaves too few rows for the other partitions."""
    group_size = np.bincount(group_indices).max()
    row_count = len(group_indices)
    max_fraction = max(_MAX_GROUP_FRACTION, (1 + max(fractions)) / 2)
    if group_size > 1 and group_size / row_count > max_fraction:
        raise UserError(
            f"dataset.group links {group_size:,} of {row_count:,} claims into one group, directly "
            "or through other claims, so no random split can keep every identifier on one side. "
            "Name fewer or finer columns in dataset.group, or use split=forward."
        )
