"""Columns whose presence depends on the label, with a blank or a placeholder for "no value"."""

import re
from dataclasses import dataclass

import numpy as np

from fraudlab.data.schema.chronology import mask_sentinel_dates
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints import is_post_report_name
from fraudlab.features.post_report.class_counts import MIN_ODDS_RATIO_BOUND, ClassCounts

_MIN_ODDS_RATIO_BOUND_BY_NAME = 3
_MIN_FRACTION_DIFFERENCE = 0.35
_MAX_INVESTIGATED_FRACTION = 0.35  # of legitimate claims
_NEARLY_ALL = 0.95
_MIN_PLACEHOLDER_FRAUD_FRACTION = 0.98
_MODE_SAMPLE_SIZE = 1000
# With fewer values besides its mode, a column is a flag or a small count, and has no placeholder.
_MIN_OTHER_LEVEL_COUNT = 2
_MIN_OTHER_NUMBER_COUNT = 8
_PLACEHOLDER_NUMBER = re.compile(r"0|-1|-9+|9{3,}")
_PLACEHOLDER_LEVEL = re.compile(
    r"(0|none|nil|nobody|no one|unknown|tb[acd]|un(assigned|allocated)|not .*"
    r"|kein\w*|nicht .*|niemand|unbekannt|aucun\w*|néant|non .*|sin .*|ningun\w*|nessun\w*)"
)


@dataclass(frozen=True, eq=False)
class PresenceEvidence:
    """Why the presence of a column shows that it is written after the report.

    Attributes:
        clause: The evidence, as in "it is filled in for 40 of 41 training frauds and ...".
        is_filled: Which training rows have a real value.
        marks_investigation: Whether it is the frauds that have a value, and not the others.
        identifies_frauds: Whether nearly every row that has a value is a fraud.
    """

    clause: str
    is_filled: np.ndarray
    marks_investigation: bool = False
    identifies_frauds: bool = False


def find_filled_rows(field: Field, row_indices: np.ndarray) -> np.ndarray | None:
    """Return which of the rows have a value, or None if all or none of them do."""
    values = field.parsed_values
    is_missing = np.isnan(mask_sentinel_dates(values) if field.role == "date" else values)
    if not is_missing.any():
        return None
    is_filled = ~is_missing.take(field.raw_column.codes.take(row_indices))
    return is_filled if 0 < np.count_nonzero(is_filled) < len(row_indices) else None


def find_missing_value_evidence(
    field: Field, is_filled: np.ndarray, is_fraud: np.ndarray
) -> PresenceEvidence | None:
    """Test the column's missing values against the labels. Both masks cover the training rows."""
    filled = ClassCounts.from_masks(is_filled, is_fraud)
    if _is_filled_by_investigation(field, filled):
        identifies_frauds = filled.precision >= _NEARLY_ALL
        clause = filled.format_evidence("filled in")
        return PresenceEvidence(
            clause, is_filled, marks_investigation=True, identifies_frauds=identifies_frauds
        )
    missing = filled.negate_condition()
    if _is_withheld_from_frauds(missing):
        return PresenceEvidence(missing.format_evidence("missing"), is_filled)
    return None


