"""Columns that are determined by a column that is already known to be post-report."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fraudlab.data.schema.chronology import Chronology, sample_days
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints import is_post_report_name
from fraudlab.features.temporal import compute_rank_correlation

_MIN_ROW_COUNT = 10
_MAX_P_VALUE = 1e-6
_MAX_DURATION_ROW_COUNT = 2000
_MIN_DISTINCT_LAG_COUNT = 8
# A lag in business days, weeks or hours correlates above this with the lag in days.
_MIN_DURATION_CORRELATION = 0.98


def match_presence(is_filled: np.ndarray | None, is_source_filled: np.ndarray) -> str | None:
    """Return a clause if a column has values in the same training rows as a post-report one."""
    if is_filled is not None and _is_same_mask(is_filled, is_source_filled):
        return "it is filled in where"
    return None


def match_investigation(
    field: Field,
    train_indices: np.ndarray,
    is_filled: np.ndarray | None,
    is_investigated: np.ndarray,
) -> str | None:
    """Return a clause if claims that were not investigated have no value, or one default value."""
    if is_filled is not None and _is_subset(is_filled, is_investigated):
        return "it is filled in only where"
    values = field.get_values(train_indices)
    # A value that most of these rows have is also their median.
    default = np.median(np.nan_to_num(values[~is_investigated]))
    is_set = (values != default) & ~np.isnan(values)
    # A red flag that always triggers an investigation is a subset too, and must be kept.
    has_many_values = len(field.parsed_values) > _MIN_ROW_COUNT
    is_amount = field.role == "number" and default == 0 and has_many_values
    allows_subset = is_amount or is_post_report_name(field.name)
    if _is_same_mask(is_set, is_investigated) or (
        allows_subset and _is_subset(is_set, is_investigated)
    ):
        return "it differs from its default value only where"
    return None


def find_durations(
    fields: Sequence[Field],
    train_indices: np.ndarray,
    chronology: Chronology,
    post_report_names: Collection[str],
) -> Iterator[tuple[str, str]]:
    """Yield the name and evidence of each number that measures the time to a post-report date."""
    intake_dates = {chronology.first_date, chronology.reference_date} - {*post_report_names}
    late_dates = [f for f in fields if f.role == "date" and f.name in post_report_names]
    numbers = [
        field
        for field in fields
        if field.role == "number" and field.is_feature and field.name not in post_report_names
    ]
    for end in late_dates:
        starts = [f for f in fields if f.name in intake_dates]
        starts += [date for date in late_dates if date is not end]
        row_indices = train_indices[~np.isnan(end.get_values(train_indices))]
        row_indices = row_indices[:: len(row_indices) // _MAX_DURATION_ROW_COUNT + 1]
        days = sample_days([end, *starts], row_indices)
        for number in numbers:
            values = number.get_values(row_indices)
            for start in starts:
                # The reporting delay is part of the time from the loss to any later date.
                known_lags = [days[name] - days[start.name] for name in days.keys() & intake_dates]
                if _measures_lag(values, days[end.name] - days[start.name], known_lags):
                    yield number.name, f"it measures the time from {start.name!r} to {end.name!r}"
                    break


def _measures_lag(values: np.ndarray, lags: np.ndarray, known_lags: Sequence[np.ndarray]) -> bool:
    """Return whether `values` follow `lags` in any unit, more closely than any of `known_lags`."""
    correlation = compute_rank_correlation(values, lags)
    if correlation < _MIN_DURATION_CORRELATION:
        return False
    distinct_count = len(np.unique(lags[~np.isnan(values + lags)]))
    is_best_match = all(compute_rank_correlation(values, each) < correlation for each in known_lags)
    return distinct_count >= _MIN_DISTINCT_LAG_COUNT and is_best_match


def _is_same_mask(first: np.ndarray, second: np.ndarray) -> bool:
    minority_count = min(np.count_nonzero(second), np.count_nonzero(~second))
    mismatch_count = np.count_nonzero(first != second)
    return bool(minority_count >= _MIN_ROW_COUNT and mismatch_count <= 0.05 * minority_count)


def _is_subset(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Return whether nearly all of `inner` is in `outer`, beyond chance for independent masks."""
    inside_count = np.count_nonzero(inner & outer)
    is_significant = inside_count * np.log(outer.mean()) <= np.log(_MAX_P_VALUE)
    return bool(is_significant and inside_count >= 0.98 * np.count_nonzero(inner))
