"""The groups into which a protected column divides claims, for fairness metrics."""

import numpy as np

from fraudlab.data.schema.fields import Field, encode_levels
from fraudlab.features.definitions import MISSING_LEVEL, OTHER_LEVEL

_MAX_GROUP_COUNT = 12
_QUANTILE_COUNT = 4


def assign_protected_groups(field: Field, row_indices: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Return each row's group index, of shape (row_count,), and the names of the groups.

    A number or date with many distinct values is binned into quartiles. Rare levels form one
    group, and missing values another.
    """
    if field.role in ("number", "date") and field.lookup is not None:
        values = field.get_values(row_indices)
        is_known = ~np.isnan(values)
        known_groups, names = _group_quantities(values[is_known], is_date=field.role == "date")
    else:
        lookup, levels = field.lookup, field.levels
        if lookup is None or not levels:
            lookup, levels = encode_levels(field.raw_column, field.parse_options.missing)
        values = lookup[field.raw_column.codes[row_indices]]
        is_known = ~np.isnan(values)
        known_groups, names = _group_levels(values[is_known].astype(np.intp), levels)
    group_indices = np.full(len(row_indices), len(names))
    group_indices[is_known] = known_groups
    return group_indices, [*names, MISSING_LEVEL]


def _group_quantities(values: np.ndarray, *, is_date: bool) -> tuple[np.ndarray, list[str]]:
    def format_value(value: float) -> str:
        return str(np.datetime64(int(value), "D")) if is_date else f"{value:.10g}"

    upper_bounds = np.unique(values)
    if len(upper_bounds) > _MAX_GROUP_COUNT:
        quantiles = np.arange(1, _QUANTILE_COUNT + 1) / _QUANTILE_COUNT
        upper_bounds = np.unique(np.quantile(values, quantiles, method="lower"))
    group_indices = np.searchsorted(upper_bounds, values)
    names = []
    for index, upper_bound in enumerate(upper_bounds):
        low, high = format_value(values[group_indices == index].min()), format_value(upper_bound)
        names.append(low if low == high else f"{low} to {high}")
    return group_indices, names


def _group_levels(codes: np.ndarray, levels: tuple[str, ...]) -> tuple[np.ndarray, list[str]]:
    counts = np.bincount(codes, minlength=len(levels))
    frequent_codes = np.sort(np.argsort(-counts, kind="stable")[:_MAX_GROUP_COUNT])
    group_by_code = np.full(len(levels), len(frequent_codes))
    group_by_code[frequent_codes] = np.arange(len(frequent_codes))
    return group_by_code[codes], [*(levels[code] for code in frequent_codes), OTHER_LEVEL]
