"""The `dataset.*` settings that describe columns, whatever the data source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from fraudlab.data.column_transformer import ColumnTransformer
from fraudlab.data.io.raw_table import RawTable
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.schema.fields import Role
from fraudlab.errors import ParameterError
from fraudlab.validation import check_boolean, check_choice

NO_TARGET = "none"


@dataclass(frozen=True, kw_only=True)
class DatasetSettings:
    """What the user declares about a table's columns. Anything undeclared is inferred.

    A setting that names columns takes one name or a list. Names match whatever their case, spacing
    and punctuation. A null entry in a mapping cancels the entry of an included YAML file.

    Attributes:
        name: The table's name in outputs.
        target: The label column, or "none" for unlabelled claims.
        positive: The target's values for fraud.
        negative: The target's values for a legitimate claim; "blank" stands for an empty cell.
        id: The column that identifies a claim.
        time: A date column, or calendar parts from coarse to fine.
        group: Columns whose values each stay in one partition of a random split.
        keep: The only columns that may become features.
        drop: Columns that may not become features.
        protected: Columns for which fairness is reported. They are not features by default.
        use_protected: Whether protected columns may become features.
        assessors: Columns of human ratings from 0 to 10, which never become features.
        flags: By column, its suspicious values, or "high", "low" or "ignore".
        roles: By column, its role.
        levels: By column, its levels in ascending order.
        missing: By column, its sentinel values for missing.
        not_missing: By column, default missing-value tokens that are levels.
        dates: By name, the columns that hold the parts of a date.
        transformers: By column, the custom transformer that computes its features.
        decimal: The decimal mark, "point" or "comma".
        day_first: Whether 01/02/2024 is 1 February.
    """

    name: str | None = None
    target: Any = None
    positive: Any = None
    negative: Any = None
    id: Any = None
    time: Any = None
    group: Any = None
    keep: Any = None
    drop: Any = None
    protected: Any = None
    use_protected: bool = False
    assessors: Any = None
    flags: Mapping[Any, Any] = field(default_factory=dict)
    roles: Mapping[Any, Role] = field(default_factory=dict)
    levels: Mapping[Any, Any] = field(default_factory=dict)
    missing: Mapping[Any, Any] = field(default_factory=dict)
    not_missing: Mapping[Any, Any] = field(default_factory=dict)
    dates: Mapping[Any, Any] = field(default_factory=dict)
    transformers: Mapping[Any, ColumnTransformer] = field(default_factory=dict)
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        _check_mapping("dataset.roles", self.roles, "COLUMN=number")
        _check_mapping("dataset.levels", self.levels, "COLUMN=[low,high]")
        _check_mapping("dataset.missing", self.missing, "COLUMN=[0]")
        _check_mapping("dataset.not_missing", self.not_missing, "COLUMN=[NA]")
        _check_mapping("dataset.flags", self.flags, "COLUMN=0")
        _check_mapping("dataset.dates", self.dates, "NAME={year:Y,month:M}")
        _check_mapping("dataset.transformers", self.transformers, "COLUMN={_target_:module.Class}")
        for column, role in list_entries(self.roles):
            check_choice(f"dataset.roles.{column}", role, get_args(Role))
        for column, transformer in list_entries(self.transformers):
            if isinstance(transformer, type) or not isinstance(transformer, ColumnTransformer):
                raise ParameterError(
                    f"dataset.transformers.{column}",
                    transformer,
                    "an object with fit(texts) and transform(texts), as in {_target_:module.Class}",
                )
        ParseOptions.from_settings(self.decimal, self.day_first)
        check_boolean("dataset.use_protected", self.use_protected)

    @property
    def is_unlabelled(self) -> bool:
        return isinstance(self.target, str) and self.target.lower() == NO_TARGET

    @property
    def transformer_classes(self) -> list[type]:
        return [type(transformer) for _, transformer in list_entries(self.transformers)]

    @property
    def parse_options(self) -> ParseOptions:
        return ParseOptions.from_settings(self.decimal, self.day_first)


def to_tuple(value: Any) -> tuple[Any, ...]:
    """Normalize a setting that is None, one value or a list."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def list_entries(setting: Mapping[Any, Any] | None) -> list[tuple[Any, Any]]:
    """Return the items of a mapping setting that are not null."""
    return [(key, value) for key, value in (setting or {}).items() if value is not None]


def resolve_columns(raw_table: RawTable, setting: Any, parameter: str) -> list[str]:
    """Return the table's own names for the columns in `setting`, or raise `UserError`."""
    return [raw_table.require_column(name, parameter) for name in to_tuple(setting)]


def resolve_entries(
    raw_table: RawTable, setting: Mapping[Any, Any] | None, parameter: str
) -> dict[str, Any]:
    """Return a mapping setting keyed by the table's own column names, or raise `UserError`."""
    return {raw_table.require_column(key, parameter): value for key, value in list_entries(setting)}


def _check_mapping(parameter: str, value: object, example: str) -> None:
    if not isinstance(value, Mapping | None):
        raise ParameterError(parameter, value, f"a mapping, as in {parameter}.{example}")
