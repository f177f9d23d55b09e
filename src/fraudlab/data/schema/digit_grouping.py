"""Inferring whether the mark in 2.376 or 2,376 separates thousands, where no text proves it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fraudlab.data.parsing.ambiguity import ParseCandidates, Preference
from fraudlab.data.schema.name_hints import NameHints
from fraudlab.data.schema.number_format import NumberFormat

# A column of real decimals without trailing zeros has fewer than three digits in 10% of its cells.
_MAX_CONTRARY_FRACTION = 0.02
_MIN_DISTINCT_VALUES = 3
_SENTINELS = (0, 999)
_MAX_DEGREES = 360


@dataclass(frozen=True, eq=False)
class _GroupingEvidence:
    """A column whose marks are all followed by three digits."""

    grouping_option: str  # the decimal mark under which the column's mark separates thousands
    decimal_option: str
    grouped_values: np.ndarray  # distinct absolute values of the ambiguous texts, as thousands
    integers: np.ndarray  # distinct values of the texts without a mark, sentinels excluded


def infer_preferences(
    columns: Mapping[str, ParseCandidates], formats: Mapping[str, NumberFormat]
) -> dict[str, Preference]:
    """Infer each numeric column's preferred decimal mark from its values and its name.

    `formats` is empty in training. If a column held only integers there, 2.376 is 2376 in any
    batch of new claims.
    """
    evidence_by_name = {
        name: evidence
        for name, candidates in columns.items()
        if (evidence := _find_grouping_evidence(candidates)) is not None
    }
    grouping_options = {
        evidence.grouping_option
        for evidence in evidence_by_name.values()
        if _has_grouping(evidence)
    }
    preferences = {}
    for name, evidence in evidence_by_name.items():
        hints = NameHints.from_name(name)
        number_format = formats.get(name)
        is_integer = number_format is not None and number_format.is_large_integer
        # A model without a recorded format may have been fitted on 47.363 read as 47363.
        is_degrees = hints.is_coordinate and (number_format is None or number_format.is_recorded)
        # 734.000 may be an integer that a database exported with three decimals.
        if is_integer and (evidence.grouped_values % 1000).any():
            preferences[name] = Preference(evidence.grouping_option, "trained")
        elif is_degrees and evidence.grouped_values.max() <= _MAX_DEGREES * 1000:
            preferences[name] = Preference(evidence.decimal_option, "required")
        elif _has_grouping(evidence) or (
            hints.is_large_amount and evidence.grouping_option in grouping_options
        ):
            preferences[name] = Preference(evidence.grouping_option, "inferred")
        elif len(evidence.grouped_values) >= _MIN_DISTINCT_VALUES and (
            hints.is_large_amount or (evidence.integers >= 100).any()
        ):
            preferences[name] = Preference(evidence.grouping_option, "suspected")
    return preferences


def _find_grouping_evidence(candidates: ParseCandidates) -> _GroupingEvidence | None:
    if not candidates.is_ambiguous.any():
        return None
    point_values = np.abs(candidates.first_values[candidates.is_ambiguous])
    comma_values = np.abs(candidates.second_values[candidates.is_ambiguous])
    if (comma_values > point_values).all():
        grouping_option, decimal_option = ",", "."
    elif (point_values > comma_values).all():
        grouping_option, decimal_option = ".", ","
    else:
        return None
    unmarked_values = candidates.first_values[candidates.first_values == candidates.second_values]
    contrary_count = candidates.count_votes(decimal_option) + np.count_nonzero(unmarked_values % 1)
    if contrary_count > _MAX_CONTRARY_FRACTION * len(point_values):
        return None
    integers = np.setdiff1d(np.abs(unmarked_values[unmarked_values % 1 == 0]), _SENTINELS)
    grouped_values = np.unique(np.maximum(point_values, comma_values))
    return _GroupingEvidence(grouping_option, decimal_option, grouped_values, integers)


def _has_grouping(evidence: _GroupingEvidence) -> bool:
    """Return whether three-digit integers precede the marked values, as 734 does 2.376."""
    three_digit_count = int(((evidence.integers >= 100) & (evidence.integers < 1000)).sum())
    ungrouped_count = np.count_nonzero(evidence.integers >= 1000)
    if not three_digit_count or ungrouped_count > len(evidence.grouped_values) / 10:
        return False
    # No decimal format writes 500 beside 1.000 and 2.500.
    is_round = not (evidence.grouped_values % 100).any()
    return is_round or min(three_digit_count, len(evidence.grouped_values)) >= _MIN_DISTINCT_VALUES
