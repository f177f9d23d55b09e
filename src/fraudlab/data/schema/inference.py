"""Inferring a column's role from its name and its values. Labels are not used."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from fraudlab.data.io.raw_table import RawColumn, match_regex
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.schema.field_parsing import parse_levels
from fraudlab.data.schema.fields import Field, remap_codes
from fraudlab.data.schema.identifiers import (
    find_serial_evidence,
    infer_named_identifier,
    infer_text_identifier,
    is_nearly_unique,
)
from fraudlab.data.schema.missing_tokens import mark_literal_tokens
from fraudlab.data.schema.name_hints import NameHints
from fraudlab.data.schema.ordinal_scales import MAX_ORDERED_LEVELS, find_natural_order
from fraudlab.data.schema.quantities import SAMPLE_SIZE
from fraudlab.formatting import format_count, format_list

_CODE_REASON = "a code, not a quantity"
_ZERO_PADDED = r"""^('|=")?0\d{3,}"?$"""
_NUMBER_WITH_AFFIXES = r"^\D{0,8}\d[\d.,' ]*\D{0,8}$"
_MAGNITUDE_SUFFIX = r"\d ?(k|m|mm|mn|mio|b|bn|thousand|million|billion)\b"
_MAX_EXACT_INTEGER = 1e15  # above it, different texts may parse to one float
_MIN_WARNING_TEXTS = 30


def infer_quantity_role(field: Field) -> Field:
    """Reclassify a field of numbers or dates that is a constant, an identifier or a code."""
    is_known = ~np.isnan(field.parsed_values)
    distinct_values = np.unique(field.parsed_values[is_known])
    filled_count = field.raw_column.count_rows(is_known)
    hints = NameHints.from_name(field.name)
    if field.role == "number" and _has_significant_zeros(field, hints, distinct_values):
        codes = _parse_as_codes(field)
        return infer_text_identifier(codes, hints, len(codes.levels), filled_count) or codes
    if constant := _infer_constant(field, len(distinct_values), filled_count):
        return constant
    if field.role == "date" or len(distinct_values) <= 2:
        return field
    if not (distinct_values % 1).any():
        return _infer_integer_role(field, hints, distinct_values, filled_count)
    # 250.01 may be a diagnosis code.
    is_code_name = hints.is_code and not hints.is_quantity
    if is_code_name and not is_nearly_unique(len(distinct_values), filled_count):
        return _parse_as_codes(field)
    return field


def infer_text_role(name: str, raw_column: RawColumn, options: ParseOptions) -> Field:
    """Classify a text column as a constant, an ordered column, an identifier or a category."""
    hints = NameHints.from_name(name)
    raw_column = mark_literal_tokens(raw_column)
    if len(raw_column.texts) > MAX_ORDERED_LEVELS:
        # Free text is recognized first, because normalizing every text is slow.
        filled_count = raw_column.count_rows(~raw_column.find_missing(options.missing))
        unparsed_field = Field(name, "category", "", raw_column, parse_options=options)
        distinct_count = raw_column.count_distinct()
        if identifier := infer_text_identifier(unparsed_field, hints, distinct_count, filled_count):
            return identifier
    field = parse_levels(name, raw_column, options)
    level_count = len(field.levels)
    filled_count = field.raw_column.count_rows(~np.isnan(field.parsed_values))
    if constant := _infer_constant(field, level_count, filled_count):
        return constant
    if level_count <= MAX_ORDERED_LEVELS:
        ordered_field = _infer_order(parse_levels(name, raw_column, options, keep_zeros=False))
        if ordered_field is not None:
            return ordered_field
    identifier = infer_text_identifier(field, hints, level_count, filled_count)
    return identifier or replace(field, reason=f"text, {format_count(level_count, 'level')}")


def format_role_warning(field: Field) -> str | None:
    """Describe a column whose name and digits contradict its inferred role."""
    raw_column = field.raw_column
    if field.is_dropped or field.role in ("date", "ordered", "constant"):
        return None
    hints = NameHints.from_name(field.name)
    if len(raw_column.texts) < _MIN_WARNING_TEXTS or hints.is_identifier or hints.is_code:
        return None
    sample = raw_column.sample_texts(~raw_column.is_missing, SAMPLE_SIZE)
    if hints.is_date and match_regex(sample.texts, r"^(\D*\d){5}").mean() > 0.9:
        expected_type, example = "a date", "2024-02-25"
    elif field.role == "number" or match_regex(sample.texts, _NUMBER_WITH_AFFIXES).mean() <= 0.9:
        return None
    elif (has_suffix := match_regex(sample.lowercase_texts, _MAGNITUDE_SUFFIX)).mean() > 0.2:
        return (
            f"{field.name!r} has the role {field.role}, because numbers with a magnitude suffix "
            f"({format_list(sample.list_examples(has_suffix))}) are not parsed: M may mean "
            "thousands, millions, metres or months. If they are quantities, write 12k as 12000."
        )
    elif hints.is_quantity:
        expected_type, example = "a quantity", "1234.50"
    else:
        return None
    return (
        f"{field.name!r} is named like {expected_type}, but holds "
        f"{format_list(sample.texts[:2].to_pylist())} and has the role {field.role}. If that is "
        f"wrong, format its cells like {example}."
    )


def order_levels(field: Field, order: list[int], reason: str) -> Field:
    """Return a category field as an ordered one.

    `order` lists level indices in ascending order. A level that it omits becomes invalid.
    """
    ranks = {level_index: rank for rank, level_index in enumerate(order)}
    new_codes = [ranks.get(index, np.nan) for index in range(len(field.levels))]
    lookup = remap_codes(field.parsed_values, new_codes)
    return replace(
        field,
        role="ordered",
        reason=reason,
        lookup=lookup,
        levels=tuple(field.levels[index] for index in order),
        is_invalid=np.isnan(lookup) & ~np.isnan(field.parsed_values),
    )


def get_max_unordered_rows(field: Field) -> int:
    """Return how many rows may hold a level outside the order, which is treated as missing."""
    return max(1, len(field.raw_column) // 1000)


def _infer_constant(field: Field, distinct_count: int, filled_count: int) -> Field | None:
    if distinct_count == 0:
        return replace(field, role="constant", reason="empty")
    if distinct_count == 1 and filled_count == len(field.raw_column):
        return replace(field, role="constant", reason="one value in all rows")
    return None


def _infer_integer_role(
    field: Field, hints: NameHints, distinct_values: np.ndarray, filled_count: int
) -> Field:
    is_known = ~np.isnan(field.parsed_values)
    minimum, maximum = distinct_values[0], distinct_values[-1]
    distinct_count = len(distinct_values) if maximum < _MAX_EXACT_INTEGER else int(is_known.sum())
    if identifier := infer_named_identifier(field, hints, distinct_count, filled_count):
        return identifier
    if not (hints.is_quantity or hints.is_code):
        reason = find_serial_evidence(field, hints, distinct_values, distinct_count, filled_count)
        if reason is not None:
            return replace(field, role="identifier", reason=reason, is_claim_id=True)

    sample = field.raw_column.sample_texts(is_known, SAMPLE_SIZE)
    is_padded = not hints.is_quantity and match_regex(sample.lowercase_texts, _ZERO_PADDED).any()
    # "Claims no" is a count if it starts at 0 and is right-skewed.
    is_numbering = hints.is_identifier and (
        minimum != 0 or np.nanmean(field.get_values()) > 0.4 * maximum
    )
    if not (hints.is_code or is_numbering or is_padded):
        return field
    if is_nearly_unique(distinct_count, filled_count):
        return replace(field, role="identifier", reason=f"{_CODE_REASON}; mostly unique")
    return _parse_as_codes(field)


def _infer_order(field: Field) -> Field | None:
    """Order the levels if they form a scale, apart from rare ones such as "0" among months."""
    level_counts, _ = field.count_levels()
    by_frequency = np.argsort(level_counts, kind="stable")
    is_rare = np.cumsum(level_counts[by_frequency]) <= get_max_unordered_rows(field)
    rare_indices = by_frequency[is_rare].tolist()
    single_exclusions = [[index] for index in rare_indices[:5]]
    for excluded_indices in ([], *single_exclusions, rare_indices):
        indices = [index for index in range(len(level_counts)) if index not in excluded_indices]
        if len(indices) <= 2:
            continue
        if scale := find_natural_order([field.level_keys[index] for index in indices]):
            order, scale_name = scale
            return order_levels(field, [indices[position] for position in order], scale_name)
    return None


def _parse_as_codes(field: Field) -> Field:
    return parse_levels(field.name, field.raw_column, field.parse_options, _CODE_REASON)


def _has_significant_zeros(field: Field, hints: NameHints, distinct_values: np.ndarray) -> bool:
    """Return whether the column has codes that differ only in zeros, such as 012 and 12."""
    if hints.is_quantity and not hints.is_code:
        return False
    texts, values = field.raw_column.lowercase_texts, field.parsed_values
    is_known = ~np.isnan(values)
    # With one or two values, 250.1 and 250.10 would be merged into a constant or a binary number.
    is_code_name = hints.is_code and not hints.is_quantity
    has_few_decimals = len(distinct_values) <= 2 and (distinct_values % 1).any()
    if is_code_name and has_few_decimals:
        return field.raw_column.count_distinct(is_known) > len(distinct_values)
    starts_with_zero = pc.starts_with(texts, "0").to_numpy(zero_copy_only=False)
    indices = np.flatnonzero(starts_with_zero & is_known)
    # Months and hours are padded to two digits, and 000 is still zero.
    is_padded = match_regex(texts.take(indices), r"^0\d{2,}$") & (values[indices] > 0)
    padded_values = values[indices[is_padded]]
    return bool(len(padded_values) and np.isin(padded_values, values[~starts_with_zero]).any())
