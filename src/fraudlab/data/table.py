"""The labelled rows of a data source, with the role of every column resolved."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fraudlab.data.column_transformer import ColumnTransformer
from fraudlab.data.date_parts import DateParts
from fraudlab.data.parsing.options import DEFAULT_PARSE_OPTIONS, ParseOptions
from fraudlab.data.schema.fields import Field
from fraudlab.data.target import Target
from fraudlab.data.timeline import Periods, Timeline, infer_timeline
from fraudlab.hashing import compute_hash


@dataclass(frozen=True)
class ColumnSummary:
    """One row of the overview that `inspect` and `run` print.

    Attributes:
        name: The column's name.
        role: A field's role, or "target", "dropped" or "custom".
        reason: Why the column has that role.
        distinct_count: The number of distinct values, missing ones aside.
        missing_count: The number of rows with a missing value.
    """

    name: str
    role: str
    reason: str
    distinct_count: int
    missing_count: int


@dataclass(frozen=True, eq=False)
class Table:
    """Parsed columns, labels and times. Every array has the shape (row_count,).

    Attributes:
        name: The table's name in outputs.
        fields: Every column but the target, in the source's order.
        source_indices: Each row's index, from 0, among the source's data rows.
        labels: int8, with 1 for fraud.
        target: The column that `labels` come from.
        id_column: The column that identifies a claim.
        timeline: The order given by `dataset.time`.
        groups: Codes that are equal for rows that a random split must keep together.
        notes: Messages about how the source was read.
        is_synthetic: Whether the claims were generated.
        protected_columns: The columns for which fairness is reported.
        assessor_columns: The columns of human ratings, which are not features.
        date_parts: The dates of `dataset.dates`, by name.
        keep_columns: The columns that `dataset.keep` lists.
        unlabelled_row_count: The number of source rows that were excluded for a missing label.
        previously_cleared: A mask of the claims that `previous_model` clears.
        declared_options: `dataset.decimal` and `dataset.day_first`.
        transformers: The unfitted custom transformers, by column.
        label_times: datetime64[s]: when each label became known. No built-in source sets it, and
            only `fingerprint` reads it.
        related_tables: The source's other tables, by name. The built-in sources have none, and
            no built-in transformer reads them.
    """

    name: str
    fields: tuple[Field, ...]
    source_indices: np.ndarray
    labels: np.ndarray | None = None
    target: Target | None = None
    id_column: str | None = None
    timeline: Timeline | None = None
    groups: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    is_synthetic: bool = False
    protected_columns: tuple[str, ...] = ()
    assessor_columns: tuple[str, ...] = ()
    date_parts: Mapping[str, DateParts] | None = None
    keep_columns: tuple[str, ...] = ()
    unlabelled_row_count: int = 0
    previously_cleared: np.ndarray | None = None
    declared_options: ParseOptions = DEFAULT_PARSE_OPTIONS
    transformers: Mapping[str, ColumnTransformer] = dataclasses.field(default_factory=dict)
    label_times: np.ndarray | None = None
    related_tables: Mapping[str, "Table"] = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.source_indices)

    @property
    def time(self) -> np.ndarray | None:
        """Chronological ranks, with NaN where the time is missing. See `Timeline.time`."""
        return None if self.timeline is None else self.timeline.time

    @property
    def event_times(self) -> np.ndarray | None:
        """Calendar times, which can measure a window. See `Timeline.event_times`."""
        return None if self.timeline is None else self.timeline.event_times

    @property
    def periods(self) -> tuple[Periods, ...]:
        """The partitions of time from coarse to fine, such as years and then months."""
        return () if self.timeline is None else self.timeline.periods

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that can change a fit, and not of the path, format or column order."""
        features = {field.name: _hash_feature(field) for field in self.fields if field.is_feature}
        protected = {name: _hash_values(self.get_field(name)) for name in self.protected_columns}
        # The hash of a transformer covers its parameters and the source code of its class.
        custom = {
            name: (transformer, _hash_texts(self.get_field(name)))
            for name, transformer in self.transformers.items()
        }
        related = {
            name: {field.name: _hash_values(field) for field in table.fields}
            for name, table in self.related_tables.items()
        }
        rows = (self.source_indices, self.labels, self.label_times, self.groups)
        settings = (self.target, self.id_column, self.date_parts, sorted(self.keep_columns))
        time = (self.timeline is None, _hash_timeline(infer_timeline(self)))
        return compute_hash(
            features, protected, custom, related, rows, settings, time, self.is_synthetic
        )

    def get_field(self, name: str) -> Field:
        return self._fields_by_name[name]

    def get_texts(self, name: str, row_indices: np.ndarray | slice = slice(None)) -> list[str]:
        """Return a column's cells as they were written, including leading zeros."""
        return self.get_field(name).raw_column.get_texts(row_indices).to_pylist()

    def summarize_columns(self) -> list[ColumnSummary]:
        """Return a summary of each column, starting with the target."""
        summaries = [self._summarize_field(field) for field in self.fields]
        if self.target is None or self.labels is None:
            return summaries
        reason = f"{self.target.positive[0]!r} is fraud, in {self.labels.mean():.1%} of claims"
        return [ColumnSummary(self.target.name, "target", reason, 2, 0), *summaries]

    @cached_property
    def _fields_by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    def _summarize_field(self, field: Field) -> ColumnSummary:
        if field.lookup is None:
            is_missing = field.raw_column.is_missing
            distinct_count = field.raw_column.count_distinct()
        else:
            is_missing = np.isnan(field.lookup)
            distinct_count = len(np.unique(field.lookup[~is_missing]))
        missing_count = int(field.raw_column.text_counts @ is_missing)
        if field.name in self.transformers:
            reason = f"transformed by {type(self.transformers[field.name]).__name__}"
            return ColumnSummary(field.name, "custom", reason, distinct_count, missing_count)
        role = "dropped" if field.is_dropped else field.role
        return ColumnSummary(field.name, role, field.reason, distinct_count, missing_count)


def _hash_feature(field: Field) -> str:
    options = field.parse_options
    return compute_hash(
        (field.role, field.has_declared_levels, field.suspicious_values, _hash_values(field)),
        # The saved model reads new claims with these options.
        (options.missing, options.decimal == ",", options.day_first),
        field.units and field.units.list_names(),
    )


def _hash_values(field: Field) -> str:
    if field.lookup is None:
        return _hash_texts(field)
    return compute_hash(field.levels, field.compute_ranks())


def _hash_texts(field: Field) -> str:
    column = field.raw_column
    missing_tokens = (field.parse_options.missing, column.not_missing)
    return compute_hash(column.texts.to_pylist(), column.codes, missing_tokens)


def _hash_timeline(timeline: Timeline | None) -> str | None:
    if timeline is None:
        return None
    values = [_hash_values(field) for field in timeline.fields] or timeline.time
    return compute_hash(timeline.columns, values)
