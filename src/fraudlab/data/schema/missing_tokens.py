"""Deciding whether a token such as NA marks a missing value or is a code like the other levels."""

import re
from dataclasses import replace

import numpy as np

from fraudlab.data.io.raw_table import RawColumn
from fraudlab.data.normalization import normalize_text
from fraudlab.data.parsing.booleans import FALSE_TOKENS, TRUE_TOKENS
from fraudlab.data.schema.ordinal_scales import find_natural_order

# Also North America or Namibia, "national", and an airport.
_AMBIGUOUS_TOKENS = ("na", "nat", "nan")
_WORLD_REGIONS = frozenset(
    {"emea", "apac", "apj", "latam", "mena", "mea", "anz", "eu", "europe", "asia", "asia pacific"}
    | {"africa", "oceania"}
)
_CONTINENT_CODES = frozenset({"af", "an", "as", "eu", "oc", "sa"})
# ISO 3166 codes that are not US states, and so show that two-letter codes are countries.
_COUNTRY_CODES = frozenset({"us", "gb", "fr", "za", "bw", "zw", "zm", "ao", "ke", "cn", "jp", "br"})
_MIN_CODE_FRACTION = 0.8
_MAX_LEVELS = 1000


def mark_literal_tokens(raw_column: RawColumn) -> RawColumn:
    """Mark NA, NAT and NAN as levels where the column's other levels are similar codes.

    `dataset.missing` takes precedence, because it is applied to the result.
    """
    is_ambiguous = raw_column.match_tokens(_AMBIGUOUS_TOKENS)
    if not is_ambiguous.any():
        return raw_column
    levels = _get_distinct_texts(raw_column, ~raw_column.is_missing)
    keys = {normalize_text(level) for level in levels}
    if not keys or len(keys) > _MAX_LEVELS:
        return raw_column
    if (keys & TRUE_TOKENS and keys & FALSE_TOKENS) or find_natural_order(sorted(keys)):
        return raw_column
    tokens = _get_distinct_texts(raw_column, is_ambiguous)
    literal_tokens = {
        token.lower()
        for token in ("NAT", "NAN")
        if token in tokens and _are_codes(levels, "[A-Z]{3}")
    }
    is_geographic = bool(keys & (_WORLD_REGIONS | _COUNTRY_CODES)) or keys <= _CONTINENT_CODES
    # A file that writes missing values in another way does not use NA for them.
    has_other_token = (raw_column.is_missing & ~raw_column.match_tokens(["na"])).any()
    if is_geographic or (has_other_token and "NA" in tokens and _are_codes(levels, "[A-Z]{2,4}")):
        literal_tokens.add("na")
    return replace(raw_column, not_missing=raw_column.not_missing | literal_tokens)


def _get_distinct_texts(raw_column: RawColumn, mask: np.ndarray) -> set[str]:
    """Return the distinct texts in `mask`, or just enough of them to exceed `_MAX_LEVELS`."""
    texts = raw_column.texts.filter(mask).unique()
    return {text.strip() for text in texts[: 10 * _MAX_LEVELS].to_pylist()}


def _are_codes(levels: set[str], pattern: str) -> bool:
    code_count = sum(re.fullmatch(pattern, level) is not None for level in levels)
    return code_count >= _MIN_CODE_FRACTION * len(levels)
