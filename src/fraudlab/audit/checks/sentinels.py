"""The check for sentinel values, such as -999 or 1900-01-01, and other implausible values."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fraudlab.audit.context import AuditContext
from fraudlab.audit.results import Finding, get_severity_rank
from fraudlab.data.normalization import clean_text
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints import NameHints, is_person_age_name, is_signed_name
from fraudlab.features.post_report import find_post_report_columns
from fraudlab.formatting import format_count, format_list_override, format_percentage

_MAX_AGE = 115
_MAX_LISTED_VALUES = 8
_MAX_PASS_COUNT = 3
_MIN_DISTINCT_COUNT = 3
# 99, 99.9, 99.99, 999 and so on.
_ALL_NINES = [10.0**digits - step for digits in range(2, 13) for step in (1, 0.1, 0.01)]
_NEGATIVE_SENTINELS = [-1, -2, -7, -8, -9, *(-value for value in _ALL_NINES)]
# In days since 1970: the epochs of spreadsheets, databases and Unix, and values that mean "never".
_MIN_DATE, _MAX_DATE = np.array(["1899-12-30", "2099-12-31"], "datetime64[D]").astype(np.int64)
_DATE_SENTINELS = np.array(
    [
        "0001-01-01",
        "1753-01-01",
        "1800-01-01",
        "1899-12-30",
        "1899-12-31",
        "1900-01-01",
        "1901-01-01",
        "1904-01-01",
        "1970-01-01",
        "2099-12-31",
        "2999-12-31",
        "9999-12-31",
    ],
    "datetime64[D]",
).astype(np.int64)

# Takes a column's name, its sorted distinct values and their counts. Returns a mask of the values.
Rule = Callable[[str, np.ndarray, np.ndarray], np.ndarray]


def find_sentinel_values(context: AuditContext) -> list[Finding]:
    fields = [field for field in context.feature_fields if field.role in _RULES_BY_ROLE]
    findings = [_inspect_field(context, field) for field in fields]
    return sorted((finding for finding in findings if finding is not None), key=get_severity_rank)


def _inspect_field(context: AuditContext, field: Field) -> Finding | None:
    is_known = ~np.isnan(field.parsed_values)
    values, inverse = np.unique(field.parsed_values[is_known], return_inverse=True)
    if len(values) < _MIN_DISTINCT_COUNT:
        return None
    counts = np.bincount(inverse, field.raw_column.text_counts[is_known]).astype(np.int64)
    is_implausible, reasons = _apply_rules(field, values, counts)
    if not reasons or is_implausible.all():
        return None

    implausible = values[is_implausible][np.argsort(-counts[is_implausible], kind="stable")]
    listed_texts = _find_source_texts(field, implausible[:_MAX_LISTED_VALUES])
    unlisted_count = len(implausible) - len(listed_texts)
    value_list = " or ".join(listed_texts)
    if unlisted_count:
        value_list += f" or one of {unlisted_count:,} more"
    minimum, maximum = _find_source_texts(field, values[~is_implausible][[0, -1]])
    claim_count = int(counts[is_implausible].sum())
    evidence = (
        f"{field.name!r} is {value_list} in {format_count(claim_count, 'claim')} "
        f"({format_percentage(claim_count / len(field.raw_column))}), which "
        f"{' or '.join(reasons)}; its other values range from {minimum} to {maximum}."
    )
    if reasons == [_NEGATIVE_AMOUNT_REASON]:
        suggestion = "Unless such values are valid, as a refund is, correct them in the file."
        return Finding("note", f"{evidence} {suggestion}", (field.name,))
    if unlisted_count:
        suggestion = "Correct them in the file."
    elif _would_be_excluded(context, field, implausible):
        suggestion = "Marking such values as missing would exclude the column as post-report."
    else:
        missing_tokens = [*field.parse_options.missing, *listed_texts]
        override = format_list_override(f"dataset.missing.{field.name}", missing_tokens)
        suggestion = f"Correct the file, or mark such values as missing with {override}."
    return Finding("warning", f"{evidence} {suggestion}", (field.name,))


def _apply_rules(
    field: Field, values: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Return a mask of the implausible `values`, and the reasons of the rules that matched."""
    is_implausible = np.zeros(len(values), bool)
    reasons = []
    # Removing one sentinel value narrows the range, which can expose another.
    for _ in range(_MAX_PASS_COUNT):
        for reason, rule in _RULES_BY_ROLE[field.role].items():
            remaining = np.flatnonzero(~is_implausible)
            if len(remaining) < _MIN_DISTINCT_COUNT:
                break
            is_match = rule(field.name, values[remaining], counts[remaining])
            is_implausible[remaining[is_match]] = True
            if is_match.any() and reason not in reasons:
                reasons.append(reason)
    return is_implausible, reasons


