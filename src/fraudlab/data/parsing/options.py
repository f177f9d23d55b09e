"""The conventions under which a column is parsed."""

from dataclasses import dataclass
from typing import Self

from fraudlab.errors import ParameterError

_DECIMAL_MARKS = {None: None, "point": ".", ".": ".", "comma": ",", ",": ","}


@dataclass(frozen=True)
class ParseOptions:
    """How a column formats its values. None means that a convention is undetermined.

    Attributes:
        missing: Normalized sentinel values that count as missing, beside the default tokens.
        decimal: The decimal mark, "." or ",".
        day_first: Whether 01/02/2024 is 1 February.
    """

    missing: tuple[str, ...] = ()
    decimal: str | None = None
    day_first: bool | None = None

    @classmethod
    def from_settings(cls, decimal: object, day_first: object) -> Self:
        """Validate and convert the values of `dataset.decimal` and `dataset.day_first`."""
        if not isinstance(decimal, str | None) or decimal not in _DECIMAL_MARKS:
            raise ParameterError("dataset.decimal", decimal, "point or comma")
        if not isinstance(day_first, bool | None):
            raise ParameterError("dataset.day_first", day_first, "true or false")
        return cls(decimal=_DECIMAL_MARKS[decimal], day_first=day_first)


DEFAULT_PARSE_OPTIONS = ParseOptions()
