"""Dates that are stored in several columns, such as a year, a month and a week."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fraudlab.data.schema.fields import Field, remap_codes
from fraudlab.data.schema.ordinal_scales import ORDINAL_SCALES
from fraudlab.errors import ParameterError, UserError

# Maps row indices to days since 1970, with NaN where the date is missing.
DateReader = Callable[[np.ndarray], np.ndarray]

_PART_RANGES = {
    "year": (1, 9999),
    "month": (1, 12),
    "day": (1, 31),
    "week": (1, 6),
    "weekday": (1, 7),
}
_EPOCH_WEEKDAY = 4  # 1970-01-01 was a Thursday


@dataclass(frozen=True)
class DateParts:
    """The columns that hold the parts of one date.

    Attributes:
        month: English month names, or numbers from 1 to 12.
        year: Four-digit years.
        day: The day of the month.
        week: The week of the month, from 1.
        weekday: English weekday names, or numbers with 1 for Monday.
        after: Replaces `year`: the date is within twelve months from the month of this other date.
    """

    month: str
    year: str | None = None
    day: str | None = None
    week: str | None = None
    weekday: str | None = None
    after: "DateParts | None" = None

    @property
    def columns_by_part(self) -> dict[str, str]:
        columns = {
            "year": self.year,
            "month": self.month,
            "day": self.day,
            "week": self.week,
            "weekday": self.weekday,
        }
        return {part: column for part, column in columns.items() if column}

    @property
    def required_columns(self) -> tuple[str, ...]:
        """The columns of this date, and those of the date in `after`."""
        inherited_columns = self.after.required_columns if self.after else ()
        return tuple(dict.fromkeys([*self.columns_by_part.values(), *inherited_columns]))

    def make_reader(self, get_field: Callable[[str], Field]) -> DateReader:
        """Bind the parts to a table. A date is missing where its year or month is."""
        fields = {part: get_field(name) for part, name in self.columns_by_part.items()}
        lookups = {part: _parse_part(field, part) for part, field in fields.items()}
        read_earlier_days = self.after.make_reader(get_field) if self.after else None

        def read_days(row_indices: np.ndarray) -> np.ndarray:
            parts = dict.fromkeys(_PART_RANGES, np.full(len(row_indices), np.nan))
            for part, field in fields.items():
                parts[part] = lookups[part][field.raw_column.codes[row_indices]]
            if read_earlier_days is None:
                return _compute_days(12 * (parts["year"] - 1970) + parts["month"] - 1, parts)
            earlier_days = read_earlier_days(row_indices)
            earlier_months = convert_time_unit(earlier_days, "D", "M")
            months = earlier_months + (parts["month"] - 1 - earlier_months) % 12
            days = _compute_days(months, parts)
            # At a resolution of weeks, a date can appear to precede the date that it follows.
            return np.where(days < earlier_days, earlier_days + (days - earlier_days) % 7, days)

        return read_days


def parse_date_parts(
    entries: Mapping[str, Any], get_field: Callable[[Any], Field]
) -> dict[str, DateParts]:
    """Validate `dataset.dates`, and return the dates whose columns are all available to a model."""
    dates: dict[str, DateParts] = {}
    available_dates = {}
    for name, entry in entries.items():
        parameter = f"dataset.dates.{name}"
        _check_entry(parameter, entry, list(dates))
        fields = {part: get_field(column) for part, column in entry.items() if part != "after"}
        columns = {part: field.name for part, field in fields.items()}
        dates[name] = DateParts(**columns, after=dates.get(entry.get("after", "")))
        if all(_is_available(get_field(column)) for column in dates[name].required_columns):
            for part, field in fields.items():
                _check_part_values(parameter, part, field)
            available_dates[name] = dates[name]
    return available_dates


def convert_time_unit(counts: np.ndarray, unit: str, new_unit: str) -> np.ndarray:
    """Convert counts since 1970 between NumPy's units, such as "D" and "M", preserving NaN."""
    dates = np.nan_to_num(counts).astype(np.int64).astype(f"datetime64[{unit}]")
    new_counts = dates.astype(f"datetime64[{new_unit}]").astype(np.int64)
    return np.where(np.isnan(counts), np.nan, new_counts)


def _check_entry(parameter: str, entry: object, earlier_names: list[str]) -> None:
    if (
        not isinstance(entry, Mapping)
        or entry.keys() - {*_PART_RANGES, "after"}
        or "month" not in entry
        or ("year" in entry) == ("after" in entry)
    ):
        raise ParameterError(
            parameter,
            entry,
            "a mapping such as {year: Y, month: M, day: D}, with month, either year or after, and "
            "optionally day, or week and weekday",
        )
    if "after" in entry and entry["after"] not in earlier_names:
        raise ParameterError(
            f"{parameter}.after", entry["after"], "a date listed above it in dataset.dates"
        )


def _is_available(field: Field) -> bool:
    """Accept a constant too: the year of a one-year export is no feature, but dates a claim."""
    return field.lookup is not None and not field.is_dropped and field.role != "identifier"


def _check_part_values(parameter: str, part: str, field: Field) -> None:
    if np.isnan(_parse_part(field, part)).all():
        low, high = _PART_RANGES[part]
        names = f"English names of {part}s or " if f"{part}s" in ORDINAL_SCALES else ""
        raise UserError(
            f"{parameter}.{part} names {field.name!r}, which holds no {names}numbers from {low} to "
            f"{high}. Name another column."
        )


def _parse_part(field: Field, part: str) -> np.ndarray:
    """Return each text's value as that part of a date, or NaN."""
    numbers = field.parsed_values
    if field.levels:
        ranks = ORDINAL_SCALES.get(f"{part}s", {})
        level_numbers = [
            int(key) if key.isdecimal() else ranks.get(key, np.nan) + 1 for key in field.level_keys
        ]
        numbers = remap_codes(numbers, level_numbers)
    low, high = _PART_RANGES[part]
    return np.where((numbers >= low) & (numbers <= high), np.floor(numbers), np.nan)


def _compute_days(months: np.ndarray, parts: Mapping[str, np.ndarray]) -> np.ndarray:
    """Use the day if known, else the weekday nearest to the middle of the week or of the month."""
    previous_month_end = convert_time_unit(months, "M", "D") - 1
    midpoint = previous_month_end + np.nan_to_num(np.minimum(7 * parts["week"] - 3, 30), nan=15)
    weekday_offset = (parts["weekday"] - _EPOCH_WEEKDAY - midpoint + 3) % 7 - 3
    estimate = midpoint + np.nan_to_num(weekday_offset)
    return np.where(np.isnan(parts["day"]), estimate, previous_month_end + parts["day"])
