"""The out-of-time split."""

from dataclasses import dataclass, replace

import numpy as np

from fraudlab.data.normalization import normalize_column_name
from fraudlab.data.splits.base import NO_ROWS, Fold, Split, check_fractions
from fraudlab.data.splits.partitions import find_missing_class
from fraudlab.data.table import Table
from fraudlab.errors import ParameterError, UserError
from fraudlab.formatting import format_list
from fraudlab.validation import check_boolean


@dataclass(frozen=True)
class Forward(Split):
    """Trains on the earliest claims, validates on the next, and tests on the latest.

    Rows with equal times stay together, and rows without a time are excluded. Groups are ignored,
    because a claimant's earlier claims are known when a later one is scored.

    Attributes:
        test: The fraction of rows for testing.
        validation: The fraction of the non-test rows for validation.
        test_from: The first test period, such as 1996 or "2015-02". It overrides `test`.
        whole_periods: Whether the test rows start with a year or month, if one begins near `test`.
    """

    test: float = 0.25
    validation: float = 0.2
    test_from: str | int | None = None
    whole_periods: bool = True

    is_temporal = True

    def __post_init__(self) -> None:
        check_fractions(self.test, self.validation)
        check_boolean("split.whole_periods", self.whole_periods)

    def make_folds(self, table: Table, seed: int) -> list[Fold]:
        row_indices = self._get_usable_rows(table)
        if self.test_from is None:
            start_time = self._find_test_start(table, row_indices)
        else:
            start_time = self._find_named_period_start(table)
        remainder, test = _split_at_time(table, row_indices, start_time)
        return [self._make_fold(table, 0, remainder, test, seed)]

    def make_inner_folds(
        self, table: Table, row_indices: np.ndarray, fold_count: int, seed: int
    ) -> list[Fold]:
        """Return expanding-window folds, whose test periods partition the later half."""
        time = _get_time(table)[row_indices]
        fractions = [(index + 1) / fold_count / 2 for index in range(fold_count)]
        start_times = np.unique([_find_start_time(time, fraction) for fraction in fractions])
        folds: list[Fold] = []
        for start_time, end_time in zip(start_times, [*start_times[1:], np.inf], strict=True):
            train, test = _split_at_time(table, row_indices[time < end_time], start_time)
            # A period without frauds cannot rank models, but the other periods can.
            if not (find_missing_class(table, train) or find_missing_class(table, test)):
                folds.append(Fold(len(folds), train, NO_ROWS, test))
        if not folds:
            raise UserError(
                f"None of {fold_count} periods of the training rows holds both fraudulent and "
                "legitimate claims to tune on. Use fewer folds or more claims."
            )
        return folds

    def make_search_folds(
        self,
        table: Table,
        row_indices: np.ndarray,
        *,
        fold_count: int,
        repeat_count: int,
        seed: int,
    ) -> list[Fold]:
        """Skip the period after each fold's training rows, and test on all later periods.

        Fraud is autocorrelated, so the next period alone would reward memorizing a recent pattern.
        The folds are deterministic, and so are not repeated.
        """
        period_folds = self.make_inner_folds(table, row_indices, fold_count + 2, seed)
        folds = []
        for index, fold in enumerate(period_folds[:-1]):
            test = np.sort(np.concatenate([later.test for later in period_folds[index + 1 :]]))
            folds.append(replace(fold, test=test))
        return (folds or period_folds)[:fold_count]

    def _get_usable_rows(self, table: Table) -> np.ndarray:
        return np.flatnonzero(~np.isnan(_get_time(table)))

    def _split_fraction(
        self, table: Table, row_indices: np.ndarray, fraction: float, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Split off the latest `fraction`, or up to twice that if it has too few frauds."""
        time = _get_time(table)[row_indices]
        start_time = _find_start_time(time, fraction)
        if table.labels is not None and table.labels[row_indices].any():
            fraud_times = np.sort(time[table.labels[row_indices] == 1])
            min_fraud_count = int(np.ceil(len(fraud_times) * fraction / 2))
            earliest_start = _find_start_time(time, min(2 * fraction, (1 + fraction) / 2))
            start_time = min(start_time, max(fraud_times[-min_fraud_count], earliest_start))
        return _split_at_time(table, row_indices, start_time)

    def _find_test_start(self, table: Table, row_indices: np.ndarray) -> float:
        """Prefer the coarsest period boundary whose test fraction is within a third of `test`."""
        time = _get_time(table)[row_indices]
        for periods in table.periods if self.whole_periods else ():
            if len(periods.names) > 1:
                codes = periods.codes[row_indices]
                is_test = codes >= _find_start_time(codes, self.test)
                if abs(is_test.mean() - self.test) <= self.test / 3:
                    return time[is_test].min()
        return _find_start_time(time, self.test)

    def _find_named_period_start(self, table: Table) -> float:
        requested_name = normalize_column_name(str(self.test_from))
        for periods in table.periods:
            names = [normalize_column_name(name) for name in periods.names]
            if requested_name in names:
                return _get_time(table)[periods.codes == names.index(requested_name)].min()
        examples = format_list(periods.names[-1] for periods in table.periods)
        raise ParameterError(
            "split.test_from", self.test_from, f"a period that has claims, such as {examples}"
        )


def _get_time(table: Table) -> np.ndarray:
    if table.time is None:
        dates = [field.name for field in table.fields if field.role == "date"]
        suggestion = f": {format_list(dates)}" if dates else ", or to parts like [year,month]"
        raise UserError(
            "split=forward needs the time of each claim. Set dataset.time to a date "
            f"column{suggestion}."
        )
    return table.time


def _find_start_time(time: np.ndarray, fraction: float) -> float:
    """Return the time from which the rows are closest to `fraction`. It is never the earliest."""
    distinct_times, counts = np.unique(time, return_counts=True)
    if len(distinct_times) < 2:
        raise UserError(
            "dataset.time has too few distinct values to put training, validation and test "
            "claims one after another. Name a finer column, or several, like [year,month]."
        )
    later_fractions = 1 - np.cumsum(counts)[:-1] / len(time)
    return distinct_times[1:][np.argmin(np.abs(later_fractions - fraction))]


def _split_at_time(
    table: Table, row_indices: np.ndarray, start_time: float
) -> tuple[np.ndarray, np.ndarray]:
    time = _get_time(table)[row_indices]
    return row_indices[time < start_time], row_indices[time >= start_time]