def find_placeholder_evidence(
    field: Field, train_indices: np.ndarray, is_fraud: np.ndarray, class_samples: list[np.ndarray]
) -> PresenceEvidence | None:
    """Test a value such as 0 or "Unassigned", which most rows of one class have, as if missing.

    Zero-inflated amounts are common at the report too, so the tests are stricter than for blanks.
    `class_samples` is the result of `sample_classes`.
    """
    if field.role == "date":
        return None
    has_post_report_name = is_post_report_name(field.name)
    for is_fraud_sample, sample_indices in zip((False, True), class_samples, strict=True):
        placeholder = _find_majority_value(field, sample_indices)
        if placeholder is None:
            continue
        text = f"{placeholder:g}" if field.role == "number" else field.levels[int(placeholder)]
        pattern = _PLACEHOLDER_NUMBER if field.role == "number" else _PLACEHOLDER_LEVEL
        if not (has_post_report_name or pattern.fullmatch(text.casefold())):
            continue
        is_real_text = (field.parsed_values != placeholder) & ~np.isnan(field.parsed_values)
        is_filled = is_real_text.take(field.raw_column.codes.take(train_indices))
        filled = ClassCounts.from_masks(is_filled, is_fraud)
        counts = filled.negate_condition() if is_fraud_sample else filled
        if not _is_placeholder_leak(counts, has_post_report_name):
            continue
        if not _has_varied_values(field, train_indices[is_filled]):
            continue
        if is_fraud_sample:
            return PresenceEvidence(counts.format_evidence(repr(text)), is_filled)
        clause = counts.format_evidence(f"other than {text!r}")
        identifies_frauds = counts.precision >= _NEARLY_ALL
        return PresenceEvidence(
            clause, is_filled, marks_investigation=True, identifies_frauds=identifies_frauds
        )
    return None


def sample_classes(train_indices: np.ndarray, is_fraud: np.ndarray) -> list[np.ndarray]:
    """Return evenly spaced row indices of the legitimate claims, and then of the frauds."""
    classes = train_indices[~is_fraud], train_indices[is_fraud]
    return [indices[:: len(indices) // _MODE_SAMPLE_SIZE + 1] for indices in classes]


def _is_filled_by_investigation(field: Field, filled: ClassCounts) -> bool:
    """Return whether a value is nearly necessary, or nearly sufficient, for the fraud label."""
    if is_post_report_name(field.name) and filled.odds_ratio_bound >= _MIN_ODDS_RATIO_BOUND_BY_NAME:
        return True
    # A field that many legitimate claims have, such as a treatment, must be strictly necessary.
    is_rare = filled.legitimate_fraction <= _MAX_INVESTIGATED_FRACTION
    is_necessary = filled.fraud_fraction >= (0.9 if is_rare else 0.995) or field.role == "date"
    is_sufficient = filled.precision >= _NEARLY_ALL
    return filled.is_extreme and (is_sufficient or (is_necessary and _separates_classes(filled)))


def _is_withheld_from_frauds(missing: ClassCounts) -> bool:
    """Test for a column such as a payment, strictly: frauds also lack documents at the report."""
    is_nearly_exact = max(missing.fraud_fraction, missing.precision) >= _NEARLY_ALL
    return missing.is_extreme and _separates_classes(missing) and is_nearly_exact


def _separates_classes(counts: ClassCounts) -> bool:
    """Require a margin, or a field that only a small low-risk segment lacks would qualify."""
    return counts.fraud_fraction - counts.legitimate_fraction >= _MIN_FRACTION_DIFFERENCE


def _is_placeholder_leak(counts: ClassCounts, has_post_report_name: bool) -> bool:
    if has_post_report_name:
        return counts.odds_ratio_bound >= MIN_ODDS_RATIO_BOUND
    is_necessary = (
        counts.fraud_fraction >= _MIN_PLACEHOLDER_FRAUD_FRACTION
        and counts.legitimate_fraction <= _MAX_INVESTIGATED_FRACTION
    )
    return counts.is_extreme and (is_necessary or counts.precision >= _NEARLY_ALL)


def _find_majority_value(field: Field, row_indices: np.ndarray) -> float | None:
    """Return the parsed value that more than half of the rows have, if there is one."""
    values = np.sort(field.get_values(row_indices))
    # A majority value is also the median. NaN equals nothing, so it is never returned.
    median = values[len(values) // 2]
    return float(median) if 2 * np.count_nonzero(values == median) > len(values) else None


def _has_varied_values(field: Field, row_indices: np.ndarray) -> bool:
    min_count = _MIN_OTHER_NUMBER_COUNT if field.role == "number" else _MIN_OTHER_LEVEL_COUNT
    return len(np.unique(field.get_values(row_indices))) >= min_count
