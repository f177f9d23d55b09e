"""Parsing dates and timestamps as days since 1970-01-01. The time of day is the fraction."""

import datetime
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from fraudlab.data.io.raw_table import RawColumn, match_regex
from fraudlab.data.normalization import clean_text
from fraudlab.data.parsing.ambiguity import DAY_FIRST, ParseCandidates

_SECONDS_PER_DAY = 86_400
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_EXCEL_EPOCH = datetime.date(1899, 12, 30).toordinal() - _EPOCH
_MIN_DAY = datetime.date(1800, 1, 1).toordinal() - _EPOCH
_MAX_DAY = datetime.date(2200, 1, 1).toordinal() - _EPOCH
_MAX_TWO_DIGIT_YEAR = 2039
_MAX_DATE_LENGTH = 40

_DAY_AND_TIME = (
    r"^(?P<day>.*?)(?:(?:[t:_]|,?\s+(?:at |um |à |- )?)(?P<hour>[012]?\d):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?[\s\p{Z}]*(?:(?P<meridiem>[ap])\.?m\.?)?"
    r"\s*(?:z|[a-z]{3,4})?\s*(?:[-+]\d\d?:?(?:\d\d)?)?"
    r"\s*(?:\[?[a-z]+/[a-z_/]+\]?|\([a-z ]+\)|[a-z]{3,4})?)?$"
)
# (pattern, replacement), applied in order: other notations, rewritten for _DAY_AND_TIME.
_REWRITES = (
    (r"\n", " "),
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3"),
    (r"^((?:19|20)\d{6})[t _-]?(\d\d)(\d\d)(\d\d)(?:\.\d+)?z?$", r"\1 \2:\3:\4"),
    (r"^((?:19|20)\d{6})[t _-]([012]\d)([0-5]\d)z?$", r"\1 \2:\3"),
    (r"^(\d+[-/.]\w+[-/.]\d+)-(\d\d?:\d\d)", r"\1 \2"),
    # Db2, and file names
    (r"^(\d{4}-\d\d-\d\d)[t _-](\d\d)[._-](\d\d)[._-](\d\d)", r"\1 \2:\3:\4"),
    (r"^(\d\d?-[a-z]{3}-\d+ \d\d?)\.(\d\d)\.(\d\d)", r"\1:\2:\3"),  # Oracle
    (r"^(\d{4}):(\d\d):(\d\d) ", r"\1-\2-\3 "),  # Exif
    (r"^(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?),? (?:on |- )?(.*\d)$", r"\2 \1"),  # time first
    (r"^(.*\d,? \d\d?) ?([ap]m)$", r"\1:00 \2"),
    (r"^(\d+[-/.]\d+[-/.]\d+ \d\d?)[.h](\d\d)(?:\.\d\d)?$", r"\1:\2"),
    (r"^(.*) (\d\d:\d\d:\d\d) (?:[a-z]{3,4} )?(\d{4})$", r"\1 \3 \2"),  # Java and Unix
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ] ?(\d\d?)(?:[-/. ] ?(\d\d?)\.?)?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(?:(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)|(\d\d?)[-/](\d{4}))")
_YEAR_MONTH = re.compile(r"((?:19|20)\d\d)(\d\d)")
# A spreadsheet drops the leading 0 of 01022024.
_COMPACT_YEAR_LAST = re.compile(r"(\d\d?)(\d\d)((?:19|20)\d\d)")
# German, French, Spanish, Italian, Portuguese and Dutch.
_OTHER_MONTHS = (
    "januar jänner janvier janv enero ene gennaio gen janeiro januari",
    "februar février févr fév febrero febbraio fevereiro fev februari",
    "märz mär mrz mars marzo março maart mrt",
    "avril avr abril abr aprile",
    "mai mayo maggio mag maio mei",
    "juni juin junio giugno giu junho",
    "juli juillet juil julio luglio lug julho",
    "août agosto ago augustus",
    "septembre septiembre settembre set setembro",
    "oktober okt octobre octubre ottobre ott outubro out",
    "novembre noviembre novembro",
    "dezember dez décembre déc diciembre dic dicembre dezembro",
)
_SHORT_DATE = r"^(?P<first>\d\d)[-/.](?:0[1-9]|1[0-2])[-/.](?P<last>[0-3]\d)(?:\s|$)"
_EXCEL_SERIAL = re.compile(r"[1-7]\d{4}([.,]\d+)?")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?")  # in seconds or milliseconds


class _ParserInfo(parser.parserinfo):
    """dateutil's vocabulary, with more month names and a fixed century pivot."""

    JUMP = [*parser.parserinfo.JUMP, "de"]  # noqa: RUF012
    MONTHS = [  # noqa: RUF012
        (*english, *others.split())  # type: ignore[misc]
        for english, others in zip(parser.parserinfo.MONTHS, _OTHER_MONTHS, strict=True)
    ]

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        # dateutil's own pivot moves with the current date, which would change results over time.
        if year >= 100 or century_specified:
            return year
        return year + (2000 if year + 2000 <= _MAX_TWO_DIGIT_YEAR else 1900)


