"""Checks that reject delimited text whose records do not line up with its header."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from fraudlab.data.io.converters import convert_text_array
from fraudlab.data.io.csv_records import Dialect, RecordGroup
from fraudlab.data.io.lines import count_lines, find_pattern_line, find_record_line
from fraudlab.data.io.merged_rows import find_merged_rows
from fraudlab.data.io.raw_table import RawColumn
from fraudlab.errors import UserError


def check_row_names(
    header: Sequence[str], sample_rows: Sequence[Sequence[str]], source_name: str
) -> None:
    """Reject a text in which every row has one more value than the header has names."""
    # The last row of the sample may be truncated.
    rows = [row for row in sample_rows[:-1] if len(row) > 1]
    is_shifted = len(rows) > 1 and all(len(row) == len(header) + 1 for row in rows)
    if is_shifted and any(row[-1].strip() for row in rows):
        raise UserError(
            f"The header of {source_name} has {len(header)} names, but its rows have "
            f"{len(header) + 1} cells. If the first cell is a row name, as R's write.table writes "
            "it, export with row.names=FALSE or add a name at the start of the header. Otherwise "
            "add the missing name, or quote the values that contain the separator."
        )


def check_quotes(
    data: bytes, source_name: str, columns: Sequence[RawColumn], dialect: Dialect
) -> None:
    """Reject an unclosed quote, which makes the following rows part of one cell."""
    if b'"' not in data or not len(columns[0]):
        return
    # Arrow ends an unclosed field at the end of the text, without an error.
    last_row = [column.get_texts(slice(-1, None))[0].as_py() for column in columns]
    last_cell = next(filter(None, reversed(last_row)), "")
    unclosed_field = _format_unclosed_field(last_cell, dialect)
    if last_cell.strip() and data.endswith(unclosed_field):
        offset = len(data) - len(unclosed_field)
        if data[offset - 1 : offset] in (b"\n", b"\r", dialect.separator.encode()):
            raise UserError(
                f'A quote (") that opens on line {count_lines(data[:offset]) + 1:,} of '
                f"{source_name} is never closed. Close it, or remove it."
            )
    if (merged_cell := find_merged_rows(columns, dialect.separator)) is not None:
        first_line = merged_cell.splitlines()[0]
        field_start = _format_unclosed_field(first_line.partition('"')[0], dialect)
        line_number = find_pattern_line(data, re.escape(field_start) + rb'["\\\r\n]')
        raise UserError(
            f'A quote (") that opens on line {line_number:,} of {source_name}, before '
            f"{first_line[:30]!r}, is never closed in its row, so the next rows would become part "
            "of one cell. Close it, or remove it. If the cell does contain rows of the table, "
            "export to Excel or Parquet."
        )


def check_extra_fields(
    data: bytes,
    source_name: str,
    groups: Sequence[RecordGroup],
    column_count: int,
    dialect: Dialect,
) -> None:
    """Reject the first record that has a value past the last column of the header."""
    first_invalid_records = []
    for group in groups:
        is_invalid = _has_extra_values(group, column_count)
        if is_invalid.any():
            position = int(is_invalid.argmax())
            first_invalid_records.append((group.indices[position], position, group))
    if not first_invalid_records:
        return
    record_index, position, group = min(first_invalid_records, key=lambda record: record[0])
    if group.texts:
        location = f"Line {find_record_line(data, group.texts[position]):,}"
    else:
        location = f"Data row {record_index + 1:,}"
    raise UserError(
        f"{location} of {source_name} has {group.field_count} cells, but the header has "
        f"{column_count}. Quote the values that contain {dialect.separator!r}, look for an "
        'unmatched quote ("), or check dataset.separator and dataset.header.'
    )


def _has_extra_values(group: RecordGroup, column_count: int) -> np.ndarray:
    """Return a mask of the group's records that are not blank past `column_count` fields."""
    if group.table is None:
        return np.ones(len(group.indices), bool)
    has_value = np.zeros(len(group.indices), bool)
    for column in map(convert_text_array, group.table.columns[column_count:]):
        lengths = pc.binary_length(pc.utf8_trim_whitespace(column.texts)).to_numpy()
        has_value |= (lengths > 0)[column.codes]
    return has_value


def _format_unclosed_field(text: str, dialect: Dialect) -> bytes:
    """Return an opening quote and `text`, escaped as in the file."""
    if dialect.has_backslash_escapes:
        return b'"' + text.replace("\\", "\\\\").replace('"', '\\"').encode()
    return b'"' + text.replace('"', '""').encode()
