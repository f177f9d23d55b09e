"""Reading the sheet of claims from an .xlsx, .xlsb, .xls or .ods workbook."""

import io
import itertools
import zipfile
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

from fraudlab.data.io.assembly import assemble_table
from fraudlab.data.io.converters import convert_rows, format_cell
from fraudlab.data.io.header import HEAD_ROW_COUNT, find_header
from fraudlab.data.io.limits import check_limits
from fraudlab.data.io.options import ReadOptions
from fraudlab.data.io.raw_table import RawTable
from fraudlab.data.io.sheet_extent import WorkbookArchive
from fraudlab.data.normalization import normalize_text
from fraudlab.errors import UserError
from fraudlab.formatting import format_list

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

ZIP_MAGIC = b"PK\x03\x04"  # .xlsx, .xlsb and .ods
XLS_MAGIC = b"\xd0\xcf\x11\xe0"


def read_workbook(data: bytes, source_name: str, options: ReadOptions) -> RawTable:
    sheet = _choose_sheet(_load_sheets(data, source_name, options), source_name, options)
    check_limits(source_name, row_count=sheet.height - 1, column_count=sheet.width)
    header, data_start = find_header(_read_head_rows(sheet), source_name, options)
    rows = itertools.islice(sheet.iter_rows(), data_start, None)
    return assemble_table(source_name, header, convert_rows(rows, len(header)), has_date_cells=True)


def _load_sheets(data: bytes, source_name: str, options: ReadOptions) -> list["CalamineSheet"]:
    """Load the candidate sheets that are not empty, each after checking its size."""
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = []
    try:
        archive = WorkbookArchive(data, source_name) if data.startswith(ZIP_MAGIC) else None
        if archive is not None:
            archive.check_workbook()
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in _list_candidate_titles(workbook, source_name, options):
            if archive is not None:
                archive.check_sheet(title)
            sheets.append(workbook.get_sheet_by_name(title, load_merged_cells=False))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, ParseError) as error:
        raise UserError(
            f"{source_name} cannot be read as a workbook ({error}). If it is a zip archive, "
            "extract it; if it has a password, save it without one."
        ) from None
    return [sheet for sheet in sheets if sheet.height]


def _list_candidate_titles(
    workbook: "CalamineWorkbook", source_name: str, options: ReadOptions
) -> list[str]:
    """List the sheet that `options` names, or else every visible worksheet."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if options.sheet is None:
        return [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    titles = workbook.sheet_names
    titles_by_key = {str(number): title for number, title in enumerate(titles, start=1)}
    titles_by_key |= {normalize_text(title): title for title in titles}
    title = titles_by_key.get(normalize_text(str(options.sheet)))
    if title is None:
        raise UserError(
            f"dataset.sheet={options.sheet}, but {source_name} has {format_list(titles, 20)}."
        )
    return [title]


def _choose_sheet(
    sheets: Sequence["CalamineSheet"], source_name: str, options: ReadOptions
) -> "CalamineSheet":
    if not sheets:
        raise UserError(f"{source_name} is empty.")
    if len(sheets) == 1:
        return sheets[0]
    matching_sheets = [
        sheet for sheet in sheets if any(map(options.has_expected_column, _read_head_rows(sheet)))
    ]
    candidates = matching_sheets or sheets
    # A summary or a data dictionary may contain the same names, but is far smaller.
    max_cell_count = max(sheet.height * sheet.width for sheet in candidates)
    max_width = max(sheet.width for sheet in candidates)
    candidates = [
        sheet
        for sheet in candidates
        if sheet.width > max_width / 2 or sheet.height * sheet.width > max_cell_count / 4
    ]
    if len(candidates) > 1:
        raise UserError(
            f"{source_name} has several sheets that could contain the claims: "
            f"{format_list(sheet.name for sheet in candidates)}. Name one in dataset.sheet."
        )
    return candidates[0]


def _read_head_rows(sheet: "CalamineSheet") -> list[list[str]]:
    rows = itertools.islice(sheet.iter_rows(), HEAD_ROW_COUNT)
    return [[format_cell(value) for value in row] for row in rows]
