"""The output table as an Excel workbook. Cell types are explicit, so no text becomes a formula."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from tempfile import TemporaryDirectory
from typing import BinaryIO

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

# Text that converts to a number without loss: no leading zero, few digits, an unambiguous mark.
_PLAIN_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,10})(\.[0-9]{1,2})?")
_NUMBER_FORMATS = {"probability": "0.0%", "expected_saving": "#,##0"}
_DECISION_COLORS = {"clear": "#DDEFE0", "review": "#FFF3D1", "investigate": "#F8D7D4"}
# Column widths, in characters.
_MIN_NUMBER_WIDTH = 9
_MAX_TEXT_WIDTH = 60
_SUMMARY_WIDTH = 14
_WIDTH_SAMPLE_SIZE = 1000


def write_workbook(
    blocks: Iterator[pa.Table], stream: BinaryIO, summary_rows: Sequence[Sequence[str]]
) -> None:
    """Write `blocks` to the sheet Claims, and `summary_rows` to the sheet Summary."""
    with TemporaryDirectory() as directory:
        options = {"constant_memory": True, "tmpdir": directory, "nan_inf_to_errors": True}
        workbook = Workbook(stream, options)
        _write_claims(workbook, blocks)
        sheet = workbook.add_worksheet("Summary")
        sheet.set_column(0, 3, _SUMMARY_WIDTH)
        for row, texts in enumerate(summary_rows):
            for column, text in enumerate(texts):
                _write_text(sheet, row, column, text)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the underlying OSError


def _write_claims(workbook: Workbook, blocks: Iterator[pa.Table]) -> None:
    sheet = workbook.add_worksheet("Claims")
    first_block = next(blocks)
    _write_header(workbook, sheet, first_block)
    decision_formats = {
        decision: workbook.add_format({"bg_color": color})
        for decision, color in _DECISION_COLORS.items()
    }
    decision_column = first_block.column_names.index("decision")
    first_copied_column = first_block.column_names.index("notes") + 1
    row = 0
    for block in chain([first_block], blocks):
        for values in zip(*(column.to_pylist() for column in block.columns), strict=True):
            row += 1
            for column, value in enumerate(values):
                if value is None or value == "":
                    continue
                if isinstance(value, bool):
                    sheet.write_boolean(row, column, value)
                elif not isinstance(value, str):
                    sheet.write_number(row, column, value)
                elif column >= first_copied_column and _PLAIN_NUMBER.fullmatch(value):
                    sheet.write_number(row, column, float(value))
                elif column == decision_column:
                    _write_text(sheet, row, column, value, decision_formats[value])
                else:
                    _write_text(sheet, row, column, value)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, row, first_block.num_columns - 1)


def _write_header(workbook: Workbook, sheet: Worksheet, block: pa.Table) -> None:
    """Write the column names, and set each column's width and number format."""
    header_format = workbook.add_format({"bold": True, "bottom": 1})
    for column, name in enumerate(block.column_names):
        header_width = len(name) + 4  # with space for the filter button
        if pa.types.is_floating(block[column].type):
            number_format = workbook.add_format({"num_format": _NUMBER_FORMATS.get(name, "0.000")})
            sheet.set_column(column, column, max(header_width, _MIN_NUMBER_WIDTH), number_format)
        else:
            sample = block[column][:_WIDTH_SAMPLE_SIZE].to_pylist()
            text_width = max(len(str(value)) for value in sample) + 2
            sheet.set_column(column, column, min(max(header_width, text_width), _MAX_TEXT_WIDTH))
        _write_text(sheet, 0, column, name, header_format)


def _write_text(
    sheet: Worksheet, row: int, column: int, text: str, cell_format: Format | None = None
) -> None:
    # XlsxWriter would write text that starts with <r> into the file as markup.
    sheet.write_string(row, column, f" {text}" if text.startswith("<r>") else text, cell_format)
