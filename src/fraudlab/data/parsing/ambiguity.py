"""Resolving texts that have two interpretations, such as 1.234 and 01/02/2024."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fraudlab.data.io.raw_table import RawColumn
from fraudlab.data.parsing.units import Units
from fraudlab.errors import UserError

# The fraction of a column's votes that may be typing errors.
_MAX_MINORITY_FRACTION = 0.1


@dataclass(frozen=True)
class Convention:
    """A formatting convention with two options.

    Attributes:
        parameter: The config key that selects an option.
        options: The two options, as `ParseOptions` stores them.
        option_names: The two options, as a user types them.
        description: What the convention decides, for messages.
        allows_fallback: Whether a text that only the other option parses is still accepted.
    """

    parameter: str
    options: tuple[Any, Any]
    option_names: tuple[str, str]
    description: str
    allows_fallback: bool


DECIMAL = Convention(
    parameter="dataset.decimal",
    options=(".", ","),
    option_names=("point", "comma"),
    description="which mark is the decimal one",
    allows_fallback=True,
)
DAY_FIRST = Convention(
    parameter="dataset.day_first",
    options=(True, False),
    option_names=("true", "false"),
    description="whether the day or the month is first",
    allows_fallback=False,
)


@dataclass(frozen=True)
class Preference:
    """An option that a column's values or name suggest, though both options parse its texts.

    Attributes:
        option: One of the convention's options.
        strength: "required" overrides the user's setting, and "trained" everything but that.
            "inferred" overrides the file's other columns, but is an error if training used the
            other option. "suspected" selects nothing: it is an error if only other columns or
            the file format contradict it.
    """

    option: Any
    strength: Literal["required", "trained", "inferred", "suspected"]


@dataclass(frozen=True, eq=False)
class ParseCandidates:
    """A column's texts, parsed under both options of a convention.

    Attributes:
        convention: The convention whose options were tried.
        raw_column: The column.
        first_values: Shape (text_count,), the values under the first option; NaN where it fails.
        second_values: The same under the second option.
        units: The unit of each text, if any has one.
    """

    convention: Convention
    raw_column: RawColumn
    first_values: np.ndarray
    second_values: np.ndarray
    units: Units | None = None

    @cached_property
    def is_valid(self) -> np.ndarray:
        """A mask of the texts that at least one option parses."""
        return ~(np.isnan(self.first_values) & np.isnan(self.second_values))

    @cached_property
    def is_ambiguous(self) -> np.ndarray:
        """A mask of the texts that the two options parse to different values."""
        return np.abs(self.first_values - self.second_values) > 0

    @cached_property
    def vote_counts(self) -> tuple[int, int]:
        """The number of texts that only the first option parses, and only the second."""
        is_first, is_second = ~np.isnan(self.first_values), ~np.isnan(self.second_values)
        return int((is_first & ~is_second).sum()), int((is_second & ~is_first).sum())

    @property
    def majority_option(self) -> Any:
        """The option that nearly all votes support, or None."""
        first_count, second_count = self.vote_counts
        max_minority_count = max(_MAX_MINORITY_FRACTION * (first_count + second_count), 1)
        if first_count == second_count or min(self.vote_counts) > max_minority_count:
            return None
        return self.convention.options[0 if first_count > second_count else 1]

    def count_votes(self, option: Any) -> int:
        return 0 if option is None else self.vote_counts[self.convention.options.index(option)]

    def get_values(self, option: Any) -> np.ndarray:
        """Return each text's value under `option`, or under either option if it is None."""
        values, fallback_values = self.first_values, self.second_values
        if option == self.convention.options[1]:
            values, fallback_values = fallback_values, values
        if option is None or self.convention.allows_fallback:
            return np.where(np.isnan(values), fallback_values, values)
        return values


