"""The format of a numeric column in training, so that new claims are parsed on the same scale."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fraudlab.data.parsing.units import NO_UNIT, PERCENT, find_name_unit
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints.tokens import split_tokens
from fraudlab.errors import UserError
from fraudlab.formatting import format_list

# Above this median, numbers without a percent sign are percentage points and not fractions.
_MAX_FRACTION = 2


@dataclass(frozen=True)
class NumberFormat:
    """The format of a numeric column. The defaults describe a saved model that recorded none.

    Attributes:
        units: The sorted units. Includes `NO_UNIT` only if that is one unit among several.
        is_binary: Whether every value is 0 or 1.
        is_large_integer: Whether every value is an integer, and some are 1,000 or more.
        is_fraction: Whether the values are on the scale of fractions, not of percentage points.
    """

    units: tuple[str, ...] = ()
    is_binary: bool = False
    is_large_integer: bool = False
    is_fraction: bool | None = None

    @property
    def is_recorded(self) -> bool:
        return self.is_fraction is not None

    @classmethod
    def from_field(cls, field: Field) -> Self:
        values = field.parsed_values[~np.isnan(field.parsed_values)]
        magnitudes = np.abs(values)
        is_integer = not (magnitudes % 1).any()
        return cls(
            units=list_units(field),
            is_binary=bool(np.isin(values, (0, 1)).all()),
            is_large_integer=bool(is_integer and (magnitudes >= 1000).any()),
            is_fraction=_is_fraction(magnitudes),
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            units=tuple(stored["units"]),
            is_binary=stored["is_binary"],
            is_large_integer=stored["is_large_integer"],
            is_fraction=stored["is_fraction"],
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "units": list(self.units),
            "is_binary": self.is_binary,
            "is_large_integer": self.is_large_integer,
            "is_fraction": self.is_fraction,
        }

    def check_units(self, field: Field) -> None:
        """Raise `UserError` if `field` holds numbers in a unit that the model was not fitted on."""
        expected = self.units
        actual = set(list_units(field))
        name_suffix = "".join(split_tokens(field.name)[-1:])
        if not expected and (name_unit := find_name_unit(name_suffix, actual)):
            expected = (name_unit,)
        unitless_values = _get_unitless_values(field)
        is_ambiguous = len(expected) > 1 or (
            expected == (PERCENT,) and self.is_fraction and not _is_fraction(unitless_values)
        )
        if is_ambiguous and len(unitless_values):
            actual.add(NO_UNIT)
        if expected:
            is_valid = actual <= set(expected)
        else:
            is_valid = len(actual) <= 1 and not (PERCENT in actual and self.is_fraction is False)
        if not is_valid:
            raise UserError(
                f"Column {field.name!r} holds numbers with {_format_units(actual)}, but the "
                f"model was fitted on numbers with {_format_units(set(expected))}. Convert the "
                "column to the unit of the training data, or fit a model on these units."
            )


def list_units(field: Field) -> tuple[str, ...]:
    """List the sorted units of a numeric field. Among "5 km" and "7", the 7 is in km too."""
    names = () if field.units is None else field.units.list_names()
    if not names:
        return ()
    unitless_values = _get_unitless_values(field)
    # Beside "12%", a 0.15 is on the same scale but a 15 is not.
    is_mixed = len(names) > 1 or (names == (PERCENT,) and not _is_fraction(unitless_values))
    return (NO_UNIT, *names) if is_mixed and len(unitless_values) else names


def _get_unitless_values(field: Field) -> np.ndarray:
    """Return the nonzero absolute values that have no unit."""
    is_selected = np.abs(field.parsed_values) > 0
    if field.units is not None:
        is_selected &= field.units.match_unit(NO_UNIT)
    return np.abs(field.parsed_values[is_selected])


def _is_fraction(magnitudes: np.ndarray) -> bool:
    return bool(np.count_nonzero(magnitudes > _MAX_FRACTION) <= len(magnitudes) / 2)


def _format_units(units: set[str]) -> str:
    names = sorted(units - {NO_UNIT})
    if not names:
        return "no unit"
    noun = "unit" if len(names) == 1 else "units"
    description = f"the {noun} {format_list(names)}"
    return f"{description} or no unit" if NO_UNIT in units else description
