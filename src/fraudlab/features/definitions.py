"""One column of `Claims`, together with the transformer that computes it."""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Column
from fraudlab.data.sources import CLAIMS_TABLE
from fraudlab.data.table import Table
from fraudlab.features.transformer import FittedTransformer

MISSING_LEVEL = "(missing)"
OTHER_LEVEL = "(other)"  # the pool of rare and unseen levels


@dataclass(frozen=True)
class Feature:
    """One output of a fitted transformer.

    Attributes:
        transformer: The fitted transformer that computes the values.
        output_index: The feature's index in `transformer.columns`.
    """

    transformer: FittedTransformer
    output_index: int = 0

    @property
    def column(self) -> Column:
        return self.transformer.columns[self.output_index]

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The columns of the claims table that the feature is computed from."""
        return self.transformer.required_columns[CLAIMS_TABLE]

    @property
    def is_calendar(self) -> bool:
        """Whether the feature is a date, or the month of one."""
        return self.transformer.is_calendar

    @property
    def is_source_value(self) -> bool:
        """Whether the feature is the number or the level of its only source column."""
        return self.transformer.is_source_value

    @property
    def is_quantity(self) -> bool:
        """Whether values are high or low, unlike levels, dates and hours."""
        return self.transformer.is_quantity and not self.column.levels

    def transform(self, table: Table, row_indices: np.ndarray) -> np.ndarray:
        """Return float32 values of shape (row_count,)."""
        return self.transformer.transform(table, row_indices)[:, self.output_index]

    def format_value(self, value: float) -> str:
        """Format a value as the user would write it."""
        if np.isnan(value):
            return MISSING_LEVEL
        if levels := self.column.levels:
            return levels[int(np.clip(round(value), 0, len(levels) - 1))]
        return self.transformer.format_number(value)
