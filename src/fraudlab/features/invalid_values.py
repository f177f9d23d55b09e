"""Cells that a fitted preprocessor cannot use: unparsable values and unseen levels."""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.schema.field_parsing import PARSERS
from fraudlab.data.schema.fields import Field
from fraudlab.data.sources import CLAIMS_TABLE
from fraudlab.data.table import Table
from fraudlab.features.preprocessor import Preprocessor

_UNSEEN_LEVEL = "was not seen in training"


@dataclass(frozen=True, eq=False)
class InvalidValues:
    """The cells of one column that have one problem.

    Attributes:
        field: The column.
        is_invalid_text: A mask over the column's distinct texts.
        problem: A predicate that completes "the value ...", such as "is not a number".
    """

    field: Field
    is_invalid_text: np.ndarray
    problem: str

    def find_rows(self, row_indices: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return a mask over `row_indices`."""
        return self.is_invalid_text[self.field.raw_column.codes[row_indices]]


def find_invalid_values(preprocessor: Preprocessor, table: Table) -> tuple[InvalidValues, ...]:
    """Find the unparsable values and unseen levels in the inputs of `preprocessor`."""
    candidates = []
    for source in preprocessor.sources:
        field = table.get_field(source.name)
        if field.is_invalid is not None:
            problem = f"is not a {field.role}" if field.role in PARSERS else _UNSEEN_LEVEL
            candidates.append(InvalidValues(field, field.is_invalid, problem))
    for transformer in preprocessor.transformers:
        if (is_unseen := transformer.find_unseen_texts(table)) is not None:
            field = table.get_field(transformer.required_columns[CLAIMS_TABLE][0])
            candidates.append(InvalidValues(field, is_unseen, _UNSEEN_LEVEL))
    return tuple(candidate for candidate in candidates if candidate.is_invalid_text.any())
