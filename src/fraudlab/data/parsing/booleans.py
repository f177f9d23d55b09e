"""Parsing boolean tokens: True, yes and Y are 1; False, no and N are 0."""

from dataclasses import replace

import numpy as np

from fraudlab.data.io.raw_table import RawColumn
from fraudlab.data.normalization import normalize_text

TRUE_TOKENS = frozenset({"1", "y", "yes", "true", "t"} | {"ja", "wahr", "oui", "vrai", "sí", "sì"})
FALSE_TOKENS = frozenset({"0", "n", "no", "false", "f"} | {"nein", "falsch", "non", "faux"})
_MAX_TEXT_COUNT = 50


def encode_booleans(raw_column: RawColumn) -> RawColumn:
    """Return the column with a stored 1 or 0 for each boolean token."""
    is_true = raw_column.match_tokens(TRUE_TOKENS)
    is_boolean = is_true | raw_column.match_tokens(FALSE_TOKENS)
    other_numbers = np.nan if raw_column.stored_numbers is None else raw_column.stored_numbers
    numbers = np.where(is_boolean, is_true.astype(np.float64), other_numbers)
    return replace(raw_column, stored_numbers=numbers)


def find_boolean_tokens(raw_column: RawColumn, mask: np.ndarray) -> set[str]:
    """Return the normalized texts in `mask` if all of them are booleans, else an empty set."""
    if np.count_nonzero(mask) > _MAX_TEXT_COUNT:
        return set()
    keys = set(map(normalize_text, raw_column.texts.filter(mask).to_pylist()))
    # Without its counterpart, T or F is the code of some other level.
    is_paired = ("t" in keys) == ("f" in keys)
    return keys if is_paired and keys <= TRUE_TOKENS | FALSE_TOKENS else set()


def is_boolean_domain(keys: frozenset[str]) -> bool:
    """Return whether normalized levels are booleans, beside at most two such as "unknown"."""
    other_keys = keys - TRUE_TOKENS - FALSE_TOKENS
    if not other_keys:
        return True
    has_both_values = bool(keys & TRUE_TOKENS and keys & FALSE_TOKENS)
    # A "2" or an "M" makes "1" a count and "F" a code.
    has_codes = any(len(key) <= 1 or any(map(str.isdigit, key)) for key in other_keys)
    return has_both_values and len(other_keys) <= 2 and not has_codes
