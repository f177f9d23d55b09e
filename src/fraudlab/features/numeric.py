"""Features from numeric columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Column
from fraudlab.data.flags import fit_flag
from fraudlab.data.schema.number_format import NumberFormat
from fraudlab.data.sources import CLAIMS_TABLE
from fraudlab.data.table import Table
from fraudlab.features.transformer import Encoder, FittedTransformer, make_lookup_encoder


@dataclass(frozen=True)
class NumericTransformer:
    """Passes a numeric column through, and records its units and scale.

    Attributes:
        source_column: The name of a field with the role `number`.
    """

    source_column: str

    def fit(self, table: Table, train_indices: np.ndarray) -> list["FittedNumber"]:
        field = table.get_field(self.source_column)
        column = Column(field.name, "number", flag=fit_flag(field, train_indices, {}))
        return [FittedNumber(column, NumberFormat.from_field(field))]


@dataclass(frozen=True)
class FittedNumber(FittedTransformer):
    """The values of a numeric column, unchanged.

    Attributes:
        column: The output, which has the name of its input column.
        recorded_format: The units and scale in training. Models of format 1 have none.
    """

    column: Column
    recorded_format: NumberFormat | None = None

    is_source_value = True

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column,)

    @property
    def required_columns(self) -> Mapping[str, tuple[str, ...]]:
        return {CLAIMS_TABLE: (self.column.name,)}

    @property
    def number_format(self) -> NumberFormat:
        """The format to read new claims with. Without a record, a red flag shows a 0/1 column."""
        if self.recorded_format is not None:
            return self.recorded_format
        flag = self.column.flag
        return NumberFormat(is_binary=flag is not None and flag.values in ((0,), (1,), (0, 1)))

    def make_encoder(self, table: Table) -> Encoder:
        field = table.get_field(self.column.name)
        return make_lookup_encoder(field.parsed_values, field.raw_column.codes)
