"""Inferring the columns that give the time of a claim, where `dataset.time` is not set."""

from collections.abc import Sequence

import numpy as np

from fraudlab.data.schema.chronology import compute_lags, infer_chronology, is_ordered, sample_days
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints.events import is_claim_time_name, rank_time_name
from fraudlab.data.schema.name_hints.tokens import split_words
from fraudlab.data.schema.ordinal_scales import MONTHS

_YEAR_WORDS = {"year", "yr", "jahr", "annee", "année", "año", "ano", "anno"}
_MONTH_WORDS = {"month", "mon", "monat", "mois", "mes", "mese"}
_MAX_FOLLOW_UP_DAYS = 150  # of the median lag from a claim to its payment or closing
_MAX_MISSING_FRACTION = 0.1


def infer_time_fields(fields: Sequence[Field]) -> list[Field]:
    """Return a date, or a year and its month, that dates each claim. Never a post-report date."""
    all_dates = [field for field in fields if field.role == "date"]
    candidates = sorted(
        filter(_is_time_candidate, fields), key=lambda field: rank_time_name(field.name)
    )
    dates = [field for field in candidates if field.role == "date"]
    if dates and (claim_date := _select_claim_date(dates, all_dates)):
        return [claim_date]
    year = next(filter(_is_year_field, candidates), None)
    if year is None:
        return []

    # "Year" pairs with "Month", and "claim year" with "claim month".
    year_qualifiers = set(split_words(year.name)) - _YEAR_WORDS

    def count_unshared_words(month: Field) -> int:
        return len(year_qualifiers ^ (set(split_words(month.name)) - _MONTH_WORDS))

    month = min(filter(is_month_field, candidates), key=count_unshared_words, default=None)
    return [year] if month is None else [year, month]


def is_month_field(field: Field) -> bool:
    """Return whether `field` holds month names, or month numbers under a matching name."""
    if field.role == "ordered":
        return all(
            any(month.lower().startswith(key) for month in MONTHS) for key in field.level_keys
        )
    words = set(split_words(field.name))
    is_month_name = bool(words & _MONTH_WORDS) and words.isdisjoint({"day", "week"})
    return is_month_name and _has_integers_between(field, 1, 12)


def _select_claim_date(candidates: Sequence[Field], all_dates: Sequence[Field]) -> Field | None:
    """Return the loss or report date, or else the first candidate that follows no other date."""
    row_indices = np.arange(len(candidates[0].raw_column))
    chronology = infer_chronology(all_dates, row_indices)
    candidates_by_name = {field.name: field for field in candidates}
    if chronology.first_date is not None:
        for name in (chronology.first_date, chronology.reference_date):
            if name in candidates_by_name:
                return candidates_by_name[name]
    days = sample_days(candidates, row_indices)
    late_names = {date.column for date in chronology.late_dates}
    for name, field in candidates_by_name.items():
        all_lags = (compute_lags(start, days[name]) for start in days.values())
        is_follow_up = any(
            is_ordered(lags) and np.median(lags) <= _MAX_FOLLOW_UP_DAYS for lags in all_lags
        )
        if name not in late_names and not is_follow_up:
            return field
    return None


def _is_year_field(field: Field) -> bool:
    is_year_name = not _YEAR_WORDS.isdisjoint(split_words(field.name))
    return is_year_name and _has_integers_between(field, 1950, 2100)


def _has_integers_between(field: Field, low: int, high: int) -> bool:
    """Return whether at least 98% of the rows hold an integer in [low, high]."""
    if field.role != "number":
        return False
    is_in_range = np.isin(field.parsed_values, np.arange(low, high + 1))
    return field.raw_column.count_rows(is_in_range) >= 0.98 * len(field.raw_column)


def _is_time_candidate(field: Field) -> bool:
    if field.role == "category" or not is_claim_time_name(field.name):
        return False
    missing_count = field.raw_column.count_rows(np.isnan(field.parsed_values))
    return missing_count <= _MAX_MISSING_FRACTION * len(field.raw_column)
