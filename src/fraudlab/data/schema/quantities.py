"""Detecting whether a column without a declared role holds numbers or dates."""

import numpy as np

from fraudlab.data.io.raw_table import RawColumn, match_regex
from fraudlab.data.normalization import normalize_text
from fraudlab.data.parsing.ambiguity import ParseCandidates
from fraudlab.data.parsing.booleans import encode_booleans, find_boolean_tokens
from fraudlab.data.parsing.dates import parse_dates, starts_with_short_year
from fraudlab.data.parsing.numbers import parse_numbers
from fraudlab.data.schema.name_hints import NameHints
from fraudlab.data.schema.ordinal_scales import MAX_ORDERED_LEVELS, find_natural_order
from fraudlab.errors import UserError

SAMPLE_SIZE = 500  # the texts that are tested before a long column is parsed

_COMPACT_DATE = r"^(19|20)\d{6}(\d{6})?$"
# 2060-01-01, in days since 1970. Numbers that would be later dates are rarely dates.
_MAX_PLAUSIBLE_DAY = 32_872


def find_quantities(
    name: str, raw_column: RawColumn, missing: tuple[str, ...]
) -> ParseCandidates | None:
    """Parse the column as numbers or as dates, or return None if it holds neither."""
    is_filled = ~raw_column.find_missing(missing)
    # One flag in several notations, as after joining two exports.
    if len(find_boolean_tokens(raw_column, is_filled)) > 2:
        return parse_numbers(encode_booleans(raw_column))
    sample = raw_column.sample_texts(is_filled, SAMPLE_SIZE)
    if not match_regex(sample.texts, r"\d").any():
        return None
    hints = NameHints.from_name(name)

    is_number = parse_numbers(sample).is_valid
    # Among few distinct texts, one frequent number may accompany several rare invalid values.
    min_number_fraction = 0.3 if len(sample) > 50 else 0
    if is_number.mean() > min_number_fraction:
        numbers = parse_numbers(raw_column)
        if _is_number_column(numbers, is_filled):
            return parse_dates(raw_column) if _has_numeric_dates(sample, hints) else numbers

    is_date = parse_dates(sample).is_valid
    # Without this evidence, five-digit postcodes would be parsed as spreadsheet serial dates.
    has_date_evidence = hints.is_date or (is_date & ~is_number).mean() > 0.1
    if is_date.mean() < 0.5 or not has_date_evidence:
        return None
    dates = parse_dates(raw_column)
    if not _is_date_column(dates, is_filled):
        return None
    if starts_with_short_year(sample):
        raise UserError(
            f"Column {name!r} holds {raw_column.list_examples(dates.is_valid)[0]!r}, and seems to "
            "put a two-digit year first. Export it with four-digit years or, if the year is last, "
            f"set dataset.roles.{name}=date."
        )
    return dates


def _is_number_column(numbers: ParseCandidates, is_filled: np.ndarray) -> bool:
    raw_column = numbers.raw_column
    is_valid, is_invalid = is_filled & numbers.is_valid, is_filled & ~numbers.is_valid
    valid_count, invalid_count = raw_column.count_rows(is_valid), raw_column.count_rows(is_invalid)
    if invalid_count <= 1:
        return valid_count > invalid_count
    valid_text_count = np.count_nonzero(is_valid)
    if valid_text_count >= 10:
        # A few placeholders, such as "unknown" or "tbc", may have any frequency.
        has_few_placeholders = raw_column.count_distinct(is_invalid) <= max(
            2, valid_text_count / 20
        )
        if has_few_placeholders or invalid_count <= valid_count / 10:
            return True
    # Among a few small numbers, "5+" or "none" is a level of an ordered column.
    if len(raw_column.texts) <= MAX_ORDERED_LEVELS:
        keys = set(map(normalize_text, raw_column.texts.filter(is_filled).to_pylist()))
        if find_natural_order(sorted(keys)):
            return False
    return invalid_count <= valid_count / 100


def _is_date_column(dates: ParseCandidates, is_filled: np.ndarray) -> bool:
    is_invalid = is_filled & ~dates.is_valid
    max_invalid_count = max(1, dates.raw_column.count_rows(is_filled & dates.is_valid) / 4)
    has_few_invalid_texts = bool(np.count_nonzero(is_invalid) <= 2)
    return has_few_invalid_texts or dates.raw_column.count_rows(is_invalid) <= max_invalid_count


def _has_numeric_dates(sample: RawColumn, hints: NameHints) -> bool:
    """Return whether numbers are dates. Any amount from 10,000 to 79,999 is a valid serial date."""
    is_compact = not hints.is_quantity and match_regex(sample.lowercase_texts, _COMPACT_DATE).all()
    if hints.is_identifier or not (is_compact or hints.is_date):
        return False
    dates = parse_dates(sample)
    is_late = np.fmin(dates.first_values, dates.second_values) > _MAX_PLAUSIBLE_DAY
    # One or two late values may be sentinels for "open-ended".
    is_plausible = is_compact or np.count_nonzero(is_late) <= max(2, len(is_late) / 10)
    return bool(is_plausible and dates.is_valid.mean() > 0.95)
