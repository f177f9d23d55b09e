"""Claim amounts: the loss from paying a claim that is a fraud."""

import numpy as np

from fraudlab.data.io.raw_table import RawTable
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.schema.field_parsing import PARSERS, parse_quantities
from fraudlab.data.table import Table
from fraudlab.errors import UserError

_MIN_NUMERIC_FRACTION = 0.5


def parse_amounts(raw_table: RawTable, name: str, declared_options: ParseOptions) -> np.ndarray:
    """Parse column `name` as numbers of shape (row_count,), with NaN where there is none."""
    candidates = {name: PARSERS["number"](raw_table.columns[name])}
    fields = parse_quantities(raw_table, candidates, {name: ParseOptions()}, declared_options)
    return fields[name].get_values()


def compute_amounts(table: Table, column: str) -> np.ndarray:
    """Return each claim's amount, imputing the median. `column` need not be a feature."""
    raw_table = RawTable(table.name, {field.name: field.raw_column for field in table.fields})
    field = table.get_field(raw_table.require_column(column, "threshold.amount"))
    if field.role == "number" and field.lookup is not None:
        amounts = field.get_values()
    else:
        amounts = parse_amounts(raw_table, field.name, field.parse_options)
    if any(other.derived_from == field.name for other in table.fields):
        raise UserError(
            f"threshold.amount names {field.name!r}, which mixes currencies or units. Convert the "
            "column to one currency."
        )
    is_numeric = np.isfinite(amounts)
    if is_numeric.mean() < _MIN_NUMERIC_FRACTION:
        raise UserError(
            f"threshold.amount names {field.name!r}, but only {is_numeric.mean():.0%} of its cells "
            "are numbers. Name a column of amounts, or use threshold.loss."
        )
    return np.where(is_numeric, amounts, np.median(amounts[is_numeric]))
