"""Building a `Table` from a data source and the `dataset.*` settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from fraudlab.data.date_parts import parse_date_parts
from fraudlab.data.declarations import (
    Declarations,
    apply_not_missing,
    collect_declarations,
    resolve_target,
)
from fraudlab.data.flags import parse_suspicious_values
from fraudlab.data.groups import compute_groups
from fraudlab.data.io.raw_table import RawTable
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.schema.fields import Field, format_invalid_note
from fraudlab.data.schema.inference import format_role_warning
from fraudlab.data.schema.roles import ColumnDeclaration, infer_schema
from fraudlab.data.schema.unit_columns import add_unit_fields
from fraudlab.data.settings import (
    DatasetSettings,
    list_entries,
    resolve_columns,
    resolve_entries,
    to_tuple,
)
from fraudlab.data.sources import CLAIMS_TABLE, DataSource
from fraudlab.data.table import Table
from fraudlab.data.target import NO_LABEL, Target, check_class_sizes, describe_excluded_rows
from fraudlab.data.timeline import Timeline
from fraudlab.errors import UserError
from fraudlab.formatting import format_count


@dataclass(frozen=True, eq=False)
class _SelectedRows:
    """The rows that have a usable label, or all rows of an unlabelled table."""

    raw_table: RawTable  # without the target column
    source_indices: np.ndarray
    labels: np.ndarray | None = None
    unlabelled_row_count: int = 0
    notes: tuple[str, ...] = ()


def build_table(
    settings: DatasetSettings, source: DataSource, is_excluded: np.ndarray | None = None
) -> Table:
    """Read `source`, select its labelled rows and infer its schema.

    Args:
        settings: The declarations about the claims table.
        source: The claims, and any related tables.
        is_excluded: A mask over the source's data rows, whose labels must not be used.
    """
    raw_tables = dict(source.read_tables())
    raw_table = raw_tables.pop(CLAIMS_TABLE)
    declarations = collect_declarations(settings, raw_table)
    raw_table = apply_not_missing(settings, raw_table, declarations)
    target = resolve_target(settings, raw_table, declarations)
    selected = _select_rows(raw_table, target, is_excluded)
    raw_table = selected.raw_table

    fields = infer_schema(raw_table, declarations, settings.parse_options)
    transformers = resolve_entries(raw_table, settings.transformers, "dataset.transformers")
    transformers = {
        name: transformer
        for name, transformer in transformers.items()
        if not declarations[name].drop_reason
    }
    if not transformers and not any(field.is_feature for field in fields.values()):
        raise UserError(
            f"No column of {raw_table.name} is left for a model: each is the target, an "
            "identifier, constant or dropped. Check dataset.keep, .drop and .roles."
        )
    for name, values in resolve_entries(raw_table, settings.flags, "dataset.flags").items():
        suspicious_values = parse_suspicious_values(fields[name], to_tuple(values))
        fields[name] = replace(fields[name], suspicious_values=suspicious_values)

    id_columns = resolve_columns(raw_table, settings.id, "dataset.id")
    time_columns = resolve_columns(raw_table, settings.time, "dataset.time")
    group_columns = resolve_columns(raw_table, settings.group, "dataset.group")
    time_fields = [fields[name] for name in time_columns]
    timeline = Timeline.from_fields(time_fields) if time_fields else None
    return Table(
        name=settings.name or raw_table.name,
        fields=tuple(add_unit_fields(fields).values()),
        source_indices=selected.source_indices,
        labels=selected.labels,
        target=target,
        unlabelled_row_count=selected.unlabelled_row_count,
        id_column=id_columns[0] if id_columns else _infer_id_column(fields),
        timeline=timeline,
        declared_options=settings.parse_options,
        groups=compute_groups([fields[name] for name in group_columns]) if group_columns else None,
        notes=(*raw_table.notes, *selected.notes, *_list_notes(fields, declarations, timeline)),
        protected_columns=tuple(
            resolve_columns(raw_table, settings.protected, "dataset.protected")
        ),
        assessor_columns=tuple(resolve_columns(raw_table, settings.assessors, "dataset.assessors")),
        # dataset.keep may also list the target and derived columns, which `raw_table` lacks.
        keep_columns=tuple(filter(None, map(raw_table.find_column, to_tuple(settings.keep)))),
        date_parts=parse_date_parts(
            {str(name): parts for name, parts in list_entries(settings.dates)},
            lambda column: fields[raw_table.require_column(column, "dataset.dates")],
        ),
        transformers=transformers,
        related_tables={
            name: _build_related_table(related, settings.parse_options)
            for name, related in raw_tables.items()
        },
    )


def _select_rows(
    raw_table: RawTable, target: Target | None, is_excluded: np.ndarray | None
) -> _SelectedRows:
    if target is None:
        return _SelectedRows(raw_table, np.arange(len(raw_table)))
    if is_excluded is None:
        is_excluded = np.zeros(len(raw_table), bool)
    columns = dict(raw_table.columns)
    labels = target.encode_labels(columns.pop(target.name))
    raw_table = replace(raw_table, columns=columns)
    row_indices = np.flatnonzero((labels >= 0) & ~is_excluded)
    check_class_sizes(target, labels[row_indices])
    return _SelectedRows(
        raw_table=raw_table.take_rows(row_indices) if len(row_indices) < len(labels) else raw_table,
        source_indices=row_indices,
        labels=labels[row_indices],
        unlabelled_row_count=int(np.count_nonzero(labels[~is_excluded] == NO_LABEL)),
        notes=tuple(describe_excluded_rows(target, labels[~is_excluded])),
    )


def _list_notes(
    fields: Mapping[str, Field], declarations: Declarations, timeline: Timeline | None
) -> Iterator[str]:
    yield from filter(None, map(format_invalid_note, fields.values()))
    inferred_fields = [field for name, field in fields.items() if declarations[name].role is None]
    yield from filter(None, map(format_role_warning, inferred_fields))
    if timeline is not None and (missing_count := np.count_nonzero(np.isnan(timeline.time))):
        yield f"split=forward excludes {format_count(missing_count, 'claim')} with no time."


def _infer_id_column(fields: Mapping[str, Field]) -> str | None:
    names = [name for name, field in fields.items() if field.is_claim_id]
    return min(names, key=lambda name: ("claim" not in name.lower(), name.lower()), default=None)


def _build_related_table(raw_table: RawTable, declared_options: ParseOptions) -> Table:
    declarations = dict.fromkeys(raw_table.columns, ColumnDeclaration())
    fields = infer_schema(raw_table, declarations, declared_options)
    return Table(raw_table.name, tuple(fields.values()), np.arange(len(raw_table)))