_PARSER_INFO = _ParserInfo()


def parse_dates(raw_column: RawColumn) -> ParseCandidates:
    """Parse each text both day-first and month-first."""
    days = np.full((2, len(raw_column.texts)), np.nan)
    indices = np.flatnonzero(~raw_column.is_missing)
    try:
        timestamps = raw_column.texts.take(indices).cast(pa.timestamp("ns"))
        days[:, indices] = timestamps.cast(pa.int64()).to_numpy() // 10**9 / _SECONDS_PER_DAY
    except pa.ArrowInvalid:  # not all ISO 8601
        days[:, indices] = _parse_formatted(raw_column.lowercase_texts.take(indices))
    days[(days < _MIN_DAY) | (days > _MAX_DAY)] = np.nan
    return ParseCandidates(DAY_FIRST, raw_column, *days)


def correct_birth_century(raw_column: RawColumn, days: np.ndarray) -> np.ndarray:
    """Move the dates that have a two-digit year into the range 1920 to 2019."""
    pivot_day = _compute_day(2020, 1)
    is_too_late = (days >= pivot_day) & ~match_regex(raw_column.lowercase_texts, r"\d{4}")
    return np.where(is_too_late, days - (pivot_day - _compute_day(1920, 1)), days)


def starts_with_short_year(raw_column: RawColumn) -> bool:
    """Return whether texts such as 23-02-05 start with a few years and end in days of a month."""
    is_short_date = match_regex(raw_column.lowercase_texts, _SHORT_DATE)
    parts = pc.extract_regex(raw_column.lowercase_texts.filter(is_short_date), _SHORT_DATE)
    first_parts, last_parts = (set(part.to_pylist()) for part in parts.flatten())
    has_many_last_parts = len(last_parts) > max(2 * len(first_parts), 15)
    ends_in_days = has_many_last_parts and "28" <= max(last_parts) <= "31"
    return ends_in_days and len(parts) > len(raw_column.texts) / 2


def _parse_formatted(texts: pa.Array) -> np.ndarray:
    """Return the day-first and the month-first values, of shape (2, text_count)."""
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    day_texts, *time_texts, meridiems = pc.extract_regex(texts, _DAY_AND_TIME).flatten()
    # Without their times, few texts are distinct.
    encoded_days = day_texts.dictionary_encode()
    distinct_days = [_parse_day(clean_text(text)) for text in encoded_days.dictionary.to_pylist()]
    days = np.array(distinct_days).T[:, encoded_days.indices.to_numpy()]

    hours, minutes, seconds = map(_parse_time_part, time_texts)
    is_12_hour = pc.binary_length(meridiems).to_numpy() > 0
    is_pm = pc.equal(meridiems, "p").to_numpy(zero_copy_only=False)
    hours = np.where(is_12_hour, hours % 12 + 12 * is_pm, hours)
    seconds_of_day = hours * 3600 + minutes * 60 + seconds
    return (days * _SECONDS_PER_DAY + seconds_of_day) / _SECONDS_PER_DAY


def _parse_time_part(texts: pa.Array) -> np.ndarray:
    """Parse hours, minutes or seconds. An absent part is the empty string, and counts as 0."""
    return pc.utf8_lpad(texts, 1, "0").cast(pa.int64()).to_numpy()


def _parse_day(text: str) -> tuple[float, float]:
    """Return the day-first and the month-first value of a date without a time."""
    if _EXCEL_SERIAL.fullmatch(text):
        day = float(text.replace(",", ".")) + _EXCEL_EPOCH
    elif match := _YEAR_LAST.fullmatch(text) or _COMPACT_YEAR_LAST.fullmatch(text):
        *parts, year = (int(part) for part in match.groups() if part)
        year = _PARSER_INFO.convertyear(year)
        return _compute_day(year, *reversed(parts)), _compute_day(year, *parts)
    elif match := _YEAR_FIRST.fullmatch(text) or _YEAR_MONTH.fullmatch(text):
        day = _compute_day(*(int(part) for part in match.groups() if part))
    elif _UNIX_TIME.fullmatch(text):
        day = int(text[:10]) / _SECONDS_PER_DAY
    else:
        day = _parse_named_month(text)
    return day, day


def _parse_named_month(text: str) -> float:
    """Parse a date such as "25 Feb 2024"; NaN if `text` has no month name."""
    if len(text) > _MAX_DATE_LENGTH:
        return np.nan
    if not any(map(_PARSER_INFO.month, re.findall(r"[^\W\d_]+", text))):
        return np.nan
    # A text without a year, such as "3 May", gets year 4, which is out of range.
    default = datetime.datetime(4, 1, 1)
    try:
        return parser.parse(text, _PARSER_INFO, default=default, ignoretz=True).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return np.nan


def _compute_day(year: int, month: int, day: int = 1) -> float:
    """Return the days since 1970-01-01, or NaN for a date that does not exist."""
    try:
        return datetime.date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return np.nan
