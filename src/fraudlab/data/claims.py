"""The feature matrix that passes between stages, with its schema and labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from fraudlab.errors import UserError

if TYPE_CHECKING:
    from fraudlab.data.flags import Flag

ColumnRole = Literal["number", "ordered", "category"]


@dataclass(frozen=True)
class Column:
    """The schema of one column of `Claims.values`.

    Attributes:
        name: The feature's name, unique among the columns.
        role: How values are encoded. NaN is a missing value in every role.
            `number`: a quantity or, with `levels`, a label-encoded category that is treated as one.
            `ordered`: an index into `levels`, which are in ascending order.
            `category`: an index into unordered `levels`. If the training rows had missing values,
            those have a level of their own, and NaN is a value that has no level.
        levels: The text of each code.
        flag: Which values are suspicious, if the feature is a red flag.
        group: A name that all outputs of one custom transformer share. Selectors and explainers
            do not read it.
    """

    name: str
    role: ColumnRole
    levels: tuple[str, ...] = ()
    flag: "Flag | None" = None
    group: str | None = None


@dataclass(frozen=True, eq=False)
class Claims:
    """Preprocessed claims, with one column per feature and categories as codes.

    Attributes:
        values: float32, of shape (row_count, column_count).
        columns: The schema of each column.
        labels: int8, of shape (row_count,), with 1 for fraud. None for unlabelled claims.
    """

    values: np.ndarray
    columns: tuple[Column, ...]
    labels: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def known_labels(self) -> np.ndarray:
        """The labels, for a stage that requires them. Raises `UserError` if there are none."""
        if self.labels is None:
            raise UserError("This method needs labelled claims. Set dataset.target.")
        return self.labels

    def take(self, rows: np.ndarray | slice) -> Self:
        """Select rows by indices, a mask or a slice."""
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, values=self.values[rows], labels=labels)

    def select_columns(self, names: Collection[str]) -> Self:
        """Select the columns in `names`, preserving their current order."""
        column_indices = [index for index, name in enumerate(self.names) if name in names]
        if len(column_indices) == len(self.columns):
            return self
        columns = tuple(self.columns[index] for index in column_indices)
        return replace(self, values=self.values[:, column_indices], columns=columns)


def concatenate_claims(parts: Sequence[Claims]) -> Claims:
    """Stack the rows of labelled claims that have the same columns."""
    values = np.concatenate([part.values for part in parts])
    labels = np.concatenate([part.known_labels for part in parts])
    return Claims(values, parts[0].columns, labels)
