"""Repairing dates that a spreadsheet parsed with the day and the month exchanged.

A month-first spreadsheet that opens day-first text turns 01/02/2024 into 2 January, and leaves
25/02/2024 as text, which it cannot parse. A day-first one does the same to month-first text. In
such a column, every converted date has a day up to 12, and every text a day above 12.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlab.data.io.raw_table import RawColumn, RawTable, match_regex
from fraudlab.errors import UserError
from fraudlab.formatting import format_count

_NUMERIC_DATE = r"^\s*\d+[-/.]\d+[-/.]\d"
_CONVERTED = r"^(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
_NOT_SWAPPABLE = r"^\d{4}-\d\d-(?:1[3-9]|[23]\d)"
_UNCONVERTED = r"^\s*(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?:\d{4}|\d\d)\b"
_HEAD_TEXT_COUNT = 100
# Five dates all fall on days 1 to 12, and five others all later, by chance once in 1,300 columns.
_MIN_DISTINCT_DATES = 5
# A conversion leaves about 60% of the dates as text. Far fewer are dates that were typed in.
_MIN_TEXT_FRACTION = 0.05


class _SwapEvidence(NamedTuple):
    is_converted: np.ndarray  # (text_count,)
    is_unconverted: np.ndarray
    is_conclusive: bool


def repair_swapped_dates(raw_table: RawTable, *, has_date_cells: bool) -> RawTable:
    """Swap day and month back in each column with conclusive evidence.

    Weaker evidence is an error if the source `has_date_cells`. In text, it is two date formats.
    """
    for name, column in raw_table.columns.items():
        if (evidence := _find_swap_evidence(column)) is None:
            continue
        converted_example = column.list_examples(evidence.is_converted)[0]
        unconverted_example = column.list_examples(evidence.is_unconverted)[0]
        if evidence.is_conclusive:
            texts = pc.replace_substring_regex(column.texts, _CONVERTED, r"\1-\3-\2")
            columns = {**raw_table.columns, name: replace(column, texts=texts)}
            date_count = column.count_rows(evidence.is_converted)
            raw_table = replace(raw_table, columns=columns).with_note(
                f"Swapped day and month back in {format_count(date_count, 'date')} of {name!r}: a "
                "spreadsheet had converted only the dates with a day up to 12, and left others "
                f"({unconverted_example!r}) as text."
            )
        elif has_date_cells:
            raise UserError(
                f"Column {name!r} of {raw_table.name} has date cells with a day up to 12 "
                f"({converted_example!r}) and text with a day above 12 ({unconverted_example!r}), "
                "so the spreadsheet may have swapped day and month in the date cells. Use the "
                "original export, or check the dates and store them all as date cells or all as "
                "text."
            )
    return raw_table


def _find_swap_evidence(column: RawColumn) -> _SwapEvidence | None:
    head = column.texts[:_HEAD_TEXT_COUNT]
    if not match_regex(head, _NUMERIC_DATE).any() or match_regex(head, _NOT_SWAPPABLE).any():
        return None
    is_converted = match_regex(column.texts, _CONVERTED)
    if not is_converted.any():
        return None
    is_unconverted = match_regex(column.texts, _UNCONVERTED)
    if not is_unconverted.any():
        return None

    converted = _extract_integers(column.texts, is_converted, _CONVERTED)
    unconverted = _extract_integers(column.texts, is_unconverted, _UNCONVERTED)
    _, stored_months, stored_days = converted
    text_months, text_days = sorted(unconverted, key=np.max)
    if stored_days.max() > 12 or text_days.min() <= 12 or text_months.max() > 12:
        return None
    date_count = column.count_rows(is_converted | is_unconverted)
    text_fraction = column.count_rows(is_unconverted) / date_count
    if (stored_months == stored_days).all() or text_fraction < _MIN_TEXT_FRACTION:
        return None

    distinct_count = min(np.unique(dates, axis=1).shape[1] for dates in (converted, unconverted))
    # First-of-month dates also have small days, but those do not cover the months of the texts.
    has_same_months = bool(np.isin(text_months, stored_days).mean() >= 0.5)
    is_conclusive = distinct_count >= _MIN_DISTINCT_DATES and has_same_months
    return _SwapEvidence(is_converted, is_unconverted, is_conclusive)


def _extract_integers(texts: pa.Array, mask: np.ndarray, pattern: str) -> np.ndarray:
    """Return the groups of `pattern` in the masked texts, of shape (group_count, text_count)."""
    groups = pc.extract_regex(texts.filter(mask), pattern).flatten()
    return np.array([group.cast(pa.int32()).to_numpy() for group in groups])
