"""The category column that is derived from a numeric column of mixed units."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from fraudlab.data.io.raw_table import RawTable
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.parsing.units import NO_UNIT, Units
from fraudlab.data.schema.field_parsing import parse_levels
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.number_format import list_units
from fraudlab.errors import UserError
from fraudlab.formatting import format_list

_PREFIX = "unit of "


def add_unit_fields(fields: Mapping[str, Field]) -> dict[str, Field]:
    """Insert a unit field after each numeric feature whose cells have several units."""
    all_fields = {}
    for name, field in fields.items():
        all_fields[name] = field
        units = list_units(field) if field.is_feature and field.role == "number" else ()
        if len(units) <= 1:
            continue
        unit_field = derive_unit_field(field)
        if unit_field.name in fields:
            raise UserError(
                f"Column {name!r} mixes the units {format_list(filter(None, units))}, which need "
                f"the column name {unit_field.name!r}. Rename the existing column of that name."
            )
        all_fields[unit_field.name] = unit_field
    return all_fields


def derive_unit_field(field: Field) -> Field:
    """Build a field of the unit of each row of a numeric `field`, missing where it has none."""
    units = field.units or Units((NO_UNIT,), np.zeros(len(field.parsed_values), np.uint8))
    reason = f"derived: {field.name!r} mixes units"
    raw_column = units.to_raw_column(field.raw_column.codes)
    unit_field = parse_levels(_PREFIX + field.name, raw_column, ParseOptions(), reason)
    return replace(unit_field, derived_from=field.name)


def exclude_unit_columns(raw_table: RawTable, names: Iterable[object]) -> list[object]:
    """Drop the names of derived columns, which `refit` and `inspect` list among the file's own."""
    return [
        name
        for name in names
        if raw_table.find_column(name) is not None
        or raw_table.find_column(str(name).removeprefix(_PREFIX)) is None
    ]
