"""The errors that a user's mistake raises. They are printed without a traceback."""

import re
from collections.abc import Mapping


class UserError(Exception):
    """An invalid input or parameter. The message names the cause and the fix."""

    def rename_parameters(self, names: Mapping[str, str]) -> "UserError":
        """Return the error in a front end's terms, such as `--decimal` for `dataset.decimal`."""
        if not names:
            return self
        alternatives = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        pattern = rf"(?<![\w.'])(?:{alternatives})(?!\w)"
        return UserError(re.sub(pattern, lambda match: names[match[0]], str(self)))


class ParameterError(UserError):
    """A parameter has an invalid value.

    Attributes:
        parameter: The parameter's config key or keyword, such as `triage.missed`.
        value: The value that was given.
        expected: A description of the valid values, such as "a number in [0, 1)".
    """

    def __init__(self, parameter: str, value: object, expected: str) -> None:
        super().__init__(parameter, value, expected)
        self.parameter, self.value, self.expected = parameter, value, expected

    def __str__(self) -> str:
        return f"{self.parameter} must be {self.expected}, not {self.value!r}."

    def rename_parameters(self, names: Mapping[str, str]) -> "ParameterError":
        return ParameterError(names.get(self.parameter, self.parameter), self.value, self.expected)
