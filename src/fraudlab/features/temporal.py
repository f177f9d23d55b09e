"""Features from dates: their calendar components, and the intervals between them."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Column
from fraudlab.data.date_parts import DateParts, convert_time_unit
from fraudlab.data.normalization import normalize_text
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints import NameHints
from fraudlab.data.schema.ordinal_scales import MONTHS, WEEKDAYS
from fraudlab.data.sources import CLAIMS_TABLE
from fraudlab.data.table import Table
from fraudlab.features.transformer import Encoder, FittedTransformer, make_lookup_encoder

# With more dates than this, only consecutive ones give an interval.
_MAX_PAIRED_DATES = 8
# A date with a higher rank correlation to the timeline is equivalent to the claim's time.
_MAX_TIME_CORRELATION = 0.9


@dataclass(frozen=True)
class FittedTemporal(FittedTransformer):
    """One function of one or two dates.

    Attributes:
        column: The output.
        source_columns: One column per date or, with `date_parts`, the columns of their parts.
        date_parts: The dates, if they are stored in several columns each.
    """

    column: Column
    source_columns: tuple[str, ...]
    date_parts: tuple[DateParts, ...] = ()

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column,)

    @property
    def required_columns(self) -> Mapping[str, tuple[str, ...]]:
        return {CLAIMS_TABLE: self.source_columns}

    @abstractmethod
    def compute_values(self, *dates: np.ndarray) -> np.ndarray:
        """Compute the output from `dates` in days since 1970, with NaN where missing."""

    def make_encoder(self, table: Table) -> Encoder:
        fields = [table.get_field(name) for name in self.source_columns]
        if self.date_parts:
            readers = [parts.make_reader(table.get_field) for parts in self.date_parts]
        elif len(fields) > 1:
            readers = [field.get_values for field in fields]
        else:
            lookup = self.compute_values(fields[0].parsed_values)
            return make_lookup_encoder(lookup, fields[0].raw_column.codes)
        return lambda row_indices: [self.compute_values(*(read(row_indices) for read in readers))]


class FittedDate(FittedTemporal):
    """The date, in days since 1970."""

    is_calendar = True
    is_quantity = False

    def compute_values(self, *dates: np.ndarray) -> np.ndarray:
        return np.floor(dates[0])

    def format_number(self, value: float) -> str:
        return str(np.datetime64(round(value), "D"))


class FittedMonth(FittedTemporal):
    """The month, with 0 for January."""

    is_calendar = True

    def compute_values(self, *dates: np.ndarray) -> np.ndarray:
        return convert_time_unit(np.floor(dates[0]), "D", "M") % 12


class FittedWeekday(FittedTemporal):
    """The weekday, with 0 for Monday."""

    def compute_values(self, *dates: np.ndarray) -> np.ndarray:
        return (np.floor(dates[0]) + 3) % 7  # 1970-01-01 was a Thursday


class FittedHour(FittedTemporal):
    """The hour, from 0 to 23."""

    is_quantity = False

    def compute_values(self, *dates: np.ndarray) -> np.ndarray:
        # The epsilon keeps rounding error from moving a full hour into the previous one.
        return np.floor(dates[0] % 1 * 24 + 1e-6)


class FittedInterval(FittedTemporal):
    """The number of calendar days from the first date to the second."""

    def compute_values(self, *dates: np.ndarray) -> np.ndarray:
        start, end = dates
        return np.floor(end) - np.floor(start)


@dataclass(frozen=True)
class DateTransformer:
    """Derives each date's month, weekday, hour and value, and the intervals between dates.

    Attributes:
        source_columns: The names of fields with the role `date`.
    """

    source_columns: tuple[str, ...]

    def fit(self, table: Table, train_indices: np.ndarray) -> list[FittedTemporal]:
        transformers: list[FittedTemporal] = []
        medians = {}
        for name in self.source_columns:
            field = table.get_field(name)
            days = field.get_values(train_indices)
            days = days[~np.isnan(days)]
            medians[name] = np.median(days) if len(days) else np.inf
            # The month and weekday of a birth would only identify individuals.
            if not NameHints.from_name(name).is_birth_date:
                transformers += _make_components(name, has_time_of_day=bool((days % 1).any()))
            # Every future claim would be outside the training range of such a date.
            if not _follows_timeline(table, field, train_indices):
                transformers.append(FittedDate(Column(name, "number"), (name,)))
        names = sorted(medians, key=lambda name: (medians[name], normalize_text(name)))
        has_few_dates = len(names) <= _MAX_PAIRED_DATES
        pairs = itertools.combinations(names, 2) if has_few_dates else itertools.pairwise(names)
        for start, end in pairs:
            transformers.append(FittedInterval(_make_interval_column(start, end), (start, end)))
        return transformers


class TimelineTransformer:
    """Derives the claim's own date, and the dates of `dataset.dates` with their intervals.

    Only a model that tests whether these features help on later claims is given them.
    """

    def fit(self, table: Table, train_indices: np.ndarray) -> list[FittedTemporal]:
        time_fields = map(table.get_field, table.timeline.columns if table.timeline else ())
        transformers: list[FittedTemporal] = [
            FittedDate(Column(field.name, "number"), (field.name,))
            for field in time_fields
            if field.role == "date" and field.is_feature
        ]
        dates = table.date_parts or {}
        for name, parts in dates.items():
            column = Column(f"date of {name}", "number")
            transformers.append(FittedDate(column, parts.required_columns, (parts,)))
        for start, end in itertools.combinations(dates, 2):
            column = _make_interval_column(start, end)
            sources = dict.fromkeys(dates[start].required_columns + dates[end].required_columns)
            transformers.append(FittedInterval(column, tuple(sources), (dates[start], dates[end])))
        return transformers


def _make_components(name: str, *, has_time_of_day: bool) -> Iterator[FittedTemporal]:
    yield FittedMonth(Column(f"month of {name}", "ordered", MONTHS), (name,))
    yield FittedWeekday(Column(f"weekday of {name}", "ordered", WEEKDAYS), (name,))
    if has_time_of_day:
        yield FittedHour(Column(f"hour of {name}", "number"), (name,))


def _make_interval_column(start: str, end: str) -> Column:
    return Column(f"days from {start} to {end}", "number")


def _follows_timeline(table: Table, field: Field, train_indices: np.ndarray) -> bool:
    """Return whether the date is the claim's time, or tracks it as a report tracks its loss."""
    if table.timeline is None:
        return False
    if field.name in table.timeline.columns:
        return True
    time = table.timeline.time[train_indices]
    return compute_rank_correlation(time, field.get_values(train_indices)) > _MAX_TIME_CORRELATION


def compute_rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Correlate ranks, which a mistyped year cannot dominate, on the rows that have both values.

    Returns 0 if either array is constant on those rows.
    """
    pairs = np.stack([first, second])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    if not pairs.size or not np.ptp(pairs, axis=1).all():
        return 0.0
    ranks = [np.searchsorted(np.sort(values), values) for values in pairs]
    return float(np.corrcoef(ranks).flat[1])
