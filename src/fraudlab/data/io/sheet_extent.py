"""Measuring the worksheets of a zipped workbook before they are loaded.

calamine allocates 32 bytes for each cell of the rectangle that encloses a sheet's values, so one
distant value costs gigabytes. The sheet's declared dimension is no substitute for a scan: it is
optional, and it includes cells that have only a format, which calamine ignores.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import IO
from xml.etree import ElementTree

from fraudlab.data.io.limits import check_limits
from fraudlab.errors import UserError

# A rectangle may have this many cells, or one for each byte of its XML if that is more.
_MAX_SPARSE_CELLS = 4_000_000
_CHUNK_BYTES = 1 << 20
_MAX_ROW_BYTES = 1 << 27
_CELL_REFERENCE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_ODS_ROW_REPEAT = re.compile(rb"""number-rows-repeated=["'](\d+)""")
_ODS_COLUMN_REPEAT = re.compile(rb"""number-columns-repeated=["'](\d+)""")
_ODS_SHEET = re.compile(rb"""<table:table\s[^>]*?table:name=["']([^"']*)""")

Position = tuple[int, int]  # the 1-based row and column of the last value in a row


class WorkbookArchive:
    """The zip container of an .xlsx, .xlsb or .ods file.

    Args:
        data: The content of the file.
        source_name: The file's name in messages.
    """

    def __init__(self, data: bytes, source_name: str) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._source_name = source_name

    def check_workbook(self) -> None:
        """Check what calamine loads on opening, which for .ods is every sheet."""
        byte_count = sum(member.file_size for member in self._archive.infolist())
        check_limits(self._source_name, byte_count=byte_count)
        if "content.xml" not in self._archive.namelist():
            return
        extent = _Extent(self._source_name, "")
        row = 0
        with self._archive.open("content.xml") as file:
            for xml in self._split_rows(file, b"</table:table-row>"):
                if sheets := [*_ODS_SHEET.finditer(xml)]:
                    extent.check_density()
                    extent = _Extent(self._source_name, sheets[-1][1].decode(errors="replace"))
                    row = 0
                    xml = xml[sheets[-1].end() :]
                row_repeats = _ODS_ROW_REPEAT.findall(xml)
                row += xml.count(b"<table:table-row") + sum(int(n) - 1 for n in row_repeats)
                if (last_value := xml.rfind(b"office:value-type")) >= 0:
                    cells = xml[: xml.find(b">", last_value)]
                    column = len(re.findall(rb"<table:(?:covered-)?table-cell", cells))
                    column += sum(int(n) - 1 for n in _ODS_COLUMN_REPEAT.findall(cells))
                    if row_repeats:
                        extent.add_row(row - int(row_repeats[-1]) + 1, column, 0)
                    extent.add_row(row, column, len(xml))
        extent.check_density()

    def check_sheet(self, title: str) -> None:
        """Check one sheet of an .xlsx file."""
        if (member := self._find_member(title)) is None:
            return
        extent = _Extent(self._source_name, title)
        row = 0
        with self._archive.open(member) as file:
            for xml in self._split_rows(file, b"row>"):
                # Cells are in column order, so the last value bounds its row.
                last_value = xml.rfind(b"v>")
                last_value = max(last_value, xml.rfind(b"is>", last_value + 1))
                end = last_value if last_value >= 0 else len(xml)
                reference = _CELL_REFERENCE.match(xml, max(xml.rfind(b" r=", 0, end), 0))
                row = int(reference[2]) if reference else row + 1
                if last_value < 0:
                    # An opening tag without attributes ends like the closing tag.
                    if not reference and b"</" not in xml[-8:]:
                        row -= 1
                    continue
                if reference and reference[1]:
                    column = _parse_column_letters(reference[1])
                else:  # references are optional
                    column = len(re.findall(rb"<(?:\w+:)?c[\s/>]", xml[:end]))
                extent.add_row(row, column, len(xml))
        extent.check_density()

    def _find_member(self, title: str) -> str | None:
        members = {member.lower(): member for member in self._archive.namelist()}
        paths = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        if not all(path in members for path in paths):
            return None
        workbook, relations = (
            ElementTree.fromstring(self._archive.read(members[path])) for path in paths
        )
        targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
        for sheet in workbook.iterfind(".//{*}sheet"):
            if sheet.get("name") == title:
                relation_id = next(
                    (value for key, value in sheet.items() if key.endswith("}id")), None
                )
                target = targets.get(relation_id, "").lower().lstrip("/").removeprefix("xl/")
                return members.get(f"xl/{target}")
        return None

    def _split_rows(self, file: IO[bytes], end_tag: bytes) -> Iterator[bytes]:
        remainder = b""
        while chunk := file.read(max(_CHUNK_BYTES, len(remainder))):
            *rows, remainder = (remainder + chunk).split(end_tag)
            yield from rows
            if len(remainder) > _MAX_ROW_BYTES:
                raise UserError(
                    f"{self._source_name} has a row of more than {_MAX_ROW_BYTES:,} bytes, which "
                    "is the limit. Export a subset."
                )


class _Extent:
    """The rectangle that encloses the values of one sheet."""

    def __init__(self, source_name: str, title: str) -> None:
        self._source_name = source_name
        self._title = title
        self._first_row = self._byte_count = 0
        self._bottommost: Position = (0, 0)
        self._rightmost: Position = (0, 0)

    def add_row(self, row: int, column: int, byte_count: int) -> None:
        self._first_row = self._first_row or row
        self._byte_count += byte_count
        if row > self._bottommost[0]:
            self._bottommost = row, column
        if column > self._rightmost[1]:
            self._rightmost = row, column
            self._check_limits()
        elif not row % 65_536:
            self._check_limits()

    def check_density(self) -> None:
        self._check_limits()
        height = self._bottommost[0] - self._first_row + 1
        width = self._rightmost[1]
        if height * width > max(_MAX_SPARSE_CELLS, self._byte_count):
            raise UserError(
                f"{self._format_extent()}, so it spans {height:,} rows and {width:,} columns that "
                "are almost all empty. Delete the cells outside the table or, if the claims are on "
                "another sheet of an .xlsx file, name that sheet in dataset.sheet."
            )

    def _check_limits(self) -> None:
        try:
            row_count = self._bottommost[0] - self._first_row
            check_limits("it", row_count=row_count, column_count=self._rightmost[1])
        except UserError as error:
            raise UserError(f"{self._format_extent()}, so {error}") from None

    def _format_extent(self) -> str:
        positions = dict.fromkeys((self._bottommost, self._rightmost))
        references = " and ".join(f"{_format_column(column)}{row}" for row, column in positions)
        return f"Sheet {self._title!r} of {self._source_name} has values as far out as {references}"


@cache
def _parse_column_letters(letters: bytes) -> int:
    column = 0
    for letter in letters:
        column = 26 * column + letter - ord("A") + 1
    return column


def _format_column(column: int) -> str:
    letters = ""
    while column:
        column, remainder = divmod(column - 1, 26)
        letters = chr(ord("A") + remainder) + letters
    return letters
