"""Finding table rows that an unmatched quote has merged into one cell.

Two such quotes on different lines are valid RFC 4180, so no parser can reject them. They differ
from a multi-line note in their content: the cell holds the fields of the rows that it merged.
"""

import re
from collections.abc import Sequence

import pyarrow.compute as pc

from fraudlab.data.io.raw_table import RawColumn

_SAMPLE_SIZE = 1_000
_LINE_BREAKS = re.compile(r"[\r\n]+")
_DIGIT = re.compile(r"\d")
_ALPHANUMERIC = re.compile(r"\w")


def find_merged_rows(columns: Sequence[RawColumn], separator: str) -> str | None:
    """Return a cell whose first line ends a table row and whose second line starts one."""
    candidates = [
        (column_index, text)
        for column_index, column in enumerate(columns)
        for text in _find_multiline_texts(column, separator, len(columns))
    ]
    if not candidates:
        return None
    column_patterns = [_sample_patterns(column) for column in columns]
    for column_index, text in candidates:
        is_match = []
        for index, field in _align_fields(text, separator, column_index, len(columns)):
            patterns = column_patterns[index]
            if field.strip() and patterns is not None:
                is_match.append(_get_pattern(field) in patterns)
        if sum(is_match) > len(is_match) / 2:
            return text
    return None


def _align_fields(
    text: str, separator: str, column_index: int, column_count: int
) -> list[tuple[int, str]]:
    """Pair each field of the first two lines of `text` with the column that it would belong to."""
    first_line, second_line, *_ = _LINE_BREAKS.split(text, maxsplit=2)
    # Aligned from the outer ends, because the cell's own text may contain separators too.
    later_columns = reversed(range(column_index + 1, column_count))
    row_end = zip(later_columns, reversed(first_line.split(separator)[1:]), strict=False)
    row_start = zip(range(column_index), second_line.split(separator)[:-1], strict=False)
    return [*row_start, *row_end]


def _find_multiline_texts(column: RawColumn, separator: str, column_count: int) -> list[str]:
    """Return the texts that have a line break and at least one row's separators."""
    texts = column.texts.filter(pc.binary_length(column.texts).to_numpy() >= column_count)
    texts = texts.filter(pc.match_substring_regex(texts, r"[\r\n]+[^\r\n]"))
    separator_counts = pc.count_substring(texts, separator).to_numpy()
    return texts.filter(separator_counts >= column_count - 1).to_pylist()


def _sample_patterns(column: RawColumn) -> set[str] | None:
    """Return the patterns of a column's values, or None for free text, which has no pattern."""
    texts = column.get_texts(slice(None, None, len(column) // _SAMPLE_SIZE + 1)).to_pylist()
    patterns = set(map(_get_pattern, texts))
    return patterns if len(patterns) <= max(len(texts) / 2, 2) else None


def _get_pattern(field: str) -> str:
    """Mask numbers and codes, so that "C0412" matches "C0977". Words match only themselves."""
    field = field.strip(' "')
    return _ALPHANUMERIC.sub("0", field) if _DIGIT.search(field) else field
