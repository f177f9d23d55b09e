"""Codes made of digits, in which zeros can be significant: 0412 and 412, or 250.0 and 250.00."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fraudlab.data.normalization import clean_text, normalize_text

_CODE = re.compile(r"'?(\d+)(?:\.(\d+))?")
_LEADING_ZERO = re.compile(r"'?0\d")


def get_level_keys(texts: Sequence[str]) -> list[str]:
    """Normalize the `texts` of one column, but keep the zeros that distinguish two codes."""
    keys = [normalize_text(text) for text in texts]
    # Among integer codes, the ".0" of 412.0 comes from an export through floats.
    has_decimal_codes = any("." in key and _CODE.fullmatch(key) for key in keys)
    variants: dict[str, set[str]] = defaultdict(set)
    exact_keys = list(keys)
    for index, (text, key) in enumerate(zip(texts, keys, strict=True)):
        if key.isdecimal():
            if text != key and (match := _CODE.fullmatch(clean_text(text))):
                exact_keys[index] = match[0].lstrip("'") if has_decimal_codes else match[1]
            variants[key].add(exact_keys[index])
    return [
        exact_key if len(variants.get(key, ())) > 1 else key
        for key, exact_key in zip(keys, exact_keys, strict=True)
    ]


def list_key_candidates(text: str) -> list[str]:
    """List the keys that `text` may have had in training, the most exact first."""
    key = normalize_text(text)
    match = _CODE.fullmatch(clean_text(text))
    return [match[0].lstrip("'"), match[1], key] if match and key.isdecimal() else [key]


def strip_zeros(text: str) -> str | None:
    """Return the code as a spreadsheet would save it, or None if `text` is not made of digits."""
    if not (match := _CODE.fullmatch(text)):
        return None
    integer = match[1].lstrip("0") or "0"
    fraction = (match[2] or "").rstrip("0")
    return f"{integer}.{fraction}" if fraction else integer


def index_by_value(keys: Iterable[str]) -> dict[str, list[str]]:
    """Map each code without its zeros to the `keys` that share it."""
    index: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        if (value := strip_zeros(key)) is not None:
            index[value].append(key)
    return dict(index)


def find_ambiguous_codes(
    levels: Sequence[str], training_levels: Sequence[str], index: Mapping[str, Sequence[str]]
) -> list[str]:
    """List the `levels` that match several training codes, if their file lost its leading zeros."""
    if any(_LEADING_ZERO.match(level) for level in levels):
        return []
    values = [strip_zeros(level) or "" for level in levels]
    padded_values = {strip_zeros(level) for level in training_levels if _LEADING_ZERO.match(level)}
    if not any(value in padded_values and len(index.get(value, ())) == 1 for value in values):
        return []
    pairs = zip(levels, values, strict=True)
    return [level for level, value in pairs if len(index.get(value, ())) > 1]
