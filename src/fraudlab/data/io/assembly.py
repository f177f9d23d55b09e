"""Assembling a table from a text file or a worksheet, without the rows that are not claims."""

import re
from collections.abc import Sequence

import numpy as np

from fraudlab.data.io.header import check_has_rows, name_columns
from fraudlab.data.io.raw_table import RawColumn, RawTable
from fraudlab.data.io.swapped_dates import repair_swapped_dates
from fraudlab.data.io.units_row import is_units_row
from fraudlab.data.normalization import clean_text
from fraudlab.formatting import format_count, format_list

_UNDERLINE = re.compile(r"[-=+ ]*")
_END_MARKER = re.compile(r"([-=*_`])\1{2,}")  # a horizontal rule, or a Markdown code fence
_TOTAL_LABEL = re.compile(
    r"(grand )?(total|totale|sum|summe|gesamt|average|mean)s?( of .*| claims)?:?", re.IGNORECASE
)
_MAX_FOOTER_ROWS = 10
_MAX_SUBHEADER_ROWS = 3
_SAMPLE_ROWS = 100


def assemble_table(
    source_name: str,
    header: Sequence[str],
    columns: Sequence[RawColumn],
    *,
    has_date_cells: bool = False,
) -> RawTable:
    """Name the columns, and drop blank rows, subheaders, repeats of the header and a footer."""
    raw_table = name_columns(source_name, header, columns)
    is_data = np.ones(len(raw_table), bool)
    is_data[_find_equal_rows(columns, [""] * len(columns))] = False
    is_data[_find_equal_rows(columns, header)] = False

    for index in np.flatnonzero(is_data)[:_MAX_SUBHEADER_ROWS].tolist():
        row = _get_row(columns, index)
        if _is_underline(row):
            is_data[index] = False
            continue
        later_indices = index + 1 + np.flatnonzero(is_data[index + 1 :])[:_SAMPLE_ROWS]
        # Lazy, because the first value of a claim usually decides.
        samples = (map(clean_text, each.get_texts(later_indices).to_pylist()) for each in columns)
        if not is_units_row(row, samples):
            break
        is_data[index] = False
        is_data[_find_equal_rows(columns, row)] = False
        units = format_list(filter(None, row))
        raw_table = raw_table.with_note(
            f"Skipped a row of units or labels below the header: {units}."
        )

    last_indices = np.flatnonzero(is_data)[-_MAX_FOOTER_ROWS:]
    if footer := _find_footer(list(raw_table.columns.values()), last_indices):
        is_data[list(footer)] = False
        raw_table = raw_table.with_note(
            f"Skipped {format_count(len(footer), 'line')} below the table: "
            f"{format_list(footer.values())}."
        )

    if not is_data.all():
        raw_table = raw_table.take_rows(np.flatnonzero(is_data))
        check_has_rows(raw_table)
    return repair_swapped_dates(raw_table, has_date_cells=has_date_cells)


def _find_equal_rows(columns: Sequence[RawColumn], texts: Sequence[str]) -> np.ndarray:
    """Return the indices of the rows that equal `texts`, ignoring case."""
    row_indices = None
    # The columns with the fewest texts are the cheapest to test.
    for column, text in sorted(zip(columns, texts, strict=True), key=lambda p: len(p[0].texts)):
        is_equal = column.match_tokens([text.strip().lower()])
        if not is_equal.any():
            return np.empty(0, np.intp)
        if row_indices is None:
            row_indices = np.flatnonzero(is_equal[column.codes])
        else:
            row_indices = row_indices[is_equal[column.codes[row_indices]]]
    return np.empty(0, np.intp) if row_indices is None else row_indices


def _find_footer(columns: Sequence[RawColumn], last_indices: np.ndarray) -> dict[int, str]:
    """Map the index of each trailing total or comment row to its first text."""
    footer: dict[int, str] = {}
    if len(columns) <= 2:
        return footer
    for index in reversed(last_indices[1:].tolist()):
        row = _get_row(columns, index)
        first_text, *other_texts = [text for text in row if text] or [""]
        has_only_first_cell = first_text == row[0] and not other_texts
        is_comment = has_only_first_cell and (
            " " in first_text or _END_MARKER.fullmatch(first_text)
        )
        is_total = _TOTAL_LABEL.fullmatch(first_text) and "" in row
        if not (is_comment or is_total):
            break
        footer = {index: first_text} | footer
    return footer


def _get_row(columns: Sequence[RawColumn], index: int) -> list[str]:
    return [clean_text(column.texts[column.codes[index]].as_py()) for column in columns]


def _is_underline(row: Sequence[str]) -> bool:
    return all(map(_UNDERLINE.fullmatch, row)) and any(len(text) > 3 for text in row)
