"""Recognizing levels that have an order: months, weekdays, grades and ranges of a quantity."""

import itertools
import math
import re
from collections.abc import Sequence

MAX_ORDERED_LEVELS = 200
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _rank_abbreviations(names: Sequence[str]) -> dict[str, int]:
    return {
        name[:length].lower(): rank for rank, name in enumerate(names) for length in (3, 4, 5, 9)
    }


def _parse_scale(scale: str) -> dict[str, int]:
    """Rank the levels of a scale such as "low<medium/moderate<high"."""
    return {key: rank for rank, step in enumerate(scale.split("<")) for key in step.split("/")}


# The rank of each normalized level, by the name of its scale.
ORDINAL_SCALES = {
    "months": _rank_abbreviations(MONTHS),
    "weekdays": _rank_abbreviations(WEEKDAYS),
    "grades": _parse_scale("none<very low<low<medium/moderate<high<very high<critical/extreme"),
    "degrees": _parse_scale(
        "none<trivial<minor/mild/slight<moderate<major/serious<severe<total/fatal"
    ),
    "sizes": _parse_scale("very small<small<medium<large<very large"),
    "ratings": _parse_scale("very poor<poor<fair/average<good<very good<excellent"),
}
_ZERO_LEVELS = {"none", "no", "new", "never", "zero", "no change"}
_DAYS_PER_UNIT = {"day": 1, "week": 7, "month": 30.4, "year": 365.25}
_BOUND = r"\d+(?:\.\d+)?(?:k\b)?"
_RANGE = re.compile(
    r"(?:(?P<below>less than|fewer than|under|below|up to|<=?|≤)"
    r"|(?P<above>more than|greater than|over|above|at least|>=?|≥))?"
    rf" ?[$€£]?(?P<low>{_BOUND})(?: ?(?:to|-) ?[$€£]?(?P<high>{_BOUND}))?"
    r"(?P<plus> ?\+| or more| and over)?(?: (?P<unit>[a-z]+?)s?)?"
)


def find_natural_order(keys: Sequence[str]) -> tuple[list[int], str] | None:
    """Return the indices that sort normalized levels, and their scale's name, if they have one."""
    for scale_name, ranks in ORDINAL_SCALES.items():
        if all(key in ranks for key in keys):
            return sorted(range(len(keys)), key=lambda index: ranks[keys[index]]), scale_name
    order = _find_range_order(keys)
    return (order, "ranges") if order else None


def find_numeric_order(keys: Sequence[str]) -> list[int] | None:
    """Return the indices that sort normalized levels, if all of them are numbers."""
    if not all(re.fullmatch(r"-?\d+(\.\d+)?", key) for key in keys):
        return None
    return sorted(range(len(keys)), key=lambda index: float(keys[index]))


def _find_range_order(keys: Sequence[str]) -> list[int] | None:
    """Sort levels such as "none", "1 to 7" and "more than 30", unless they overlap."""
    intervals = []
    units = set()
    for key in keys:
        if key in _ZERO_LEVELS:
            intervals.append((-1.0, -1.0))
        elif match := _RANGE.fullmatch(key):
            intervals.append(_parse_interval(match))
            units.add(match["unit"])
        else:
            return None

    named_units = units - {None}
    has_unitless_level = None in units
    has_only_time_units = named_units <= _DAYS_PER_UNIT.keys()
    if len(named_units) > 1 and (has_unitless_level or not has_only_time_units):
        return None
    if len(named_units) == 1 and has_unitless_level and has_only_time_units:
        # "more than 7" among "2 years" and "7 years" is in years too.
        (unit,) = named_units
        return _find_range_order([re.sub(rf" {unit}s?$", "", key) for key in keys])

    order = sorted(range(len(keys)), key=intervals.__getitem__)
    neighbors = itertools.pairwise(intervals[index] for index in order)
    are_disjoint = all(lower[1] <= upper[0] for lower, upper in neighbors)
    return order if are_disjoint and all(low <= high for low, high in intervals) else None


def _parse_interval(match: re.Match[str]) -> tuple[float, float]:
    """Return the bounds of a match of `_RANGE`, in days if it has a unit of time."""
    scale = _DAYS_PER_UNIT.get(match["unit"], 1)
    low = _parse_bound(match["low"]) * scale
    high = _parse_bound(match["high"]) * scale if match["high"] else low
    is_unbounded = match["above"] or match["plus"]
    return 0 if match["below"] else low, math.inf if is_unbounded else high


def _parse_bound(text: str) -> float:
    return float(text[:-1]) * 1000 if text.endswith("k") else float(text)
