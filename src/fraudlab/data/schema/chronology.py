"""The order of a claim's dates: the loss, the report, and the events that follow the report.

Names select the loss and the report date where they are recognized, and lags do so otherwise.
Labels are not used. Each array of days has shape (sample_count,), with NaN for a missing date.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints import NameHints
from fraudlab.data.schema.name_hints.events import (
    is_claim_name,
    is_contract_name,
    is_loss_name,
    is_post_report_name,
    is_report_name,
)

_MAX_ROW_COUNT = 20_000
_MIN_ROW_COUNT = 12  # a sign test of 12 positive lags has p < 0.001
_MAX_EARLIER_FRACTION = 0.1  # tolerates mistyped dates
_MIN_LATER_FRACTION = 0.25  # the remainder may fall on the same day
_MIN_INTAKE_COVERAGE = 0.7  # the fraction of rows that have a loss date or a report date
_INTAKE_DAYS = 7
_MAX_REPORTING_DELAY_DAYS = 60  # of the median
_HALF_YEAR_DAYS = 365.25 / 2
_MAX_SETTLEMENT_DAYS = 730  # of the median
# Days since 1970 of 1901-01-01 and 2099-01-01. Exports write dates beyond them for "never".
_MIN_VALID_DAY, _MAX_VALID_DAY = -25_202, 47_117

Days = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class LateDate:
    """A date column that follows the reference date.

    Attributes:
        column: The column's name.
        later_fraction: The fraction of the rows with both dates in which this one is later.
        median_lag_days: The median number of days from the reference date to this one.
    """

    column: str
    later_fraction: float
    median_lag_days: float


@dataclass(frozen=True)
class Chronology:
    """The date columns by their position in the life cycle of a claim.

    Attributes:
        first_date: The column of the loss date, or else of the report date.
        reference_date: The column of the report date, or else of the loss date.
        late_dates: The columns that are filled in after the reference date.
    """

    first_date: str | None = None
    reference_date: str | None = None
    late_dates: tuple[LateDate, ...] = ()


def infer_chronology(
    fields: Iterable[Field], row_indices: np.ndarray, time_columns: Collection[str] = ()
) -> Chronology:
    """Order the date fields on `row_indices`. `time_columns` are those of `dataset.time`."""
    days = sample_days(fields, row_indices)
    candidates = [name for name in days if _is_intake_candidate(name, days[name])]
    if not candidates:
        return Chronology()
    first_date, reference_date = _find_intake_dates(days, candidates, time_columns)
    is_identified = reference_date is not None
    reference_date = reference_date or _find_latest_date(days, candidates)

    late_dates = []
    for name in days:
        lags = compute_lags(days[reference_date], days[name])
        if is_report_name(name) or is_loss_name(name) or not is_ordered(lags):
            continue
        if not is_post_report_name(name):
            # An unnamed date a few days after an inferred report date may be the true one.
            is_intake = not is_report_name(reference_date) and np.median(lags) <= _INTAKE_DAYS
            if not is_identified or is_intake or _is_scheduled(days, name, reference_date):
                continue
        late_dates.append(LateDate(name, float(np.mean(lags > 0)), float(np.median(lags))))
    return Chronology(first_date, reference_date, tuple(late_dates))


def sample_days(fields: Iterable[Field], row_indices: np.ndarray) -> dict[str, np.ndarray]:
    """Return each date field's integer days since 1970 on evenly spaced rows, sorted by name."""
    sample_indices = row_indices[:: len(row_indices) // _MAX_ROW_COUNT + 1]
    dates = sorted(
        (field for field in fields if field.role == "date"), key=lambda field: field.name
    )
    return {
        field.name: mask_sentinel_dates(np.floor(field.get_values(sample_indices)))
        for field in dates
    }


def mask_sentinel_dates(days: np.ndarray) -> np.ndarray:
    """Replace 1900-01-01, 1970-01-01, 9999-12-31 and similar sentinel values with NaN."""
    is_valid = (days > _MIN_VALID_DAY) & (days < _MAX_VALID_DAY) & (days != 0)
    return np.where(is_valid, days, np.nan)


def compute_lags(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the days from `start` to `end`, for the rows that have both."""
    lags = end - start
    return lags[~np.isnan(lags)]


def is_ordered(lags: np.ndarray) -> bool:
    """Return whether the lags are positive beyond chance, and almost never negative."""
    later_count = np.count_nonzero(lags > 0)
    if later_count < max(_MIN_ROW_COUNT, _MIN_LATER_FRACTION * len(lags)):
        return False
    return bool(np.count_nonzero(lags < 0) <= _MAX_EARLIER_FRACTION * later_count)


def is_earlier(field: Field, reference: Field, row_indices: np.ndarray) -> bool:
    """Return whether `field` holds dates that precede those of `reference` on `row_indices`."""
    if field.role != "date":
        return False
    days = sample_days([field, reference], row_indices)
    return is_ordered(compute_lags(days[field.name], days[reference.name]))


def _is_intake_candidate(name: str, days: np.ndarray) -> bool:
    """Return whether a date column may hold the loss date or the report date."""
    if (
        is_post_report_name(name)
        or is_contract_name(name)
        or NameHints.from_name(name).is_birth_date
    ):
        return False
    return is_report_name(name) or bool(np.mean(~np.isnan(days)) >= _MIN_INTAKE_COVERAGE)


def _find_intake_dates(
    days: Days, candidates: Sequence[str], time_columns: Collection[str]
) -> tuple[str | None, str | None]:
    """Return the first date and the reference date, or two Nones if nothing identifies them."""
    loss_dates = [name for name in candidates if is_loss_name(name)]
    claim_dates = [name for name in candidates if is_claim_name(name)]
    if report_dates := [name for name in candidates if is_report_name(name)]:
        report_date = max(report_dates, key=lambda name: np.count_nonzero(~np.isnan(days[name])))
        return next(iter(loss_dates + claim_dates), report_date), report_date
    if loss_dates and claim_dates:
        return loss_dates[0], _find_latest_date(days, loss_dates + claim_dates)

    origins = loss_dates + claim_dates + [name for name in candidates if name in time_columns]
    if not origins:
        followers = {name: _find_prompt_followers(days, name, candidates) for name in candidates}
        followed = {follower for names in followers.values() for follower in names}
        origins = [name for name in candidates if followers[name] and name not in followed]
    if not origins:
        return None, None
    # An origin that is too late misses a leak; one that is too early excludes the loss date.
    origin = _find_latest_date(days, origins)
    for name in candidates:
        if origin in _find_prompt_followers(days, name, [origin]) and not is_loss_name(origin):
            return name, origin
    followers_by_lag = _find_prompt_followers(days, origin, candidates)
    return origin, next(iter(followers_by_lag), origin)


def _find_prompt_followers(days: Days, origin: str, candidates: Sequence[str]) -> list[str]:
    """List the dates whose lag from `origin` could be a reporting delay, by median lag."""
    median_lags = {}
    for name in candidates:
        lags = compute_lags(days[origin], days[name])
        if is_ordered(lags):
            first_decile, median = np.quantile(lags, [0.1, 0.5])
            starts_promptly = first_decile <= _INTAKE_DAYS and median <= _MAX_REPORTING_DELAY_DAYS
            if starts_promptly or median <= 2 * _INTAKE_DAYS:
                median_lags[name] = median
    return sorted(median_lags, key=median_lags.__getitem__)


def _find_latest_date(days: Days, names: Sequence[str]) -> str:
    latest = names[0]
    for name in names[1:]:
        if np.sign(compute_lags(days[latest], days[name])).sum() > 0:
            latest = name
    return latest


def _is_scheduled(days: Days, name: str, reference_date: str) -> bool:
    """Return whether a future date is fixed in advance, as the expiry or renewal of a policy is."""
    lags = compute_lags(days[reference_date], days[name])
    if is_contract_name(name) or np.median(lags) > _MAX_SETTLEMENT_DAYS:
        return True
    # Losses fall evenly within a term, so the time to its end is uniform over the term.
    probabilities = np.array([0.25, 0.5, 0.75, 0.95])
    tolerance = 0.12 + 1 / np.sqrt(len(lags))
    quantiles = np.quantile(lags, probabilities)
    if any(
        np.abs(quantiles / (365 * years) - probabilities).max() <= tolerance for years in (1, 2, 3)
    ):
        return True
    return any(_is_anniversary(compute_lags(start, days[name])) for start in days.values())


def _is_anniversary(lags: np.ndarray) -> bool:
    """Return whether most lags are a positive multiple of half a year."""
    term_counts = np.maximum(np.round(lags / _HALF_YEAR_DAYS), 1)
    is_term_multiple = np.abs(lags - term_counts * _HALF_YEAR_DAYS) <= 4
    return len(lags) >= _MIN_ROW_COUNT and bool(is_term_multiple.mean() >= 0.7)
