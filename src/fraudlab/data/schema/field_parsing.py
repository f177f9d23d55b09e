"""Building fields of numbers, dates and levels from raw columns."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from fraudlab.data.io.raw_table import RawColumn, RawTable, make_text_array
from fraudlab.data.parsing.ambiguity import DAY_FIRST, DECIMAL, ParseCandidates, choose_options
from fraudlab.data.parsing.dates import correct_birth_century, parse_dates
from fraudlab.data.parsing.numbers import parse_numbers
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.parsing.units import NO_UNIT, convert_durations
from fraudlab.data.schema.digit_grouping import infer_preferences
from fraudlab.data.schema.fields import Field, Role, encode_levels
from fraudlab.data.schema.name_hints import NameHints
from fraudlab.data.schema.number_format import NumberFormat

PARSERS: dict[Role, Callable[[RawColumn], ParseCandidates]] = {
    "number": parse_numbers,
    "date": parse_dates,
}


def parse_quantities(
    raw_table: RawTable,
    candidates: Mapping[str, ParseCandidates],
    column_options: Mapping[str, ParseOptions],
    declared_options: ParseOptions,
    formats: Mapping[str, NumberFormat] | None = None,
) -> dict[str, Field]:
    """Build a number or date field for each column, resolving ambiguities across the file.

    Args:
        raw_table: The source, whose format may imply a decimal mark.
        candidates: The results of `PARSERS`, by column name.
        column_options: Each column's sentinel values and, in scoring, its training conventions.
        declared_options: The conventions that the user's settings give.
        formats: In scoring, the training format of each numeric column.
    """
    formats = formats or {}
    numbers = {name: each for name, each in candidates.items() if each.convention is DECIMAL}
    decimal_marks = choose_options(
        numbers,
        declared_option=declared_options.decimal,
        training_options={name: column_options[name].decimal for name in numbers},
        preferences=infer_preferences(numbers, formats),
        format_option=raw_table.decimal,
    )
    dates = {name: each for name, each in candidates.items() if each.convention is DAY_FIRST}
    date_orders = choose_options(
        dates,
        declared_option=declared_options.day_first,
        training_options={name: column_options[name].day_first for name in dates},
        preferences={},
    )
    fields = {}
    for name, decimal in decimal_marks.items():
        options = replace(column_options[name], decimal=decimal)
        field = _build_field(name, "number", numbers[name], options)
        fields[name] = _attach_units(field, numbers[name], formats.get(name, NumberFormat()))
    for name, day_first in date_orders.items():
        options = replace(column_options[name], day_first=day_first)
        fields[name] = _build_field(name, "date", dates[name], options)
    return fields


def parse_levels(
    name: str,
    raw_column: RawColumn,
    options: ParseOptions,
    reason: str = "",
    *,
    keep_zeros: bool = True,
) -> Field:
    """Build a category field. With `keep_zeros`, 0412 and 412 are two levels."""
    raw_column = raw_column.deduplicate_texts()
    lookup, levels = encode_levels(raw_column, options.missing, keep_zeros=keep_zeros)
    level_options = ParseOptions(missing=options.missing)
    return Field(name, "category", reason, raw_column, lookup, levels, parse_options=level_options)


def _build_field(
    name: str, role: Role, candidates: ParseCandidates, options: ParseOptions
) -> Field:
    raw_column = candidates.raw_column
    values = candidates.get_values(options.day_first if role == "date" else options.decimal)
    is_missing = raw_column.find_missing(options.missing)
    if options.missing:
        # Sentinels also match by value, so that 0 covers "0.00".
        is_missing = is_missing | np.isin(values, _parse_sentinels(role, options))
    if role == "date" and NameHints.from_name(name).is_birth_date:
        values = correct_birth_century(raw_column, values)
    return Field(
        name,
        role,
        reason=f"{role}s",
        raw_column=raw_column,
        lookup=np.where(is_missing, np.nan, values + 0.0),  # adding 0 turns -0 into 0
        is_invalid=np.isnan(values) & ~is_missing,
        parse_options=options,
    )


def _parse_sentinels(role: Role, options: ParseOptions) -> np.ndarray:
    sentinels = RawColumn(make_text_array(options.missing), np.arange(len(options.missing)))
    # A number in a setting has a decimal point, whatever the file's mark.
    return PARSERS[role](sentinels).get_values(options.day_first if role == "date" else None)


def _attach_units(field: Field, candidates: ParseCandidates, number_format: NumberFormat) -> Field:
    if candidates.units is None:
        return field
    values = field.parsed_values
    units = candidates.units.assign_unit(np.isnan(values), NO_UNIT)
    values, units = convert_durations(field.raw_column, values, units, number_format.units)
    return replace(field, lookup=values, units=units)
