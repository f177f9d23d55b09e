"""Recognizing a row of units, types or descriptions between the header and the data."""

import re
from collections.abc import Iterable, Sequence

from fraudlab.data.io.raw_table import MISSING_TOKENS

_QUANTITY = re.compile(r"[^\w]*(?:[A-Za-z]{1,3} )?[^\w]*\d.*")  # a number, a date or a time
_CODE = re.compile(r"\S*\d\S*")
# Digits that a unit may contain: m2, 0/1, 1=yes, (0-100), EUR 1000s, '000.
_UNIT_WITH_DIGITS = re.compile(
    r".*\b(?:[ck]?m|ft)\^?[23]\b.*|[01] ?(?:/|or) ?[01]|\d ?= ?[^\W\d].*|[(\[].*(?:[^\W\d]|\d-\d).*"
    r"|\D*(?:\b1[,. ]?000s|'000s?)\b\D*|(?:u?int|float)\d\d?|\w+\(\d+(?:, ?\d+)?\)"
)
_UNIT_NAME = (
    r"(?:[$€£¥₹%#]|[km]?(?:eur|usd|gbp|chf)|cad|aud|jpy|cny|inr|sek|nok|dkk|pln|brl|zar"
    r"|euros?|dollars?|pounds?|percent|count|years?|yrs?|months?|weeks?|days?|hours?|minutes?"
    r"|jahre|monate|tage|ans|mois|jours|km|km/h|miles|mph|kg|lbs|kw|hp|ps|m[2²]"
    r"|numeric|number|int(?:eger)?\d*|float\d*|double|decimal|date|[dmyjt]{2,4}(?:[-/.][dmyjt]{2,4})+)"
)
_UNIT = re.compile(rf"(?:in )?{_UNIT_NAME}|[(\[].+[)\]]")
# "in 1000 EUR", "km x 1,000", "$'000", "USD millions". A plain "1000 EUR" is an amount.
_MULTIPLIER = (
    rf"(?:in|per|[x×]) ?(?:{_UNIT_NAME} ?)?1(?:[,.' ]?000)+s?"
    r"|(?:in )?(?:1[,. ]?000s|'000s?|thousands?|millions?)"
)
_SCALED_UNIT = re.compile(
    rf"(?:(?:in )?{_UNIT_NAME},? ?)?(?:{_MULTIPLIER})(?: ?(?:of )?{_UNIT_NAME})?"
)
# Texts that a claim may hold in a numeric column.
_PLACEHOLDER = re.compile(
    r"[(\[]?(?:unknown|unk|none|nil|pending|open|missing|tb[acd]|not? .*|awaiting .*|see .*|x+"
    r"|unbekannt|offen|inconnu)[)\]]?"
)
_MIN_NUMERIC_FRACTION = 0.8


def is_units_row(row: Sequence[str], samples: Iterable[Iterable[str]]) -> bool:
    """Return whether `row` annotates the columns, of which `samples` holds later values.

    One value that could be data makes the row a claim: a number, a date, a code with digits, or a
    level of its column. So does a placeholder in a numeric column.
    """
    annotations = []
    for text, sample in zip(map(str.casefold, row), samples, strict=True):
        if text in MISSING_TOKENS:
            continue
        values = [value for value in map(str.casefold, sample) if value not in MISSING_TOKENS]
        if (text in values and not _is_unit(text)) or _is_numeric_value(text):
            return False
        numeric_count = sum(_QUANTITY.fullmatch(value) is not None for value in values)
        if numeric_count > _MIN_NUMERIC_FRACTION * len(values):
            if _PLACEHOLDER.fullmatch(text):
                return False
            annotations.append(text)
    return len(set(annotations)) > 1 or any(map(_is_unit, annotations))


def _is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(text) or _SCALED_UNIT.fullmatch(text))


def _is_numeric_value(text: str) -> bool:
    """Return whether `text` has digits that are not part of a unit."""
    if not (_QUANTITY.fullmatch(text) or _CODE.fullmatch(text)):
        return False
    return not (_UNIT_WITH_DIGITS.fullmatch(text) or _SCALED_UNIT.fullmatch(text))
