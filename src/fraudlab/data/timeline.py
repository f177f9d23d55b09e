"""The time of each claim, from one date column or from parts such as year, month and week."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np

from fraudlab.data.date_parts import DateParts
from fraudlab.data.io.raw_table import RawTable
from fraudlab.data.schema.claim_time import infer_time_fields, is_month_field
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.roles import ColumnDeclaration, infer_schema
from fraudlab.errors import UserError

if TYPE_CHECKING:
    from fraudlab.data.table import Table

_TIME_ROLES = ("number", "ordered", "date")
_DATE_UNITS = {"year": "Y", "month": "M", "day": "D"}
_MIN_YEAR, _MAX_YEAR = 1900, 2100
_MAX_WEEK_OF_MONTH = 6
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Periods:
    """A partition of time at one resolution.

    Attributes:
        unit: "year", "month", "day", or the name of the column that gives the finest part.
        codes: Indices into `names`, of shape (row_count,), with -1 where the time is missing.
        names: The periods in chronological order, such as "1994 Jan".
    """

    unit: str
    codes: np.ndarray
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Timeline:
    """The chronological order of a table's rows.

    Attributes:
        columns: The columns that give the time, from coarse to fine.
        time: float64 of shape (row_count,) that increases with time, with NaN where it is missing.
            It is a rank, so its differences are not durations.
        periods: The partitions of time, from coarse to fine.
        fields: The parsed `columns`, if the timeline was built from fields.
    """

    columns: tuple[str, ...]
    time: np.ndarray
    periods: tuple[Periods, ...]
    fields: tuple[Field, ...] = dataclasses.field(default=(), compare=False, repr=False)

    @classmethod
    def from_fields(cls, fields: Sequence[Field]) -> Self:
        """Order the rows by `fields`, which run from the coarsest part of the time."""
        varying_fields = [field for field in fields if field.role != "constant"]
        has_time = np.ones(len(fields[0].raw_column), bool)
        for part in varying_fields:
            _check_ordered_role(part)
            has_time &= ~np.isnan(part.parsed_values)[part.raw_column.codes]
        periods: list[Periods] = []
        ranks = np.zeros(np.count_nonzero(has_time), np.int64)
        names = [""]
        for part in varying_fields:
            outer_ranks, outer_names = ranks, names
            for unit, (text_codes, part_names) in _encode_resolutions(part).items():
                part_codes = text_codes[part.raw_column.codes[has_time]]
                pair_codes, ranks = _rank_integers(outer_ranks * len(part_names) + part_codes)
                pairs = (divmod(code, len(part_names)) for code in pair_codes.tolist())
                names = [f"{outer_names[i]} {part_names[j]}".lstrip() for i, j in pairs]
                codes = np.full(len(has_time), -1, np.int32)
                codes[has_time] = ranks
                periods.append(Periods(unit, codes, tuple(names)))
        time = np.full(len(has_time), np.nan)
        time[has_time] = ranks
        return cls(tuple(field.name for field in fields), time, tuple(periods), tuple(fields))

    @cached_property
    def event_times(self) -> np.ndarray | None:
        """datetime64[s] of shape (row_count,), with NaT where the time is missing.

        Calendar parts without a day give the middle of the week or month. None unless the time is
        a date, or a year with a month.
        """
        if self.fields and self.fields[0].role == "date":
            days = self.fields[0].get_values()
        elif date_parts := _infer_date_parts(self.fields):
            fields_by_name = {field.name: field for field in self.fields}
            days = date_parts.make_reader(fields_by_name.__getitem__)(np.arange(len(self.time)))
        else:
            return None
        return np.round(days * _SECONDS_PER_DAY).astype("datetime64[s]")


@lru_cache(maxsize=1)
def infer_timeline(table: "Table") -> Timeline | None:
    """Return the declared timeline, or else one inferred from all columns, dropped ones too.

    A column that the timeline names may be unparsed in `table.fields`.
    """
    if table.timeline is not None:
        return table.timeline
    fields = [_parse_dropped_field(field, table) for field in table.fields]
    time_fields = infer_time_fields(
        [field for field in fields if field.role in _TIME_ROLES and field.lookup is not None]
    )
    return Timeline.from_fields(time_fields) if time_fields else None


def _parse_dropped_field(field: Field, table: "Table") -> Field:
    """Return the field parsed, or unchanged if it is not dropped or cannot be parsed."""
    if not field.is_dropped or field.lookup is not None:
        return field
    parse_options = table.declared_options
    # The table's other dates resolve a column in which no day exceeds 12.
    day_orders = {other.parse_options.day_first for other in table.fields} - {None}
    if parse_options.day_first is None and len(day_orders) == 1:
        parse_options = replace(parse_options, day_first=day_orders.pop())
    role = field.role if field.role in ("number", "date") else None
    declaration = ColumnDeclaration(role=role, missing=field.parse_options.missing)
    raw_table = RawTable(table.name, {field.name: field.raw_column})
    try:
        return infer_schema(raw_table, {field.name: declaration}, parse_options)[field.name]
    except UserError:
        return field


def _infer_date_parts(fields: Sequence[Field]) -> DateParts | None:
    """Recognize a year and a month, optionally followed by a day or a week of the month."""
    if len(fields) < 2:
        return None
    year, month, *finer_fields = fields
    if not (_is_within(year, _MIN_YEAR, _MAX_YEAR) and is_month_field(month)):
        return None
    date_parts = DateParts(year=year.name, month=month.name)
    if finer_fields and _is_within(finer := finer_fields[0], 1, 31):
        if not _is_within(finer, 1, _MAX_WEEK_OF_MONTH):
            return replace(date_parts, day=finer.name)
        return replace(date_parts, week=finer.name)
    return date_parts


def _is_within(field: Field, low: int, high: int) -> bool:
    """Return whether the field holds numbers, nearly all of them from `low` to `high`."""
    if field.levels or field.lookup is None:
        return False
    text_counts = field.raw_column.text_counts
    inside_count = text_counts @ ((field.lookup >= low) & (field.lookup <= high))
    return bool(inside_count > 0.98 * (text_counts @ ~np.isnan(field.lookup)))


def _check_ordered_role(field: Field) -> None:
    if field.role not in _TIME_ROLES:
        raise UserError(
            f"dataset.time names {field.name!r}, whose values have no order ({field.reason}). "
            f"Name a date or a number, or list its values in order in dataset.levels.{field.name}."
        )


def _encode_resolutions(field: Field) -> dict[str, tuple[np.ndarray, list[str]]]:
    """Return, by unit of time, each text's code and each code's name. A date has three units."""
    values = np.nan_to_num(field.parsed_values)
    if field.role == "date":
        days = np.floor(values).astype(np.int64).astype("datetime64[D]")
        resolutions = {}
        for unit, numpy_unit in _DATE_UNITS.items():
            dates, codes = np.unique(days.astype(f"datetime64[{numpy_unit}]"), return_inverse=True)
            resolutions[unit] = codes, np.datetime_as_string(dates).tolist()
        return resolutions
    distinct_values, codes = np.unique(values, return_inverse=True)
    if field.role == "ordered":
        return {field.name: (codes, [field.levels[int(value)] for value in distinct_values])}
    return {field.name: (codes, [f"{value:.15g}" for value in distinct_values.tolist()])}


def _rank_integers(integers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct integers and each one's dense rank, by counting sort if they are few."""
    if integers.max(initial=0) > len(integers):
        return np.unique(integers, return_inverse=True)
    is_present = np.bincount(integers) > 0
    return np.flatnonzero(is_present), (np.cumsum(is_present) - 1)[integers]
