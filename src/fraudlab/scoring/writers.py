"""Writing the output table to a file, atomically."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import pyarrow as pa

from fraudlab.data.io.escaping import escape_formulas, escape_row_formulas
from fraudlab.errors import UserError
from fraudlab.persistence.output_file import OutputFile

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_MAX_WORKBOOK_ROW_COUNT = 1_048_575  # Excel's limit, less the header


@dataclass(frozen=True)
class OutputWriter:
    """Writes in the format that the file's suffix names, which is checked before any scoring.

    Attributes:
        file: The destination.
    """

    file: OutputFile

    def __post_init__(self) -> None:
        if self._file_suffix not in _SUFFIXES:
            raise UserError(f"-o {self.file.path} must end in one of {', '.join(_SUFFIXES)}.")

    def check_row_count(self, row_count: int) -> None:
        if self._file_suffix == ".xlsx" and row_count > _MAX_WORKBOOK_ROW_COUNT:
            raise UserError(
                f"A workbook holds {_MAX_WORKBOOK_ROW_COUNT:,} claims, not {row_count:,}. Add "
                "--top, or write a .csv or .parquet file."
            )

    def write_blocks(
        self, blocks: Iterator[pa.Table], summary_rows: Sequence[Sequence[str]] = ()
    ) -> None:
        """Write `blocks`, of which there is at least one. Only a workbook holds `summary_rows`."""
        with self.file.open_atomically() as stream:
            if self._file_suffix == ".xlsx":
                from fraudlab.scoring.excel import write_workbook

                write_workbook(blocks, stream, summary_rows)
            elif self._file_suffix == ".parquet":
                _write_parquet(blocks, stream)
            else:
                _write_delimited(blocks, stream, "\t" if self._file_suffix == ".tsv" else ",")

    @property
    def _file_suffix(self) -> str:
        return self.file.path.suffix.lower()


def _write_delimited(blocks: Iterator[pa.Table], stream: BinaryIO, separator: str) -> None:
    from pyarrow import csv

    for index, block in enumerate(blocks):
        columns = [_escape_text_column(column.combine_chunks()) for column in block.columns]
        escaped_block = pa.Table.from_arrays(columns, escape_row_formulas(block.column_names))
        options = csv.WriteOptions(include_header=index == 0, delimiter=separator)
        csv.write_csv(escaped_block, stream, options)


def _escape_text_column(column: pa.Array) -> pa.Array:
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return escape_formulas(column) if is_text else column


def _write_parquet(blocks: Iterator[pa.Table], stream: BinaryIO) -> None:
    from pyarrow.parquet import ParquetWriter

    first_block = next(blocks)
    with ParquetWriter(stream, first_block.schema) as writer:
        for block in chain([first_block], blocks):
            writer.write_table(block)
