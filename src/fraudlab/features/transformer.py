"""The interfaces through which a table's columns become features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Protocol

import numpy as np

from fraudlab.data.claims import Column
from fraudlab.data.table import Table

# Maps row indices to one array of shape (row_count,) per output column. It is thread-safe.
Encoder = Callable[[np.ndarray], Sequence[np.ndarray]]


class FeatureTransformer(Protocol):
    """The unfitted rule for one column type."""

    def fit(self, table: Table, train_indices: np.ndarray) -> Sequence["FittedTransformer"]:
        """Learn from the training rows only.

        Outputs that need different input columns belong to separate fitted transformers, so that
        new claims need only the inputs of the selected features.
        """


class FittedTransformer(ABC):
    """An immutable function from a table's rows to one or more feature columns.

    A row's values may depend only on that row, and on rows and labels dated before its event time.

    Attributes:
        is_calendar: The outputs change as time passes, so later claims are expected to differ.
        is_source_value: The output is the number or the level of the only input column.
        is_quantity: It is meaningful to call a numeric output high or low.
    """

    is_calendar: ClassVar[bool] = False
    is_source_value: ClassVar[bool] = False
    is_quantity: ClassVar[bool] = True

    @property
    @abstractmethod
    def columns(self) -> tuple[Column, ...]:
        """The schema of the outputs."""

    @property
    @abstractmethod
    def required_columns(self) -> Mapping[str, tuple[str, ...]]:
        """The input columns by table, with the claims under `CLAIMS_TABLE`."""

    @abstractmethod
    def make_encoder(self, table: Table) -> Encoder:
        """Do the work that is needed once per table, so that blocks of rows encode quickly."""

    def transform(self, table: Table, row_indices: np.ndarray) -> np.ndarray:
        """Return float32 values of shape (row_count, column_count)."""
        return np.array(self.make_encoder(table)(row_indices), np.float32).T

    def find_unseen_texts(self, table: Table) -> np.ndarray | None:
        """Return a mask over the input column's texts that give a level unknown in training."""
        return None

    def format_number(self, value: float) -> str:
        """Format a value of an output that has no levels."""
        return np.format_float_positional(np.float32(value), trim="-")


def make_lookup_encoder(lookup: np.ndarray, text_codes: np.ndarray) -> Encoder:
    """Return the encoder of an output that has one value in `lookup` per distinct text."""
    lookup = lookup.astype(np.float32)
    return lambda row_indices: [lookup.take(text_codes.take(row_indices))]
