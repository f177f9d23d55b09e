"""Random splits. They are stratified by label, and keep each `dataset.group` in one partition."""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.splits.base import Fold, Split, check_fractions
from fraudlab.data.splits.partitions import assign_partitions, check_partitions
from fraudlab.data.table import Table
from fraudlab.errors import ParameterError, UserError
from fraudlab.seeding import SeedKey, derive_seed
from fraudlab.validation import check_integer, check_number


@dataclass(frozen=True)
class Holdout(Split):
    """One fold, whose validation rows are taken from the non-test rows.

    Attributes:
        test: The fraction of all rows for testing.
        validation: The fraction of the non-test rows for validation.
    """

    test: float = 0.3
    validation: float = 0.2

    def __post_init__(self) -> None:
        check_fractions(self.test, self.validation)

    def make_folds(self, table: Table, seed: int) -> list[Fold]:
        test_seed = derive_seed(seed, SeedKey.TEST_SPLIT)
        remainder, test = self._split_fraction(table, np.arange(len(table)), self.test, test_seed)
        return [self._make_fold(table, 0, remainder, test, seed)]


@dataclass(frozen=True)
class ThreeWay(Split):
    """One fold, with both fractions relative to the table.

    Attributes:
        test: The fraction of all rows for testing.
        validation: The fraction of all rows for validation.
    """

    test: float = 0.15
    validation: float = 0.15

    def __post_init__(self) -> None:
        check_fractions(self.test, self.validation)
        if self.test + self.validation >= 1:
            raise UserError(
                f"split.test={self.test} and split.validation={self.validation} leave no rows "
                "to train on. Their sum must be below 1."
            )

    def make_folds(self, table: Table, seed: int) -> list[Fold]:
        return Holdout(self.test, self.validation / (1 - self.test)).make_folds(table, seed)


@dataclass(frozen=True)
class KFold(Split):
    """Repeated k-fold cross-validation.

    Attributes:
        k: The number of folds per repeat.
        repeats: The number of independent partitions. Each tests every row once.
        validation: The fraction of each fold's non-test rows for validation.
    """

    k: int = 5
    repeats: int = 1
    validation: float = 0.2

    prefers_final_fit = True

    def __post_init__(self) -> None:
        check_integer("split.k", self.k, minimum=2)
        check_integer("split.repeats", self.repeats)
        check_number("split.validation", self.validation, 0, 1, brackets="[)")

    def make_folds(self, table: Table, seed: int) -> list[Fold]:
        if self.k > len(table):
            raise ParameterError("split.k", self.k, f"at most the number of claims, {len(table):,}")
        row_indices = np.arange(len(table))
        folds: list[Fold] = []
        for repeat in range(self.repeats):
            repeat_seed = derive_seed(seed, SeedKey.KFOLD_REPEAT, repeat)
            partitions = assign_partitions(table, row_indices, [1 / self.k] * self.k, repeat_seed)
            test_sets = [row_indices[partitions == index] for index in range(self.k)]
            for test in test_sets:
                check_partitions(table, {"test": test}, hint="a lower split.k")
            for index, test in enumerate(test_sets):
                remainder = row_indices[partitions != index]
                folds.append(self._make_fold(table, len(folds), remainder, test, seed))
        return folds
