"""New claims, read for a fitted preprocessor."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from fraudlab.data.claims import Claims
from fraudlab.data.io.options import ReadOptions
from fraudlab.data.io.raw_table import RawColumn, RawTable
from fraudlab.data.normalization import clean_text, normalize_text
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.sources import (
    CLAIMS_TABLE,
    DEFAULT_FRAME_NAME,
    DataFrameSource,
    DataSource,
    FileSource,
)
from fraudlab.data.table import Table
from fraudlab.data.target import NO_LABEL
from fraudlab.features.invalid_values import InvalidValues, find_invalid_values
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.formatting import format_count, format_list
from fraudlab.scoring.input_parsing import list_input_columns, parse_input_table

if TYPE_CHECKING:
    import pandas as pd

RowSelection = np.ndarray | slice
_ALL_ROWS = slice(None)
_PANDAS_MISSING_LEVELS = ("None", "NA")
_DECIMAL_MARK_NAMES = {",": "comma", ".": "point"}


@dataclass(frozen=True, eq=False)
class ScoringInput:
    """Every data row of a source, in its order. Features are computed only on request.

    Attributes:
        preprocessor: The fitted rules that the source was read for.
        raw_table: All columns, unparsed and under the source's own names.
        table: The preprocessor's inputs, parsed and under their names in training.
    """

    preprocessor: Preprocessor
    raw_table: RawTable
    table: Table

    @classmethod
    def from_source(
        cls,
        preprocessor: Preprocessor,
        source: "str | PathLike[str] | pd.DataFrame",
        *,
        sheet: str | int | None = None,
        header: int | bool | None = None,
        separator: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        allow_missing_columns: bool = False,
    ) -> Self:
        """Read a file or a DataFrame. The options are those of `fraudlab.data.dataset.File`.

        With `allow_missing_columns`, a column that the source lacks is read as blank.
        """
        column_names = tuple(list_input_columns(preprocessor))
        read_options = ReadOptions(sheet, header, separator, encoding, column_names)
        declared_options = ParseOptions.from_settings(decimal, day_first)
        data_source: DataSource
        if isinstance(source, str | PathLike):
            data_source = FileSource(Path(source).expanduser(), read_options)
        else:
            data_source = DataFrameSource(source)
        raw_table = data_source.read_tables()[CLAIMS_TABLE]
        if allow_missing_columns:
            raw_table = _add_blank_columns(raw_table, column_names)
        table = parse_input_table(preprocessor, raw_table, declared_options)
        return cls(preprocessor, raw_table, table)

    def __len__(self) -> int:
        return len(self.table)

    def claims(self, rows: RowSelection = _ALL_ROWS) -> Claims:
        """Compute the features of `rows`, which are indices or a slice."""
        return self.preprocessor.transform(self.table, self.table.source_indices[rows])

    @property
    def id_column(self) -> str | None:
        """The source's own name for the training table's id column, if it has that column."""
        training_name = self.preprocessor.id_column
        return training_name and self.raw_table.find_column(training_name)

    def get_ids(self, rows: RowSelection = _ALL_ROWS) -> list[str] | None:
        """Return the ids as they were written, including leading zeros."""
        if self.id_column is None:
            return None
        texts = self.raw_table.columns[self.id_column].get_texts(rows)
        return [text.strip() for text in texts.to_pylist()]

    @cached_property
    def labels(self) -> np.ndarray | None:
        """1 for fraud, 0 for legitimate and `NO_LABEL` otherwise. None if no row has a label."""
        target = self.preprocessor.target
        if target is None or (name := self.raw_table.find_column(target.name)) is None:
            return None
        labels = np.maximum(target.encode_labels(self.raw_table.columns[name]), NO_LABEL)
        return labels if (labels != NO_LABEL).any() else None

    @cached_property
    def invalid_values(self) -> tuple[InvalidValues, ...]:
        return find_invalid_values(self.preprocessor, self.table)

    def format_row_notes(self, rows: RowSelection = _ALL_ROWS) -> list[str]:
        """Return a note per row that lists its invalid values, or "" if it has none."""
        row_indices = self.table.source_indices[rows]
        notes = [""] * len(row_indices)
        for invalid in self.invalid_values:
            positions = np.flatnonzero(invalid.find_rows(row_indices))
            texts = invalid.field.raw_column.get_texts(row_indices[positions]).to_pylist()
            notes_by_text = {
                text: f"{invalid.field.name}: {format_list([clean_text(text)])} {invalid.problem}"
                for text in set(texts)
            }
            for position, text in zip(positions.tolist(), texts, strict=True):
                append_note(notes, position, notes_by_text[text])
        return notes

    @property
    def notes(self) -> tuple[str, ...]:
        """Messages about the source as a whole."""
        return (
            *self.raw_table.notes,
            *self._describe_invalid_values(),
            *self._describe_format_changes(),
            *self._describe_lost_levels(),
        )

    def _describe_invalid_values(self) -> Iterator[str]:
        for invalid in self.invalid_values:
            raw_column = invalid.field.raw_column
            row_count = int(raw_column.text_counts @ invalid.is_invalid_text)
            examples = format_list(raw_column.list_examples(invalid.is_invalid_text))
            yield (
                f"In {format_count(row_count, 'row')}, {invalid.field.name!r} holds a value that "
                f"{invalid.problem}: {examples}."
            )

    def _describe_format_changes(self) -> Iterator[str]:
        changed_marks = {}
        for source in self.preprocessor.sources:
            field = self.table.get_field(source.name)
            training_options, options = source.parse_options, field.parse_options
            if {training_options.day_first, options.day_first} == {True, False}:
                first_part = "day" if options.day_first else "month"
                yield f"Unlike in training, {field.name!r} has the {first_part} first."
            if {training_options.decimal, options.decimal} == {".", ","}:
                changed_marks[field.name] = options.decimal
            if len(self) > 1 and field.lookup is not None and np.isnan(field.lookup).all():
                yield f"{field.name!r} is missing in every row."
        for mark, mark_name in _DECIMAL_MARK_NAMES.items():
            if names := [name for name in changed_marks if changed_marks[name] == mark]:
                yield (
                    f"Unlike in training, the decimal mark is a {mark_name} in "
                    f"{format_list(names)}."
                )

    def _describe_lost_levels(self) -> Iterator[str]:
        """Report training levels that `pandas.read_csv` has probably turned into NaN."""
        if self.raw_table.name != DEFAULT_FRAME_NAME:
            return
        for feature in self.preprocessor.features:
            field = self.table.get_field(feature.source_columns[0])
            for level in _PANDAS_MISSING_LEVELS:
                is_training_level = feature.is_source_value and level in feature.column.levels
                is_lost = is_training_level and normalize_text(level) not in field.level_keys
                if is_lost and field.raw_column.is_missing.any():
                    yield (
                        f"{field.name!r} has missing values but no {level!r}, a level in training "
                        "that pandas reads as missing. Read with keep_default_na=False, or pass "
                        "the path."
                    )


def append_note(notes: list[str], position: int, note: str) -> None:
    notes[position] = f"{notes[position]}; {note}" if notes[position] else note


def _add_blank_columns(raw_table: RawTable, names: Collection[str]) -> RawTable:
    blank_column = RawColumn(pa.array([""]), np.zeros(len(raw_table), np.uint8))
    missing_columns = {name: blank_column for name in names if raw_table.find_column(name) is None}
    return replace(raw_table, columns={**raw_table.columns, **missing_columns})
