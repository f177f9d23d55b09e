"""The interface of a split, with stratified random defaults."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fraudlab.data.splits.partitions import assign_partitions, check_partitions
from fraudlab.data.table import Table
from fraudlab.seeding import SeedKey, derive_seed
from fraudlab.validation import check_number

EARLY_STOPPING_FRACTION = 0.15
FINAL_FOLD_NUMBER = -1
NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Fold:
    """Disjoint, ascending row indices into a table.

    Attributes:
        number: The fold's index within its split, or `FINAL_FOLD_NUMBER`.
        train: The rows that the model is fitted on.
        validation: The rows that set thresholds and calibration. May be empty.
        test: The rows that metrics are computed on. Empty in a final fit.
    """

    number: int
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


class Split(ABC):
    """A way to partition rows. By default it is random, stratified, and keeps groups together.

    Attributes:
        validation: The fraction of rows for validation. Each subclass says of which rows.
        is_temporal: Whether the test rows are later than the training rows.
        prefers_final_fit: Whether a sweep's winner is refitted even if its bound is already valid.
    """

    validation: float
    is_temporal: ClassVar[bool] = False
    prefers_final_fit: ClassVar[bool] = False

    @abstractmethod
    def make_folds(self, table: Table, seed: int) -> list[Fold]:
        """Return the outer folds, on whose test rows a run is evaluated."""

    def make_final_fold(self, table: Table, fraction: float, seed: int) -> Fold:
        """Hold out `fraction` of all rows for validation, for a final fit that is not tested."""
        row_indices = self._get_usable_rows(table)
        train, validation = self._split_fraction(table, row_indices, fraction, seed)
        check_partitions(table, {"training": train, "validation": validation})
        return Fold(FINAL_FOLD_NUMBER, train, validation, NO_ROWS)

    def split_early_stopping(
        self, table: Table, row_indices: np.ndarray, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Split training rows into rows to fit on, and rows for early stopping and selection."""
        train, early_stopping = self._split_fraction(
            table, row_indices, EARLY_STOPPING_FRACTION, derive_seed(seed, SeedKey.INNER_SPLIT)
        )
        check_partitions(table, {"training": train, "early stopping": early_stopping})
        return train, early_stopping

    def make_inner_folds(
        self, table: Table, row_indices: np.ndarray, fold_count: int, seed: int
    ) -> list[Fold]:
        """Return cross-validation folds within the training rows. Each is scored on `test`."""
        fractions = [1 / fold_count] * fold_count
        seed = derive_seed(seed, SeedKey.INNER_FOLDS)
        partitions = assign_partitions(table, row_indices, fractions, seed)
        folds = []
        for number in range(fold_count):
            train, test = row_indices[partitions != number], row_indices[partitions == number]
            check_partitions(table, {"training": train, "test": test}, hint="fewer folds")
            folds.append(Fold(number, train, NO_ROWS, test))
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
        """Return inner folds that imitate the outer test, for a model's own search."""
        folds = []
        for repeat in range(repeat_count):
            repeat_seed = derive_seed(seed, repeat)
            folds += self.make_inner_folds(table, row_indices, fold_count, repeat_seed)
        return folds

    def attach_timeline(self, table: Table) -> Table:
        """Return the table with the time that this split orders its rows by."""
        return table

    def _get_usable_rows(self, table: Table) -> np.ndarray:
        return np.arange(len(table))

    def _split_fraction(
        self, table: Table, row_indices: np.ndarray, fraction: float, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Split `row_indices` into the remainder and about `fraction` of them, in that order."""
        partitions = assign_partitions(table, row_indices, [1 - fraction, fraction], seed)
        return row_indices[partitions == 0], row_indices[partitions == 1]

    def _make_fold(
        self, table: Table, number: int, remainder: np.ndarray, test: np.ndarray, seed: int
    ) -> Fold:
        """Return a fold whose validation rows are the fraction `validation` of `remainder`."""
        check_partitions(table, {"training": remainder, "test": test})
        if not self.validation:
            return Fold(number, remainder, NO_ROWS, test)
        seed = derive_seed(seed, number, SeedKey.VALIDATION_SPLIT)
        train, validation = self._split_fraction(table, remainder, self.validation, seed)
        check_partitions(table, {"training": train, "validation": validation})
        return Fold(number, train, validation, test)


def check_fractions(test: float, validation: float) -> None:
    check_number("split.test", test, 0, 1, brackets="()")
    check_number("split.validation", validation, 0, 1, brackets="[)")
