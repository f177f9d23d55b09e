"""Parsing durations of several terms, as pandas, Python, ISO 8601, .NET and SQL write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlab.data.io.raw_table import match_regex

SECONDS_PER_UNIT = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}

_NUMBER = r"\d+(?:\.\d+)?"
_TERM_SUFFIXES = {
    "weeks": "weeks?|w",
    "days": "days?|d",
    "hours": "hours?|hrs?|h",
    "minutes": "minutes?|mins?|m",
    "seconds": "seconds?|secs?|s",
}
_TERMS = "".join(
    rf"(?:(?P<{unit}>{_NUMBER}) ?(?:{suffix}),? ?)?" for unit, suffix in _TERM_SUFFIXES.items()
)
_DURATION = (
    rf"^(?P<sign>[-+]?){_TERMS}(?:(?P<time_sign>[-+]?)(?P<time_hours>\d+)"
    rf":(?P<time_minutes>[0-5]\d)(?::(?P<time_seconds>{_NUMBER}))?)?$"
)
# "320d" and "50:50" are more often codes, so a duration needs two terms or the form h:mm:ss.
_COMPOUND = r"\d ?[a-z]+,? ?[-+]?\d|\d:\d\d:\d\d"
# (pattern, replacement): other notations, rewritten as terms.
_REWRITES = (
    (rf"^(-?)p({_NUMBER}[wd])$", r"\1\2 0s"),  # ISO 8601
    (rf"^(-?)p({_NUMBER}d)?t(\d[\d.hms]*)$", r"\1 0w\2\3"),  # ISO 8601 with a time part
    (rf"^([-+]?)(\d+)[. ](\d\d):(\d\d):({_NUMBER})$", r"\1\2d\3h\4m\5s"),  # .NET and SQL
    (r"^(-?) ", r"\1"),
)
_COMPACT_TIMESTAMP = r"^[-+]?[1-9]\d{4,}[. ]\d\d:"  # 20240225 14:30:00 is a timestamp


def parse_durations(texts: pa.Array) -> np.ndarray:
    """Parse lower-case `texts` as days; NaN where a text is not a compound duration."""
    days = np.full(len(texts), np.nan)
    indices = np.flatnonzero(match_regex(texts, r"^-?p[t\d]|" + _COMPOUND))
    if not len(indices):
        return days
    texts = texts.take(indices)
    is_timestamp = match_regex(texts, _COMPACT_TIMESTAMP)
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    valid_indices = np.flatnonzero(match_regex(texts, _DURATION) & ~is_timestamp)
    extracted = pc.extract_regex(texts.take(valid_indices), _DURATION)
    term_seconds = sum(
        _parse_term(extracted.field(unit)) * seconds for unit, seconds in SECONDS_PER_UNIT.items()
    )
    time_seconds = sum(
        _parse_term(extracted.field(f"time_{unit}")) * SECONDS_PER_UNIT[unit]
        for unit in ("hours", "minutes", "seconds")
    )
    is_negative = match_regex(extracted.field("sign"), "-")
    # In "-1 days +23:00:00" the leading sign belongs to the days alone.
    is_time_negative = match_regex(extracted.field("time_sign"), "-")
    is_time_negative = is_time_negative | (is_negative & (term_seconds == 0))
    total_seconds = np.where(is_negative, -1, 1) * term_seconds
    total_seconds += np.where(is_time_negative, -1, 1) * time_seconds
    days[indices[valid_indices]] = total_seconds / SECONDS_PER_UNIT["days"]
    return days


def _parse_term(texts: pa.Array) -> np.ndarray:
    """Parse the number of one term. An absent term is the empty string, and counts as 0."""
    return pc.utf8_lpad(texts, 1, "0").cast(pa.float64()).to_numpy()