def choose_options(
    columns: Mapping[str, ParseCandidates],
    *,
    declared_option: Any,
    training_options: Mapping[str, Any],
    preferences: Mapping[str, Preference],
    format_option: Any = None,
) -> dict[str, Any]:
    """Choose the option of one convention for each column; None where no text needs one.

    The precedence is the user's `declared_option`, the column's own votes, the file's other
    columns, `training_options`, and the `format_option` that the file format implies. While most
    of the file's votes agree with training, a single text or column cannot override it for others.
    """
    file_option = _find_file_option(columns, training_options)
    agrees_with_training = _agrees_with_training(columns, training_options)
    chosen_options = {}
    for name, candidates in columns.items():
        training_option = training_options.get(name)
        confirmed_option = training_option if agrees_with_training else None
        majority_option = candidates.majority_option
        has_several_votes = candidates.count_votes(majority_option) > 1
        is_ambiguous = candidates.is_ambiguous.any()

        ranked_options = []
        # One setting covers a file, and a column of coordinates may use points among commas.
        if has_several_votes and candidates.convention.allows_fallback:
            ranked_options.append(majority_option)
        ranked_options.append(declared_option)
        if has_several_votes or confirmed_option is None:
            ranked_options.append(majority_option)
        tolerated_votes = 0 if confirmed_option is None else 1
        is_inconsistent = is_ambiguous and min(candidates.vote_counts) > tolerated_votes
        if not is_inconsistent:
            ranked_options += [confirmed_option, file_option, training_option]
            if is_ambiguous:
                ranked_options.append(format_option)

        option = next((option for option in ranked_options if option is not None), None)
        if name in preferences:
            option = _apply_preference(preferences[name], option, declared_option, training_option)
        _check_option(name, candidates, option, declared_option)
        chosen_options[name] = option
    return chosen_options


def _find_file_option(
    columns: Mapping[str, ParseCandidates], training_options: Mapping[str, Any]
) -> Any:
    """Return the option common to all columns whose votes differ from training, or None."""
    new_options = {
        candidates.majority_option
        for name, candidates in columns.items()
        if candidates.majority_option not in (None, training_options.get(name))
    }
    return new_options.pop() if len(new_options) == 1 else None


def _agrees_with_training(
    columns: Mapping[str, ParseCandidates], training_options: Mapping[str, Any]
) -> bool:
    """Return whether at least half of the file's votes are for their column's training option."""
    agreeing_count = total_count = 0
    for name, candidates in columns.items():
        if training_options.get(name) is not None:
            agreeing_count += candidates.count_votes(training_options[name])
            total_count += sum(candidates.vote_counts)
    return 2 * agreeing_count >= total_count


def _apply_preference(
    preference: Preference, option: Any, declared_option: Any, training_option: Any
) -> Any:
    """Return the option that replaces `option`, or None if the evidence conflicts."""
    if preference.strength == "required":
        return preference.option
    if declared_option is not None:
        return declared_option
    if preference.strength == "trained" or option == preference.option:
        return preference.option
    if preference.strength == "inferred":
        return preference.option if training_option in (None, preference.option) else None
    return option if option == training_option else None


def _check_option(
    name: str, candidates: ParseCandidates, option: Any, declared_option: Any
) -> None:
    """Reject an unresolved ambiguity, and a setting that the column's votes contradict."""
    convention, raw_column = candidates.convention, candidates.raw_column
    parameter = convention.parameter
    if option is None and candidates.is_ambiguous.any():
        example = raw_column.list_examples(candidates.is_ambiguous)[0]
        cause = "its cells disagree on" if any(candidates.vote_counts) else "nothing shows"
        first_name, second_name = convention.option_names
        raise UserError(
            f"Column {name!r} holds {example!r}, and {cause} {convention.description}. "
            f"Set {parameter}={first_name} or {parameter}={second_name}."
        )
    if convention.allows_fallback or declared_option is None:
        return
    if candidates.majority_option not in (None, declared_option):
        is_rejected = candidates.is_valid & np.isnan(candidates.get_values(option))
        option_name = convention.option_names[convention.options.index(option)]
        raise UserError(
            f"Column {name!r} holds {raw_column.list_examples(is_rejected)[0]!r}, which "
            f"contradicts {parameter}={option_name}. Change or remove the setting."
        )
