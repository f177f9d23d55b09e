"""Assigning each column its declared role, or else the inferred one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fraudlab.data.io.raw_table import RawColumn, RawTable
from fraudlab.data.normalization import list_value_keys
from fraudlab.data.parsing.ambiguity import ParseCandidates
from fraudlab.data.parsing.booleans import encode_booleans, find_boolean_tokens
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.schema.field_parsing import PARSERS, parse_levels, parse_quantities
from fraudlab.data.schema.fields import Field, Role, remap_codes
from fraudlab.data.schema.inference import (
    get_max_unordered_rows,
    infer_quantity_role,
    infer_text_role,
    order_levels,
)
from fraudlab.data.schema.missing_tokens import mark_literal_tokens
from fraudlab.data.schema.ordinal_scales import find_natural_order, find_numeric_order
from fraudlab.data.schema.quantities import find_quantities
from fraudlab.errors import UserError
from fraudlab.formatting import format_list
from fraudlab.parallel import map_in_threads


@dataclass(frozen=True)
class ColumnDeclaration:
    """The dataset settings that apply to one column.

    Attributes:
        role: The declared role, or None to infer it.
        role_parameter: The config key that declared the role.
        levels: The levels of an ordered column, in ascending order.
        missing: Normalized sentinel values that count as missing.
        drop_reason: The reason why the column is dropped; empty if it is not.
        is_time: Whether `dataset.time` names the column.
        is_protected: Whether `dataset.protected` names the column.
    """

    role: Role | None = None
    role_parameter: str = ""
    levels: tuple[object, ...] = ()
    missing: tuple[str, ...] = ()
    drop_reason: str = ""
    is_time: bool = False
    is_protected: bool = False

    @property
    def is_unused(self) -> bool:
        """Whether the column is excluded from models."""
        return bool(self.drop_reason) or self.role in ("identifier", "constant")

    @property
    def needs_parsing(self) -> bool:
        return self.is_time or self.is_protected or not self.is_unused

    @property
    def role_reason(self) -> str:
        return self.drop_reason or f"set by {self.role_parameter}"

    @property
    def parse_options(self) -> ParseOptions:
        return ParseOptions(missing=self.missing)


def infer_schema(
    raw_table: RawTable,
    declarations: Mapping[str, ColumnDeclaration],
    declared_options: ParseOptions,
) -> dict[str, Field]:
    """Build a field for each column of `raw_table`, in its order."""
    columns = raw_table.columns
    names = list(columns)
    results = map_in_threads(
        lambda name: _parse_candidates(name, columns[name], declarations[name]), names
    )
    candidates = {
        name: result for name, result in zip(names, results, strict=True) if result is not None
    }
    column_options = {name: declarations[name].parse_options for name in names}
    quantities = parse_quantities(raw_table, candidates, column_options, declared_options)
    fields = map_in_threads(
        lambda name: _assign_role(name, columns[name], declarations[name], quantities.get(name)),
        names,
    )
    return dict(zip(names, fields, strict=True))


def _parse_candidates(
    name: str, raw_column: RawColumn, declaration: ColumnDeclaration
) -> ParseCandidates | None:
    """Parse a column that is declared or detected to hold numbers or dates."""
    if not declaration.needs_parsing or declaration.role in ("ordered", "category"):
        return None
    if declaration.role == "number":
        is_filled = ~raw_column.find_missing(declaration.missing)
        if find_boolean_tokens(raw_column, is_filled):
            raw_column = encode_booleans(raw_column)
    if declaration.role in PARSERS:
        return PARSERS[declaration.role](raw_column)
    return find_quantities(name, raw_column, declaration.missing)


def _assign_role(
    name: str, raw_column: RawColumn, declaration: ColumnDeclaration, quantity: Field | None
) -> Field:
    """Build one field. `quantity` is the column as numbers or dates, if it holds those."""
    if not declaration.needs_parsing:
        return Field(
            name,
            role=declaration.role or "category",
            reason=declaration.role_reason,
            raw_column=raw_column,
            parse_options=declaration.parse_options,
            is_dropped=bool(declaration.drop_reason),
        )
    if declaration.role not in (None, "identifier", "constant"):
        field = _apply_declared_role(name, raw_column, declaration, quantity)
        field = replace(field, reason=declaration.role_reason)
    elif quantity is not None:
        field = infer_quantity_role(quantity)
    else:
        field = infer_text_role(name, raw_column, declaration.parse_options)

    is_numeric_label = quantity is not None and field.role in ("identifier", "category")
    if declaration.is_time and (declaration.is_unused or is_numeric_label):
        return replace(quantity or field, reason="gives the time only", is_dropped=True)
    if declaration.is_unused:
        return replace(field, reason=declaration.role_reason, is_dropped=True)
    return field


def _apply_declared_role(
    name: str, raw_column: RawColumn, declaration: ColumnDeclaration, quantity: Field | None
) -> Field:
    if quantity is not None:
        assert quantity.is_invalid is not None
        if quantity.is_invalid.any() and np.isnan(quantity.parsed_values).all():
            examples = format_list(raw_column.list_examples(quantity.is_invalid))
            raise UserError(
                f"dataset.roles.{name}={declaration.role}, but none of its cells is a "
                f"{declaration.role}: it holds {examples}. Choose another role."
            )
        return quantity
    if declaration.role == "category":
        return parse_levels(name, mark_literal_tokens(raw_column), declaration.parse_options)

    field = parse_levels(name, raw_column, declaration.parse_options, keep_zeros=False)
    if declaration.levels:
        return _apply_declared_levels(field, declaration.levels)
    order = find_numeric_order(field.level_keys)
    if not order and (scale := find_natural_order(field.level_keys)):
        order, _ = scale
    if not order:
        raise UserError(
            f"{name!r} is declared ordered, but its levels ({format_list(field.levels)}) have no "
            f"known order. List them in ascending order in dataset.levels.{name}."
        )
    return order_levels(field, order, declaration.role_reason)


def _apply_declared_levels(field: Field, declared_levels: tuple[object, ...]) -> Field:
    parameter = f"dataset.levels.{field.name}"
    observed_levels = dict(zip(field.level_keys, field.levels, strict=True))
    ranks: dict[str, int] = {}
    levels = []
    for level in declared_levels:
        keys = list_value_keys(level)
        key = next((key for key in keys if key in observed_levels), keys[0])
        if key in ranks:
            raise UserError(f"{parameter} lists {level!r} twice. List each level once.")
        ranks[key] = len(ranks)
        levels.append(observed_levels.get(key, key if isinstance(level, bool) else str(level)))

    lookup = remap_codes(field.parsed_values, [ranks.get(key, np.nan) for key in field.level_keys])
    is_unlisted = np.isnan(lookup) & ~np.isnan(field.parsed_values)
    if field.raw_column.count_rows(is_unlisted) > get_max_unordered_rows(field):
        raise UserError(
            f"{field.name!r} holds {format_list(field.raw_column.list_examples(is_unlisted))}, "
            f"which {parameter} does not list. Add to that list, or to "
            f"dataset.missing.{field.name}."
        )
    return replace(
        field,
        role="ordered",
        lookup=lookup,
        levels=tuple(levels),
        is_invalid=is_unlisted,
        has_declared_levels=True,
    )
