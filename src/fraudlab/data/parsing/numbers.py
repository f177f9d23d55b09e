"""Parsing formatted numbers, such as 1,234.50, 1.234,50, (€1 234) and 12%."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlab.data.io.raw_table import RawColumn, match_regex
from fraudlab.data.parsing.ambiguity import DECIMAL, ParseCandidates
from fraudlab.data.parsing.durations import parse_durations
from fraudlab.data.parsing.units import CURRENCY_PATTERN, UNIT_PATTERN, Units, extract_units

_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
_HAS_AFFIX = r"[^-\d.,]|.-"
# (pattern, replacement), applied in order.
_CHARACTER_REWRITES = (
    (r"[\s\p{Z}\p{Cf}]+", " "),
    (r"""^'|^="|"$""", ""),  # the escapes that make a spreadsheet keep a number as text
    (r"[−–]", "-"),
)
_AFFIX_REWRITES = (
    (rf"^(?:(?:{CURRENCY_PATTERN}) ?-|- ?(?:{CURRENCY_PATTERN}))$", "0"),  # accounting format
    (rf"^([-+(]?) ?(?:{CURRENCY_PATTERN}) ?", r"\1"),
    (rf" ?(?:{CURRENCY_PATTERN}|{UNIT_PATTERN}) ?(\)?)$", r"\1"),
    (r"^ | $|[.,]-$", ""),
    (r"^(?:\((.*)\)|(.*\d)-|- (.*))$", r"-\1\2\3"),
)
_TIME_OF_DAY = r"^(?P<hour>[012]?\d):(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(?: ?[ap]m)?$"
_MAX_MAGNITUDE = float(np.finfo(np.float32).max)


def parse_numbers(raw_column: RawColumn) -> ParseCandidates:
    """Parse each text both with a decimal point and with a decimal comma."""
    texts = raw_column.lowercase_texts
    point_values, comma_values = np.full((2, len(texts)), np.nan)
    needs_parsing = ~raw_column.is_missing
    if raw_column.stored_numbers is not None:
        point_values[:] = comma_values[:] = raw_column.stored_numbers
        needs_parsing &= np.isnan(raw_column.stored_numbers)

    is_plain, plain_values = _parse_plain(texts, needs_parsing)
    point_values[is_plain] = plain_values
    point_offsets = pc.find_substring(texts, ".").to_numpy()
    np.copyto(comma_values, point_values, where=is_plain & (point_offsets < 0))

    has_three_decimals = pc.binary_length(texts).to_numpy() == point_offsets + 4
    may_be_grouped = has_three_decimals & (point_offsets > 0) & (point_offsets <= 4)
    indices = np.flatnonzero(needs_parsing & (~is_plain | may_be_grouped))
    units = None
    if len(indices):
        point_values[indices], comma_values[indices], units = _parse_formatted(texts.take(indices))
    if units is not None:
        unit_codes = np.zeros(len(texts), np.uint8)
        unit_codes[indices] = units.codes
        units = Units(units.names, unit_codes)

    for values in (point_values, comma_values):
        values[np.abs(values) > _MAX_MAGNITUDE] = np.nan
    return ParseCandidates(DECIMAL, raw_column, point_values, comma_values, units)


def _parse_plain(texts: pa.Array, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of the texts in `mask` that are float literals, and their values."""
    try:
        return mask, _cast_to_floats(texts, mask)
    except pa.ArrowInvalid:
        is_plain = mask & match_regex(texts, _PLAIN_NUMBER)
        return is_plain, _cast_to_floats(texts, is_plain)


def _cast_to_floats(texts: pa.Array, mask: np.ndarray) -> np.ndarray:
    if not mask.all():
        texts = texts.filter(mask)
    return texts.cast(pa.float64()).to_numpy()


def _parse_formatted(texts: pa.Array) -> tuple[np.ndarray, np.ndarray, Units | None]:
    """Return the values under a decimal point and under a decimal comma, and the units."""
    divisors = np.where(pc.ends_with(texts, "%").to_numpy(zero_copy_only=False), 100, 1)
    units = None
    numerals = texts
    if match_regex(texts, _HAS_AFFIX).any():
        texts = _apply_rewrites(pc.utf8_normalize(texts, "NFKC"), _CHARACTER_REWRITES)
        units = extract_units(texts)
        numerals = _apply_rewrites(texts, _AFFIX_REWRITES)
    point_values = _parse_numerals(numerals, decimal_mark=".", grouping_mark=",")
    comma_values = _parse_numerals(numerals, decimal_mark=",", grouping_mark=".")

    is_time = match_regex(numerals, _TIME_OF_DAY)
    if is_time.any():
        point_values[is_time] = comma_values[is_time] = _parse_hours(numerals.filter(is_time))
    if units is not None:
        is_unparsed = np.isnan(point_values) & np.isnan(comma_values)
        days = np.full(len(texts), np.nan)
        days[is_unparsed] = parse_durations(texts.filter(is_unparsed))
        point_values[is_unparsed] = comma_values[is_unparsed] = days[is_unparsed]
        units = units.assign_unit(is_time, "hours").assign_unit(~np.isnan(days), "days")
    return point_values / divisors, comma_values / divisors, units


def _apply_rewrites(texts: pa.Array, rewrites: tuple[tuple[str, str], ...]) -> pa.Array:
    for pattern, replacement in rewrites:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _parse_numerals(texts: pa.Array, *, decimal_mark: str, grouping_mark: str) -> np.ndarray:
    """Parse numbers without units; NaN where the marks do not fit."""
    thousands_groups = rf"[1-9]\d{{0,2}}([{grouping_mark} '’]\d{{3}})+"
    indian_groups = rf"[1-9]\d?([{grouping_mark}]\d\d)+[{grouping_mark}]\d{{3}}"  # 12,34,567
    integer = rf"(\d+|{thousands_groups}|{indian_groups})"
    mantissa = rf"({integer}([{decimal_mark}]\d*)?|[{decimal_mark}]\d+)"
    is_valid = match_regex(texts, rf"^[-+]?{mantissa}(e[-+]?\d+)?$")
    literals = texts.filter(is_valid)
    for separator in (grouping_mark, " ", "'", "’"):
        literals = pc.replace_substring(literals, separator, "")
    literals = pc.replace_substring(literals, decimal_mark, ".")
    values = np.full(len(texts), np.nan)
    values[is_valid] = literals.cast(pa.float64()).to_numpy()
    return values


def _parse_hours(times: pa.Array) -> np.ndarray:
    """Parse times of day as hours since midnight, ignoring seconds."""
    parts = pc.extract_regex(times, _TIME_OF_DAY).flatten()
    hours, minutes = (part.cast(pa.float64()).to_numpy() for part in parts)
    is_12_hour, is_pm = match_regex(times, "m$"), match_regex(times, "pm$")
    return np.where(is_12_hour, hours % 12 + 12 * is_pm, hours) + minutes / 60
