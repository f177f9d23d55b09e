"""Parsing the columns of new claims under the conventions that training recorded."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from fraudlab.data.io.raw_table import MISSING_TOKENS, RawColumn, RawTable
from fraudlab.data.normalization import normalize_column_name
from fraudlab.data.parsing.booleans import encode_booleans
from fraudlab.data.parsing.dates import starts_with_short_year
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.schema.field_parsing import PARSERS, parse_levels, parse_quantities
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.numeric_codes import find_ambiguous_codes
from fraudlab.data.schema.unit_columns import derive_unit_field
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.features.categorical import FittedLevels
from fraudlab.features.numeric import FittedNumber
from fraudlab.features.preprocessor import Preprocessor, SourceColumn
from fraudlab.formatting import format_list
from fraudlab.parallel import map_in_threads


def list_input_columns(preprocessor: Preprocessor) -> dict[str, SourceColumn]:
    """Return the columns that a file must have, which excludes derived unit columns."""
    unit_origins = _find_unit_origins(preprocessor)
    columns = {each.name: each for each in preprocessor.sources if each.name not in unit_origins}
    # Feature selection may keep a column's unit and drop its number.
    for name in unit_origins.values():
        columns.setdefault(name, SourceColumn(name, "number", ParseOptions(decimal=".")))
    return columns


def parse_input_table(
    preprocessor: Preprocessor, raw_table: RawTable, declared_options: ParseOptions
) -> Table:
    """Return the inputs of `preprocessor` under their names in training, for every row."""
    sources = list_input_columns(preprocessor)
    raw_columns = _match_columns(raw_table, sources)
    transformers = preprocessor.transformers
    formats = {t.column.name: t.number_format for t in transformers if isinstance(t, FittedNumber)}
    categories = {t.column.name: t for t in transformers if isinstance(t, FittedLevels)}
    for name, raw_column in raw_columns.items():
        if name in formats and formats[name].is_binary:
            raw_columns[name] = encode_booleans(raw_column)
        elif name in categories:
            not_missing = MISSING_TOKENS.intersection(categories[name].codes)
            raw_columns[name] = replace(raw_column, not_missing=not_missing)
        elif sources[name].role == "date" and declared_options.day_first is None:
            _check_year_position(name, raw_column)

    quantities = [name for name, source in sources.items() if source.role in PARSERS]
    parsed = map_in_threads(lambda name: PARSERS[sources[name].role](raw_columns[name]), quantities)
    candidates = dict(zip(quantities, parsed, strict=True))
    training_options = {name: source.parse_options for name, source in sources.items()}
    fields = parse_quantities(raw_table, candidates, training_options, declared_options, formats)
    for name, source in sources.items():
        if source.role == "identifier":
            options = source.parse_options
            fields[name] = Field(name, source.role, "", raw_columns[name], parse_options=options)
        elif name not in fields:
            fields[name] = parse_levels(name, raw_columns[name], source.parse_options)
    for name, origin in _find_unit_origins(preprocessor).items():
        fields[name] = derive_unit_field(fields[origin])

    for name, number_format in formats.items():
        number_format.check_units(fields[name])
    for name, category in categories.items():
        _check_leading_zeros(category, fields[name])
    return Table(raw_table.name, tuple(fields.values()), np.arange(len(raw_table)))


def _find_unit_origins(preprocessor: Preprocessor) -> dict[str, str]:
    """Map each derived unit column to the numeric column that it comes from."""
    return {
        transformer.column.name: transformer.derived_from
        for transformer in preprocessor.transformers
        if isinstance(transformer, FittedLevels) and transformer.derived_from
    }


def _match_columns(raw_table: RawTable, names: Collection[str]) -> dict[str, RawColumn]:
    """Find each of `names` in `raw_table`, whatever its case, spacing and punctuation."""
    matches = {name: match for name in names if (match := raw_table.find_column(name)) is not None}
    matched_names = list(matches.values())
    # An inexact match must not give one column to two names, such as "paid %" and "paid $".
    missing_names = [
        name
        for name in names
        if name not in matches or (matches[name] != name and matched_names.count(matches[name]) > 1)
    ]
    if missing_names:
        raise UserError(_describe_missing_columns(raw_table, missing_names, matches))
    for duplicate, original in raw_table.duplicate_names.items():
        if original in matched_names and duplicate not in matched_names:
            original_texts = raw_table.columns[original].get_texts().to_pylist()
            if original_texts != raw_table.columns[duplicate].get_texts().to_pylist():
                raise UserError(
                    f"{raw_table.name} has two columns called {original!r}. Remove one."
                )
    return {name: raw_table.columns[match] for name, match in matches.items()}


def _describe_missing_columns(
    raw_table: RawTable, missing_names: list[str], matches: Mapping[str, str]
) -> str:
    noun = "column" if len(missing_names) == 1 else "columns"
    message = (
        f"The model needs the {noun} {format_list(missing_names, 40)}, which {raw_table.name} "
        f"lacks. Add or rename the {noun}; cells may be left empty where nothing is known."
    )
    unmatched_names = {
        normalize_column_name(name): name
        for name in raw_table.columns
        if name not in matches.values()
    }
    for name in missing_names:
        if similar := get_close_matches(normalize_column_name(name), unmatched_names, 1, 0.8):
            message += f" Is {unmatched_names[similar[0]]!r} meant for {name!r}?"
    return message


def _check_year_position(name: str, raw_column: RawColumn) -> None:
    if starts_with_short_year(raw_column.deduplicate_texts()):
        example = raw_column.list_examples(~raw_column.is_missing)[0]
        raise UserError(
            f"Column {name!r} holds {example!r}, and seems to put a two-digit year first. Export "
            "it with four-digit years or, if the year is last, set dataset.day_first=true or "
            "dataset.day_first=false."
        )


def _check_leading_zeros(category: FittedLevels, field: Field) -> None:
    if codes := find_ambiguous_codes(field.levels, category.column.levels, category.keys_by_value):
        raise UserError(
            f"Column {field.name!r} has lost its leading zeros, so {format_list(codes)} cannot be "
            "matched: the training data has such codes both with and without zeros. Export the "
            "column as text."
        )
