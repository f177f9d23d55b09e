"""Red flags: which values of a column are suspicious, by `dataset.flags` or by default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fraudlab.data.normalization import normalize_text
from fraudlab.data.parsing.booleans import FALSE_TOKENS, TRUE_TOKENS
from fraudlab.data.schema.fields import Field
from fraudlab.data.target import get_synonyms
from fraudlab.errors import UserError
from fraudlab.formatting import format_list

HIGH, LOW, IGNORE = "high", "low", "ignore"
_MAX_KNOT_COUNT = 65

# Level keys or numbers, or one of HIGH, LOW and IGNORE.
SuspiciousValues = tuple[Any, ...] | str


@dataclass(frozen=True)
class Flag:
    """A function from a feature's values to a degree of suspicion in [0, 1].

    Attributes:
        meaning: The suspicious values, as the user writes them.
        values: The values that raise a binary flag, or the knots of a graded one.
        degrees: The degree at each knot. Empty for a binary flag.
    """

    meaning: str
    values: tuple[float, ...]
    degrees: tuple[float, ...] = ()

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the degrees. A missing value gives 0 for a binary flag, and 0.5 if graded."""
        if self.degrees:
            return np.nan_to_num(np.interp(values, self.values, self.degrees), nan=0.5)
        return np.isin(values, np.array(self.values, values.dtype))

    def to_json(self) -> dict[str, Any]:
        return {"meaning": self.meaning, "values": [*self.values], "degrees": [*self.degrees]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["meaning"], tuple(stored["values"]), tuple(stored["degrees"]))


def parse_suspicious_values(field: Field, declared_values: Sequence[object]) -> SuspiciousValues:
    """Validate one entry of `dataset.flags` against the values of `field`."""
    parameter = f"dataset.flags.{field.name}"
    keyword = normalize_text(str(declared_values[0])) if len(declared_values) == 1 else ""
    if keyword == IGNORE or field.is_dropped or field.role == "constant":
        return IGNORE
    if field.role in ("date", "identifier"):
        raise UserError(
            f"{parameter} is set, but that column's role is {field.role}. A red flag is a number "
            f"or has levels: set dataset.roles.{field.name}."
        )
    if keyword in (HIGH, LOW) and field.role != "category":
        return keyword
    values_by_key = _index_values(field)
    matches = [_match_values(str(value), values_by_key) for value in declared_values]
    if not matches or not all(matches):
        directions = "" if field.role == "category" else f"{HIGH}, {LOW}, "
        raise UserError(
            f"{parameter} is {format_list(declared_values) or 'empty'}, but that column holds "
            f"{format_list(field.levels or values_by_key)}. Give its suspicious values, "
            f"{directions}or {IGNORE}."
        )
    return tuple(sorted({value for values in matches for value in values}))


def fit_flag(field: Field, train_indices: np.ndarray, codes: Mapping[str, int]) -> Flag | None:
    """Return the field's flag, or None. `codes` maps each level key to the feature's value."""
    suspicious_values = _get_suspicious_values(field)
    if suspicious_values == IGNORE:
        return None
    if isinstance(suspicious_values, str):
        return _fit_graded_flag(field, train_indices, codes, suspicious_values)
    if field.role == "number":
        return Flag(" or ".join(f"{value:g}" for value in suspicious_values), suspicious_values)
    levels_by_key = dict(zip(field.level_keys, field.levels, strict=True))
    meaning = " or ".join(levels_by_key[key] for key in suspicious_values)
    return Flag(meaning, tuple(codes[key] for key in suspicious_values))


def find_suspicious_levels(field: Field) -> list[int]:
    """Return the indices of the field's levels that raise a binary flag."""
    suspicious_values = _get_suspicious_values(field)
    if isinstance(suspicious_values, str):
        return []
    return [field.level_keys.index(key) for key in suspicious_values]


def _get_suspicious_values(field: Field) -> SuspiciousValues:
    """Return the declared values or, by default, the true value of a boolean column."""
    if field.suspicious_values:
        return field.suspicious_values
    if field.role == "number":
        values = field.parsed_values
        return (1.0,) if ((values == 0) | (values == 1) | np.isnan(values)).all() else IGNORE
    keys = set(field.level_keys)
    # "unknown" may occur beside yes and no, but "2 to 4" beside 0 and 1 makes those counts.
    has_yes_and_no = keys >= {"yes", "no"} or (keys >= {"y", "n"} and len(keys) == 3)
    if keys <= TRUE_TOKENS | FALSE_TOKENS or has_yes_and_no:
        return tuple(sorted(keys & TRUE_TOKENS)) or IGNORE
    return IGNORE


def _fit_graded_flag(
    field: Field, train_indices: np.ndarray, codes: Mapping[str, int], direction: str
) -> Flag:
    """Grade values by their rank among the training rows, which bounds the effect of outliers."""
    values = field.get_values(train_indices)
    values, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(values) < 2:
        return Flag(direction, ())
    ranks = np.cumsum(counts) - counts / 2
    degrees = (ranks - ranks[0]) / (ranks[-1] - ranks[0])
    if field.role != "number":
        values = np.array([codes[field.level_keys[int(level)]] for level in values])
    elif len(values) > _MAX_KNOT_COUNT:
        upper_indices = np.searchsorted(degrees, np.linspace(0, 1, _MAX_KNOT_COUNT))
        knot_indices = np.unique([upper_indices, np.maximum(upper_indices - 1, 0)])
        values, degrees = values[knot_indices], degrees[knot_indices]
    if direction == LOW:
        degrees = 1 - degrees
    order = np.argsort(values)
    return Flag(direction, tuple(values[order].tolist()), tuple(degrees[order].tolist()))


def _match_values(value: str, values_by_key: Mapping[str, Any]) -> list[Any]:
    """Return the column's values that `value` names. 0412 does not name 412 if both are levels."""
    is_exact_key = value != normalize_text(value) and value in values_by_key
    keys = [value] if is_exact_key else get_synonyms(value)
    return [values_by_key[key] for key in keys if key in values_by_key]


def _index_values(field: Field) -> dict[str, Any]:
    """Return the column's distinct values by their normalized text."""
    if field.role != "number":
        return {key: key for key in field.level_keys}
    numbers = np.unique(field.parsed_values[~np.isnan(field.parsed_values)]).tolist()
    return {np.format_float_positional(number, trim="-"): number for number in numbers}
