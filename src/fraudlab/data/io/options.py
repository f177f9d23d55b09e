"""The settings that locate a table within a file."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from fraudlab.data.normalization import normalize_column_name
from fraudlab.errors import ParameterError

_NAMED_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_VALID_SEPARATOR = re.compile(r"[\t !#-~]")  # a tab, or printable ASCII other than the quote


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. An option that is None is inferred from the content.

    Attributes:
        sheet: The name or 1-based number of a worksheet.
        header: The 1-based number of the header row, True if the file has one, False if not.
        separator: One character, or comma, semicolon, tab, pipe or space.
        encoding: The name of a Python codec.
        expected_columns: Column names that help to identify the sheet, separator and header.
    """

    sheet: str | int | None = None
    header: int | bool | None = None
    separator: str | None = None
    encoding: str | None = None
    expected_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        is_row_number = isinstance(self.header, int) and self.header >= 1
        if not (is_row_number or isinstance(self.header, bool | None)):
            raise ParameterError("dataset.header", self.header, "a row number from 1, or false")
        character = self.separator_character
        if character is not None and not _VALID_SEPARATOR.fullmatch(character):
            expected = f"{', '.join(_NAMED_SEPARATORS)} or one character"
            raise ParameterError("dataset.separator", self.separator, expected)
        try:
            codecs.lookup(str(self.encoding or "utf-8"))
        except LookupError:
            expected = "a known encoding, such as utf-8, utf-16 or cp1252"
            raise ParameterError("dataset.encoding", self.encoding, expected) from None

    @property
    def separator_character(self) -> str | None:
        if self.separator is None:
            return None
        separator = str(self.separator)
        return "\t" if separator == r"\t" else _NAMED_SEPARATORS.get(separator, separator)

    def has_expected_column(self, row: Sequence[str]) -> bool:
        """Return whether a cell of `row` is one of `expected_columns`."""
        expected_keys = {normalize_column_name(name) for name in self.expected_columns}
        return not expected_keys.isdisjoint(map(normalize_column_name, row))
