"""Checks of parameter values. Each raises `ParameterError`."""

from collections.abc import Collection

from fraudlab.errors import ParameterError


def check_integer(
    parameter: str, value: object, *, minimum: int = 1, maximum: int | None = None
) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or value < minimum:
        raise ParameterError(parameter, value, f"a whole number of at least {minimum}")
    if maximum is not None and value > maximum:
        raise ParameterError(parameter, value, f"at most {maximum:,}")


def check_number(
    parameter: str, value: object, low: float, high: float, *, brackets: str = "[]"
) -> None:
    """Check that `value` is in an interval whose open ends `brackets` marks, as in "[)"."""
    is_in_interval = (
        isinstance(value, int | float)
        and not isinstance(value, bool)
        and (low <= value if brackets[0] == "[" else low < value)
        and (value <= high if brackets[1] == "]" else value < high)
    )
    if not is_in_interval:
        interval = f"{brackets[0]}{low:g}, {high:g}{brackets[1]}"
        raise ParameterError(parameter, value, f"a number in {interval}")


def check_choice(parameter: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ParameterError(parameter, value, f"one of {', '.join(choices)}")


def check_boolean(parameter: str, value: object) -> None:
    if not isinstance(value, bool):
        raise ParameterError(parameter, value, "true or false")
