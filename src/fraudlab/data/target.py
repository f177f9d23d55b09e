"""The label column, and which of its values mean fraud. An ambiguous value is an error."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlab.data.io.raw_table import RawColumn
from fraudlab.data.normalization import list_value_keys, normalize_text
from fraudlab.data.parsing.booleans import FALSE_TOKENS, TRUE_TOKENS
from fraudlab.data.schema.fields import encode_levels, remap_codes
from fraudlab.errors import UserError
from fraudlab.formatting import format_count, format_list

NO_LABEL, OTHER_LABEL = -1, -2
BLANK = "blank"  # the value of dataset.negative for a table that marks only its frauds
MIN_CLASS_SIZE = 3  # one row each for training, validation and test
_MAX_LISTED_LEVELS = 6


class ClassSizeError(UserError):
    """A class has too few rows to be split."""


@dataclass(frozen=True)
class Target:
    """The label column.

    Attributes:
        name: The column's name in the training table.
        positive: The levels that mean fraud.
        negative: The levels that mean a legitimate claim. `BLANK` stands for an empty cell.
        missing: The normalized sentinel values of `dataset.missing`.
    """

    name: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    missing: tuple[str, ...] = ()

    @classmethod
    def from_column(
        cls,
        name: str,
        raw_column: RawColumn,
        *,
        positive: Sequence[object] = (),
        negative: Sequence[object] = (),
        missing: tuple[str, ...] = (),
    ) -> Self:
        """Match the declared `positive` and `negative` values to the levels of `raw_column`."""
        level_counts = _count_levels(raw_column, missing)
        blank_count = int(raw_column.text_counts @ raw_column.match_tokens([""]))
        if blank_count and any(list_value_keys(value) in (("",), (BLANK,)) for value in negative):
            level_counts[BLANK] = level_counts.get(BLANK, 0) + blank_count
            negative = [BLANK if value == "" else value for value in negative]
        _check_level_count(name, level_counts, blank_count)
        positive_levels = _match_levels(positive, "dataset.positive", name, level_counts)
        negative_levels = _match_levels(negative, "dataset.negative", name, level_counts)
        if conflicts := set(positive_levels) & set(negative_levels):
            raise UserError(
                f"dataset.positive and dataset.negative both name {format_list(conflicts)}."
            )
        if not (positive_levels and negative_levels):
            positive_levels, negative_levels = _infer_classes(
                name, level_counts, positive_levels, negative_levels
            )
        return cls(name, positive_levels, negative_levels, missing)

    def encode_labels(self, raw_column: RawColumn) -> np.ndarray:
        """Return int8 labels: 1 for fraud, 0 for legitimate, else `NO_LABEL` or `OTHER_LABEL`."""
        lookup, levels = encode_levels(raw_column, self.missing)
        labels_by_key = {key: 1 for level in self.positive for key in get_synonyms(level)}
        labels_by_key |= {key: 0 for level in self.negative for key in get_synonyms(level)}
        labels_by_key |= {normalize_text(level): 1 for level in self.positive}
        level_labels = [labels_by_key.get(normalize_text(level), OTHER_LABEL) for level in levels]
        text_labels = remap_codes(lookup, level_labels, NO_LABEL).astype(np.int8)
        # A column that is entirely blank belongs to claims that have not been examined yet.
        if BLANK in self.negative and levels:
            text_labels[raw_column.match_tokens([""])] = 0
        return text_labels[raw_column.codes]


def describe_excluded_rows(target: Target, labels: np.ndarray) -> list[str]:
    """Return notes on the rows that have no usable label."""
    class_levels = format_list(target.positive + target.negative)
    causes = {
        NO_LABEL: f"with no label in {target.name!r}",
        OTHER_LABEL: f"whose {target.name!r} is not {class_levels}",
    }
    return [
        f"Excluded {format_count(row_count, 'row')} {cause}."
        for label, cause in causes.items()
        if (row_count := np.count_nonzero(labels == label))
    ]


def check_class_sizes(target: Target, labels: np.ndarray) -> None:
    for label, noun in ((1, "fraud"), (0, "legitimate claim")):
        if (row_count := np.count_nonzero(labels == label)) < MIN_CLASS_SIZE:
            raise ClassSizeError(
                f"The target {target.name!r} marks only {format_count(row_count, noun)}, too few "
                "to split into training, validation and test rows. Use more claims, or check "
                "dataset.positive."
            )


def get_synonyms(level: str) -> frozenset[str]:
    """Return the normalized equivalents of `level`: yes, true and 1 are one value, for example."""
    key = normalize_text(level)
    for tokens in (TRUE_TOKENS, FALSE_TOKENS):
        if key in tokens:
            return tokens
    return frozenset({key})


def _count_levels(raw_column: RawColumn, missing: tuple[str, ...]) -> dict[str, int]:
    """Return each level's row count, in descending order of count."""
    lookup, levels = encode_levels(raw_column, missing)
    has_level = ~np.isnan(lookup)
    level_indices = lookup[has_level].astype(int)
    counts = np.bincount(level_indices, raw_column.text_counts[has_level], len(levels))
    return {levels[index]: int(counts[index]) for index in np.argsort(-counts, kind="stable")}


