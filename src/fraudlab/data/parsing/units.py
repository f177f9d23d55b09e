"""Currencies and units of measurement that are written beside numbers."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlab.data.io.raw_table import RawColumn, make_text_array
from fraudlab.data.parsing.durations import SECONDS_PER_UNIT, parse_durations

NO_UNIT = ""
PERCENT = "%"

CURRENCY_PATTERN = (
    r"(?:us|r|a|c|nz|hk|s|au|ca|mx)?\p{Sc}|zł|kč|kr\.?|rs\.?|(?:r|rm|rp|fr\.) "
    r"|usd|eur|gbp|chf|cad|aud|nzd|inr|jpy|cny|krw|sgd|hkd|myr|idr|thb|php|sek|nok|dkk|pln|czk"
    r"|huf|ron|try|ils|aed|sar|egp|zar|ngn|kes|brl|mxn|ars|clp|cop"
    r"|rub|uah|bgn|isk|twd|vnd|pkr|bdt|lkr|qar|kwd|bhd|omr|jod|tnd|ghs|uyu"
)
UNIT_PATTERN = (
    r"%|km/h|kph|kms?|kilomet(?:er|re)s?|mph|miles?|mi|kgs?|lbs?|hp|kw|cc"
    r"|m2|qm|sq\.? ?ft\.?|ps|ccm"
    r"|days?(?: 00:00:00)?|tage?|jours?|weeks?|hours?|hrs?|minutes?|mins?|seconds?|secs?"
)
_DIGITS = r"\d[\d.,'’]{2,}"  # three characters or more, to exclude "m2" and "00:00:00"
_AFFIXES = (
    rf"^(?:[-+(]? ?(?P<prefix>{CURRENCY_PATTERN}))?.*?"
    rf"(?P<suffix>{CURRENCY_PATTERN}|{UNIT_PATTERN})? ?\)? ?$"
)
# Each unit's aliases, without spaces and points.
_ALIASES = {
    "USD": "$ us$",
    "EUR": "€",
    "GBP": "£",
    "JPY": "¥",
    "INR": "₹ rs",
    "KRW": "₩",
    "RUB": "₽",
    "ILS": "₪",
    "TRY": "₺",
    "CAD": "c$ ca$",
    "AUD": "a$ au$",
    "NZD": "nz$",
    "HKD": "hk$",
    "SGD": "s$",
    "MXN": "mx$",
    "BRL": "r$",
    "PLN": "zł",
    "CZK": "kč",
    "CHF": "fr",
    "ZAR": "r",
    "MYR": "rm",
    "IDR": "rp",
    "km": "kms kilometer kilometers kilometre kilometres",
    "miles": "mile mi",
    "km/h": "kph",
    "mph": "",
    "kg": "kgs",
    "lbs": "lb",
    "m2": "qm",
    "sqft": "",
    "cc": "ccm",
    "weeks": "week",
    "days": "day day00:00:00 days00:00:00 tag tage jour jours",
    "hours": "hour hr hrs",
    "minutes": "minute min mins",
    "seconds": "second sec secs",
}
_CANONICAL_UNITS = {
    alias: unit for unit, aliases in _ALIASES.items() for alias in (unit.lower(), *aliases.split())
}
# Units of one dimension that a column's name can state, as in "distance_km".
_NAME_UNITS = ({"km", "miles"}, {"kg", "lbs"}, {"USD", "EUR", "GBP", "CHF", "JPY"})


@dataclass(frozen=True, eq=False)
class Units:
    """The unit of each text of a column.

    Attributes:
        names: The distinct units, starting with `NO_UNIT`.
        codes: Shape (text_count,), indices into `names`.
    """

    names: tuple[str, ...]
    codes: np.ndarray

    def list_names(self) -> tuple[str, ...]:
        """List the sorted units that some text has, without NO_UNIT."""
        used_codes = np.flatnonzero(np.bincount(self.codes))
        return tuple(sorted(self.names[code] for code in used_codes if code))

    def match_unit(self, name: str) -> np.ndarray:
        """Return a mask of the texts that have the unit `name`."""
        return np.array([other == name for other in self.names])[self.codes]

    def assign_unit(self, mask: np.ndarray, name: str) -> Self:
        """Return a copy in which the texts in `mask` have the unit `name`."""
        names = tuple(dict.fromkeys((*self.names, name)))
        return type(self)(names, np.where(mask, names.index(name), self.codes))

    def to_raw_column(self, text_codes: np.ndarray) -> RawColumn:
        """Return a column of each row's unit, given each row's index into the texts."""
        return RawColumn(make_text_array(self.names), self.codes).take_rows(text_codes)


def extract_units(texts: pa.Array) -> Units:
    """Extract the units of lower-case `texts`. In "$5 CAD" the suffix decides."""
    # Without their numbers few texts are distinct, and capturing groups are slow.
    templates = pc.replace_substring_regex(texts, _DIGITS, "0").dictionary_encode()
    prefix, suffix = pc.extract_regex(templates.dictionary, _AFFIXES).flatten()
    has_suffix = pc.binary_length(suffix).cast(pa.bool_())
    affixes = pc.if_else(has_suffix, suffix, prefix).dictionary_encode()
    units = [_normalize_unit(affix) for affix in affixes.dictionary.to_pylist()]
    names = tuple(dict.fromkeys((NO_UNIT, *units)))
    codes = np.array([names.index(unit) for unit in units], np.uint8)
    return Units(names, codes[affixes.indices.to_numpy()][templates.indices.to_numpy()])


def find_name_unit(name_suffix: str, cell_units: set[str]) -> str | None:
    """Return the unit that ends a column name, if it has the dimension of one of `cell_units`."""
    unit = _normalize_unit(name_suffix)
    return unit if any(unit in units and cell_units & units for units in _NAME_UNITS) else None


def convert_durations(
    raw_column: RawColumn, values: np.ndarray, units: Units, training_units: tuple[str, ...]
) -> tuple[np.ndarray, Units]:
    """Express durations in the one unit of training or, if they mix units, in days."""
    names = units.list_names()
    if not names or not {*names, *training_units} <= SECONDS_PER_UNIT.keys():
        return values, units
    candidates = training_units or names
    target_unit = candidates[0] if len(candidates) == 1 else "days"
    if names == (target_unit,):
        return values, units
    target_seconds = SECONDS_PER_UNIT[target_unit]
    unit_seconds = np.array([SECONDS_PER_UNIT.get(name, target_seconds) for name in units.names])
    # As a time of day, 2:29:53 was truncated to minutes.
    exact_seconds = parse_durations(raw_column.lowercase_texts) * SECONDS_PER_UNIT["days"]
    has_unit = units.codes > 0
    is_exact = has_unit & ~np.isnan(exact_seconds)
    seconds = np.where(is_exact, exact_seconds, values * unit_seconds[units.codes])
    return seconds / target_seconds, units.assign_unit(has_unit, target_unit)


def _normalize_unit(affix: str) -> str:
    key = re.sub(r"[ .]", "", affix)
    return _CANONICAL_UNITS.get(key, key.upper())
