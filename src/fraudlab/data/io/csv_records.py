"""Parsing UTF-8 delimited text with Arrow, including records whose field counts differ."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fraudlab.data.io.limits import MAX_COLUMNS

_BLOCK_BYTES = 1 << 21
_MAX_BLOCK_BYTES = 2**31 - 1  # Arrow's block size is a 32-bit integer


@dataclass(frozen=True)
class RecordGroup:
    """The records of a text that have the same number of fields.

    Attributes:
        field_count: The number of fields in each record.
        indices: Shape (record_count,), each record's index among all records of the text.
        table: The parsed fields, or None if `field_count` exceeds the column limit.
        texts: The unparsed records; empty for the group with the expected field count.
    """

    field_count: int
    indices: np.ndarray
    table: pa.Table | None
    texts: Sequence[str] = ()


@dataclass(frozen=True)
class Dialect:
    """The syntax of a delimited text.

    Attributes:
        separator: The character between fields.
        has_backslash_escapes: Whether a backslash escapes a quote, a separator or a line break.
    """

    separator: str
    has_backslash_escapes: bool = False

    def parse_records(
        self,
        data: bytes,
        column_types: Sequence[pa.DataType],
        *,
        offset: int = 0,
        keep_empty_lines: bool = False,
    ) -> list[RecordGroup]:
        """Parse `data[offset:]`. The first group has one field for each of `column_types`."""
        try:
            table = self._read_table(data, offset, column_types, keep_empty_lines)
            return [RecordGroup(len(column_types), np.arange(len(table)), table)]
        except pa.ArrowInvalid as error:
            if "columns, got" not in str(error):
                raise

        # Keyed by record index, because a retry with a larger block reports records again.
        ragged_texts: dict[int, dict[int, str]] = defaultdict(dict)

        def collect_record(record: pyarrow.csv.InvalidRow) -> str:
            ragged_texts[record.actual_columns][record.number - 1] = record.text
            return "skip"

        table = self._read_table(data, offset, column_types, keep_empty_lines, collect_record)
        groups = [self._parse_group(count, texts) for count, texts in ragged_texts.items()]
        is_regular = np.ones(len(table) + sum(len(group.indices) for group in groups), bool)
        for group in groups:
            is_regular[group.indices] = False
        return [RecordGroup(len(column_types), np.flatnonzero(is_regular), table), *groups]

    def parse_rows(self, data: bytes) -> list[list[str]]:
        """Parse a short text into rows, empty lines included.

        A row past the column limit is returned as MAX_COLUMNS + 1 placeholder fields.
        """
        rows: dict[int, list[str]] = {}
        for group in self.parse_records(data, [pa.large_string()], keep_empty_lines=True):
            if group.table is None:
                values = [["?"] * (MAX_COLUMNS + 1)] * len(group.indices)
            else:
                columns = [column.to_pylist() for column in group.table.columns]
                values = list(map(list, zip(*columns, strict=True)))
            rows.update(zip(group.indices.tolist(), values, strict=True))
        return [rows[index] for index in range(len(rows))]

    def _parse_group(self, field_count: int, texts: Mapping[int, str]) -> RecordGroup:
        table = None
        if field_count <= MAX_COLUMNS:
            data = "\n".join(texts.values()).encode()
            column_types = [pa.large_string()] * field_count
            table = self._read_table(data, 0, column_types, keep_empty_lines=False)
        return RecordGroup(field_count, np.fromiter(texts, np.intp), table, list(texts.values()))

    def _read_table(
        self,
        data: bytes,
        offset: int,
        column_types: Sequence[pa.DataType],
        keep_empty_lines: bool,
        on_ragged_record: Callable[[pyarrow.csv.InvalidRow], str] | None = None,
    ) -> pa.Table:
        types = {str(index): column_type for index, column_type in enumerate(column_types)}
        if offset >= len(data):  # Arrow rejects an empty input
            return pa.Table.from_batches([], pa.schema(types))
        parse_options = pyarrow.csv.ParseOptions(
            delimiter=self.separator,
            escape_char="\\" if self.has_backslash_escapes else False,
            newlines_in_values=self.has_backslash_escapes or b'"' in data,
            ignore_empty_lines=not keep_empty_lines,
            invalid_row_handler=on_ragged_record,
        )
        block_size = _BLOCK_BYTES * (1 + len(types) // 100)
        while True:
            # Arrow numbers ragged records only in its single-threaded reader.
            use_threads = on_ragged_record is None and len(data) > block_size
            try:
                return pyarrow.csv.read_csv(
                    pa.BufferReader(pa.py_buffer(data)[offset:]),
                    pyarrow.csv.ReadOptions(
                        column_names=list(types), block_size=block_size, use_threads=use_threads
                    ),
                    parse_options,
                    pyarrow.csv.ConvertOptions(column_types=types),
                )
            except pa.ArrowInvalid as error:
                # A record must fit in a block.
                if "straddl" not in str(error) or block_size == _MAX_BLOCK_BYTES:
                    raise
                block_size = min(8 * block_size, _MAX_BLOCK_BYTES)