def _find_source_texts(field: Field, values: np.ndarray) -> list[str]:
    """Return each value's text in the file, from its first row."""
    column = field.raw_column
    row_indices = [np.argmax((field.parsed_values == value)[column.codes]) for value in values]
    return [clean_text(text) for text in column.get_texts(np.array(row_indices)).to_pylist()]


def _would_be_excluded(context: AuditContext, field: Field, sentinels: np.ndarray) -> bool:
    """Return whether marking `sentinels` as missing would exclude `field` as post-report."""
    lookup = np.where(np.isin(field.parsed_values, sentinels), np.nan, field.parsed_values)
    fields = tuple(
        replace(field, lookup=lookup) if other.name == field.name else other
        for other in context.table.fields
    )
    table = replace(context.table, fields=fields)
    return field.name in find_post_report_columns(table, context.train_indices).excluded


def _find_invalid_ages(name: str, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    median = values[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    if not is_person_age_name(name) or not 16 <= median <= 90:
        return np.zeros(len(values), bool)
    # An age of 0 is valid only if the column also has a comparable number of children.
    child_count = counts[(values > 1) & (values < 12)].sum()
    has_only_adults = child_count <= counts[values == 0].sum() / 2
    return (values < 0) | (values > _MAX_AGE) | (has_only_adults & (values < 12))


def _find_numeric_sentinels(name: str, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    is_sentinel = _find_outliers(np.isin(np.abs(values), _ALL_NINES), values, counts)
    # -1 is valid among other negative values, and on a scale such as -1, 0, 1.
    is_negative = values < 0
    is_scale = values[0] >= -2 and values[-1] <= 3 and counts[is_negative].sum() > counts.sum() / 10
    negatives = values[is_negative]
    has_only_negative_codes = len(negatives) < 3 and np.isin(negatives, _NEGATIVE_SENTINELS).all()
    if has_only_negative_codes and not is_scale and not is_signed_name(name):
        is_sentinel |= is_negative
    # 0 is a sentinel if it is far below the other values, as in a year column.
    others = values[~is_sentinel]
    if len(others) > 10 and others[0] == 0 and others[1] > (others[-1] - others[1]) / 2:
        is_sentinel |= values == 0
    return is_sentinel


def _find_date_sentinels(name: str, days: np.ndarray, counts: np.ndarray) -> np.ndarray:
    is_out_of_range = (days < _MIN_DATE) | (days > _MAX_DATE)
    return is_out_of_range | _find_outliers(np.isin(days, _DATE_SENTINELS), days, counts)


def _find_outliers(is_candidate: np.ndarray, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return a mask of the candidates far outside the other values, or far more frequent."""
    others, other_counts = values[~is_candidate], counts[~is_candidate]
    if len(others) < 2:
        return np.zeros(len(values), bool)
    minimum, maximum = others[0], others[-1]
    relative_distances = np.maximum(minimum - values, values - maximum) / (maximum - minimum)
    is_outlier = relative_distances > 1
    if len(others) > 10:
        is_outlier |= (relative_distances > 0.2) & (counts >= 3)
    if len(others) > 20:
        is_outlier |= counts >= 5 + 5 * other_counts[others != 0].max()
    return is_candidate & is_outlier


def _find_rare_negatives(name: str, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    is_negative = values < 0
    is_rare = counts[is_negative].sum() <= counts.sum() / 200
    if is_rare and NameHints.from_name(name).is_quantity and not is_signed_name(name):
        return is_negative
    return np.zeros(len(values), bool)


_NEGATIVE_AMOUNT_REASON = "is unusual for an amount"
_RULES_BY_ROLE: dict[str, dict[str, Rule]] = {
    "number": {
        "is not a valid adult age": _find_invalid_ages,
        "is probably a sentinel for a missing value": _find_numeric_sentinels,
        _NEGATIVE_AMOUNT_REASON: _find_rare_negatives,
    },
    "date": {"is probably a sentinel for a missing date": _find_date_sentinels},
}
