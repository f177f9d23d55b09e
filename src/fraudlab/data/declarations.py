"""Resolving the `dataset.*` settings against a table's columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fraudlab.data.io.raw_table import MISSING_TOKENS, RawTable
from fraudlab.data.normalization import list_value_keys, normalize_column_name
from fraudlab.data.schema.roles import ColumnDeclaration
from fraudlab.data.schema.unit_columns import exclude_unit_columns
from fraudlab.data.settings import (
    NO_TARGET,
    DatasetSettings,
    list_entries,
    resolve_columns,
    resolve_entries,
    to_tuple,
)
from fraudlab.data.target import Target
from fraudlab.errors import UserError
from fraudlab.formatting import format_list

Declarations = Mapping[str, ColumnDeclaration]


def collect_declarations(settings: DatasetSettings, raw_table: RawTable) -> Declarations:
    """Return the declaration of every column of `raw_table`."""
    declarations = _declare_roles(settings, raw_table)
    named_columns = {name for name in declarations if declarations[name] != ColumnDeclaration()}
    named_columns.update(resolve_entries(raw_table, settings.flags, "dataset.flags"))
    drop_reasons = {}
    if settings.keep is not None:
        keep = exclude_unit_columns(raw_table, to_tuple(settings.keep))
        keep_columns = resolve_columns(raw_table, keep, "dataset.keep")
        named_columns.update(keep_columns)
        drop_reasons = dict.fromkeys(declarations.keys() - keep_columns, "not in dataset.keep")
    for name in resolve_columns(raw_table, settings.drop, "dataset.drop"):
        drop_reasons[name] = "in dataset.drop"
    for name in resolve_columns(raw_table, settings.assessors, "dataset.assessors"):
        drop_reasons[name] = "in dataset.assessors"
    for name in resolve_columns(raw_table, settings.protected, "dataset.protected"):
        declarations[name] = replace(declarations[name], is_protected=True)
        if not settings.use_protected:
            drop_reasons[name] = "protected"
    if settings.is_unlabelled:
        for name in declarations.keys() - named_columns:
            if normalize_column_name(name).startswith(("fraud", "isfraud")):
                drop_reasons[name] = "named like a label"
    for name, reason in drop_reasons.items():
        declarations[name] = replace(declarations[name], drop_reason=reason)

    for duplicate, original in raw_table.duplicate_names.items():
        if duplicate not in named_columns and drop_reasons.keys().isdisjoint([duplicate, original]):
            raise UserError(
                f"{raw_table.name} has two columns called {original!r}. Rename one, or refer to "
                f"the second as {duplicate!r} in dataset.drop or dataset.roles."
            )
    return declarations


def apply_not_missing(
    settings: DatasetSettings, raw_table: RawTable, declarations: Declarations
) -> RawTable:
    """Mark the missing-value tokens that `not_missing` or `levels` declares to be values."""
    tokens_by_column = {
        name: _find_missing_tokens(declaration.levels).difference(declaration.missing)
        for name, declaration in declarations.items()
    }
    for key, values in list_entries(settings.not_missing):
        name = raw_table.require_column(key, "dataset.not_missing")
        tokens_by_column[name] |= _find_missing_tokens(to_tuple(values))
        if conflicts := tokens_by_column[name].intersection(declarations[name].missing):
            raise UserError(
                f"dataset.missing.{key} and dataset.not_missing.{key} both list "
                f"{format_list(sorted(conflicts))}. Remove it from one of them."
            )
    marked_columns = {
        name: replace(raw_table.columns[name], not_missing=tokens)
        for name, tokens in tokens_by_column.items()
        if tokens
    }
    return replace(raw_table, columns={**raw_table.columns, **marked_columns})


def resolve_target(
    settings: DatasetSettings, raw_table: RawTable, declarations: Declarations
) -> Target | None:
    """Return the label column with its class values, or None for `dataset.target=none`."""
    if settings.target is None:
        raise UserError(
            f"Set dataset.target to the column that marks fraud{_suggest_target(raw_table)}. "
            f"For claims without labels, set dataset.target={NO_TARGET}."
        )
    if settings.is_unlabelled:
        return None
    name = raw_table.require_column(settings.target, "dataset.target")
    other_settings = {
        "dataset.id": settings.id,
        "dataset.time": settings.time,
        "dataset.group": settings.group,
        "dataset.protected": settings.protected,
        "dataset.assessors": settings.assessors,
        "dataset.flags": [key for key, _ in list_entries(settings.flags)],
        "dataset.transformers": [key for key, _ in list_entries(settings.transformers)],
    }
    for parameter, setting in other_settings.items():
        if name in resolve_columns(raw_table, setting, parameter):
            raise UserError(f"{parameter} names the target, {name!r}. Name another column.")
    return Target.from_column(
        name,
        raw_table.columns[name],
        positive=to_tuple(settings.positive),
        negative=to_tuple(settings.negative),
        missing=declarations[name].missing,
    )


def _declare_roles(settings: DatasetSettings, raw_table: RawTable) -> dict[str, ColumnDeclaration]:
    """Apply the settings that say how a column is parsed. A later role overrides an earlier one."""
    declarations = dict.fromkeys(raw_table.columns, ColumnDeclaration())
    for parameter, setting in {"dataset.id": settings.id, "dataset.group": settings.group}.items():
        for name in resolve_columns(raw_table, setting, parameter):
            declarations[name] = replace(
                declarations[name], role="identifier", role_parameter=parameter
            )
    for name in resolve_columns(raw_table, settings.time, "dataset.time"):
        declarations[name] = replace(declarations[name], is_time=True)
    for name, values in resolve_entries(raw_table, settings.missing, "dataset.missing").items():
        sentinels = tuple(key for value in to_tuple(values) for key in list_value_keys(value))
        declarations[name] = replace(declarations[name], missing=sentinels)
    for name, levels in resolve_entries(raw_table, settings.levels, "dataset.levels").items():
        declarations[name] = replace(
            declarations[name],
            role="ordered",
            role_parameter="dataset.levels",
            levels=to_tuple(levels),
        )
    for key, role in list_entries(settings.roles):
        if role != "category" or exclude_unit_columns(raw_table, [key]):
            name = raw_table.require_column(key, "dataset.roles")
            declarations[name] = replace(
                declarations[name], role=role, role_parameter="dataset.roles"
            )
    # An identifier is neither parsed nor a feature, which leaves its text to the transformer.
    for name in resolve_entries(raw_table, settings.transformers, "dataset.transformers"):
        declarations[name] = replace(
            declarations[name], role="identifier", role_parameter="dataset.transformers"
        )
    return declarations


def _find_missing_tokens(values: tuple[Any, ...]) -> frozenset[str]:
    """Return the `values` that are missing by default, except "", which is always missing."""
    keys = (key for value in values for key in list_value_keys(value) if key)
    return MISSING_TOKENS.intersection(keys)


def _suggest_target(raw_table: RawTable) -> str:
    columns = raw_table.columns
    binary_columns = [name for name, column in columns.items() if 2 <= len(column.texts) <= 3]
    candidates = [name for name in columns if "fraud" in name.lower()] or binary_columns
    return f", perhaps {format_list(candidates, 4)}" if candidates else ""