def _check_level_count(name: str, level_counts: Mapping[str, int], blank_count: int) -> None:
    if len(level_counts) >= 2:
        return
    content = f"only {format_list(level_counts)}" if level_counts else "no labels"
    message = (
        f"The target {name!r} holds {content}, and a model needs both fraudulent and legitimate "
        "claims. Check dataset.target."
    )
    if level_counts and blank_count:
        message += f" If a blank means legitimate, set dataset.negative={BLANK}."
    raise UserError(message)


def _match_levels(
    values: Sequence[object], parameter: str, name: str, level_counts: Mapping[str, int]
) -> tuple[str, ...]:
    """Return the target's levels that `values` name."""
    levels: list[str] = []
    for value in values:
        keys = list_value_keys(value)
        matches = [level for level in level_counts if normalize_text(level) in keys]
        if not matches:
            raise UserError(
                f"{parameter} is {value!r}, but the target {name!r} holds "
                f"{_format_level_counts(level_counts)}."
            )
        levels += _find_equivalent_levels(matches[0], list(level_counts))
    return tuple(dict.fromkeys(levels))


def _infer_classes(
    name: str, level_counts: Mapping[str, int], positive: tuple[str, ...], negative: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Complete the classes when at most one is declared. Every level must belong to a class."""
    if positive or negative:
        remaining = [level for level in level_counts if level not in positive + negative]
        complement = _find_equivalent_levels(remaining[0], remaining) if remaining else ()
        positive = positive or complement
        negative = negative or complement
    else:
        positive = _find_equivalent_levels("true", list(level_counts))
        negative = _find_equivalent_levels("false", list(level_counts))
    if not positive or not negative:
        parameters = "dataset.positive" + (" and dataset.negative" if len(level_counts) > 2 else "")
        raise UserError(
            f"The target {name!r} holds {_format_level_counts(level_counts)}. Declare which value "
            f"means fraud with {parameters}."
        )
    unassigned_counts = {
        level: count for level, count in level_counts.items() if level not in positive + negative
    }
    if unassigned_counts:
        example = shlex.join([f"dataset.positive={positive[0]}", f"dataset.negative={negative[0]}"])
        raise UserError(
            f"Besides {format_list(positive + negative)}, the target {name!r} holds "
            f"{_format_level_counts(unassigned_counts)}. Correct those rows, or declare the values "
            f"of both classes, which excludes the others, as in {example}."
        )
    return positive, negative


def _find_equivalent_levels(level: str, levels: Sequence[str]) -> tuple[str, ...]:
    synonyms = get_synonyms(level)
    return tuple(other for other in levels if normalize_text(other) in synonyms)


def _format_level_counts(level_counts: Mapping[str, int]) -> str:
    listed = list(level_counts.items())[:_MAX_LISTED_LEVELS]
    text = ", ".join(
        f"{format_list([level])} ({format_count(count, 'row')})" for level, count in listed
    )
    if omitted_count := len(level_counts) - len(listed):
        text += f" and {omitted_count:,} more values"
    return text
