"""Rendering a data set YAML: the given settings as keys, and the inferred ones as comments.

Inferred settings stay comments, so that the file loads a table exactly as `dataset=file` does.
"""

import re
import sys
import textwrap
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import yaml

from fraudlab.audit import Audit
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints import find_protected_columns
from fraudlab.data.table import Table
from fraudlab.data.timeline import infer_timeline
from fraudlab.hashing import compute_hash

# Existing files end with this exact text, which `is_unedited` searches for.
_CHECKSUM_PREFIX = (
    "# While this checksum fits, `fraudlab inspect` knows that it would overwrite no edits: "
)
_COMMENT_WIDTH = 98


def render_dataset_yaml(
    settings: Mapping[str, Any], table: Table, audit: Audit, excluded: Collection[str] = ()
) -> str:
    """Return the text of the file.

    Args:
        settings: The config section `dataset`.
        table: The table that those settings load.
        audit: Its audit, which is appended as comments.
        excluded: The post-report columns, which get no role and no suggestion.
    """
    declared = {
        key: value
        for key, value in settings.items()
        if key != "_target_" and value not in (None, {})
    }
    declared_roles = declared.pop("roles", {})
    declared_missing = declared.pop("missing", {})
    lines = [
        "# A data set for `fraudlab run dataset=THIS_FILE`. To use a commented line, delete its #.",
        *_render_entries(declared),
        *_render_suggestions(declared, table, excluded),
        "",
        "# Each column's role: number, ordered, category, date, identifier or constant.",
        "roles:",
        *_render_entries(declared_roles, "  "),
        *_render_inferred_roles(table, excluded),
        "",
        "# Sentinel values to read as missing, in addition to blanks, ? and n/a.",
        "missing:",
        *_render_entries(declared_missing, "  "),
        "  # COLUMN: [0, 999]",
        *_render_audit(audit),
    ]
    body = "\n".join(lines) + "\n\n"
    return f"{body}{_CHECKSUM_PREFIX}{_compute_checksum(body)}\n"


def is_unedited(text: str) -> bool:
    """Return whether `text` is exactly as `render_dataset_yaml` wrote it."""
    body, _, checksum = text.rpartition(_CHECKSUM_PREFIX)
    return checksum.strip() == _compute_checksum(body)


def _compute_checksum(body: str) -> str:
    return compute_hash(body)[:8]


def _render_entries(entries: Mapping[Any, Any], indent: str = "") -> list[str]:
    return [
        f"{indent}{_format_scalar(key)}: {_format_value(value)}" for key, value in entries.items()
    ]


def _render_suggestions(
    declared: Mapping[str, Any], table: Table, excluded: Collection[str]
) -> Iterator[str]:
    timeline = infer_timeline(table)
    time_columns = [] if timeline is None else list(timeline.columns)
    if any(name in excluded for name in time_columns):
        time_columns = []
    feature_names = [f.name for f in table.fields if f.is_feature and f.name not in excluded]
    protected_columns = list(find_protected_columns(feature_names))
    suggestions = {
        "id": ("The column that identifies a claim in scored files.", table.id_column or "COLUMN"),
        "time": (
            "When each claim happened, for split=forward: a date, or [year, month].",
            time_columns or ["COLUMN"],
        ),
        "group": (
            "Claims with equal values in this column stay on one side of a random split.",
            "COLUMN",
        ),
        "drop": ("Columns that no model may use.", ["COLUMN"]),
        "protected": (
            "Columns that are excluded from the model and checked for fairness.",
            protected_columns or ["COLUMN"],
        ),
    }
    for key, (description, example) in suggestions.items():
        if key not in declared:
            yield ""
            yield _format_comment(description)
            yield _format_comment(f"{key}: {_format_value(example)}")


def _render_inferred_roles(table: Table, excluded: Collection[str]) -> Iterator[str]:
    for field in table.fields:
        if _allows_declared_role(field) and field.name not in (table.id_column, *excluded):
            entry = f"{_format_scalar(field.name)}: {field.role}  # {field.reason}"
            yield f"  {_format_comment(entry)}"


def _allows_declared_role(field: Field) -> bool:
    # Inference tolerates an invalid value among ordered levels, and dataset.roles does not.
    has_invalid_values = field.is_invalid is not None and field.is_invalid.any()
    has_invalid_level = field.role == "ordered" and has_invalid_values
    return not (field.is_dropped or has_invalid_level or field.reason.startswith("set by"))


def _render_audit(audit: Audit) -> Iterator[str]:
    if audit.concerns:
        yield from ("", "# Audit findings:")
    for concern in audit.concerns:
        text = f"- {concern.severity}: {concern.message}"
        yield from map(_format_comment, textwrap.wrap(text, _COMMENT_WIDTH, subsequent_indent="  "))


def _format_value(value: Any) -> str:
    """Return `value` in YAML's flow style, with OmegaConf's interpolations escaped."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(_render_entries(value)) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_format_value, value))}]"
    if isinstance(value, str):
        # OmegaConf would interpolate ${, and halves any backslashes before it.
        return _format_scalar(re.sub(r"(\\*)\$\{", r"\1\1\\${", value))
    return _format_scalar(value)


def _format_scalar(value: Any) -> str:
    """Quote a string unless it is an identifier that YAML reads as a string; `Yes` is not one."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", str(value)) and yaml.safe_load(str(value)) == value
    style = '"' if isinstance(value, str) and not is_plain else None
    text = yaml.safe_dump(value, default_style=style, allow_unicode=True, width=sys.maxsize)
    return text.removesuffix("...\n").strip()


def _format_comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text)
