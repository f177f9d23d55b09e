"""The checks for rows and entities that occur in both the training set and the test set."""

import numpy as np

from fraudlab.audit.context import AuditContext
from fraudlab.audit.grouping import Grouping
from fraudlab.audit.results import Finding, Severity
from fraudlab.data.schema.fields import Field
from fraudlab.formatting import format_list_override, format_percentage
from fraudlab.seeding import SeedKey

_MAX_SAMPLE_ROWS = 5_000
_HASH_BATCH_SIZE = 16  # in columns
# Fractions of the test claims.
_WARNING_FRACTION = 0.01
_SERIOUS_FRACTION = 0.2
_MIN_REPORTED_FRACTION = 0.05


def find_duplicate_rows(context: AuditContext) -> list[Finding] | None:
    """Report test claims that equal a training claim in every feature."""
    if not context.folds or not context.feature_fields:
        return None
    fold = context.folds[0]
    is_duplicate = _find_seen_codes(_encode_duplicate_rows(context), fold.train, fold.test)
    duplicate_count = int(is_duplicate.sum())
    if duplicate_count == 0:
        return []
    fraction = duplicate_count / len(fold.test)
    evidence = (
        f"{duplicate_count:,} of the {len(fold.test):,} test claims "
        f"({format_percentage(fraction)}) equal a training claim in every feature"
    )
    expected_count = _estimate_random_duplicates(context, len(fold.train), fold.test)
    # The factor of 3 allows for correlated columns, which make random duplicates more frequent.
    if duplicate_count <= 3 * expected_count + 3 * np.sqrt(expected_count):
        message = f"{evidence}. That is expected with so few distinct values, and is not leakage."
        return [Finding("note", message)] if fraction >= _MIN_REPORTED_FRACTION else []

    if context.table.labels is not None:
        is_duplicate_fraud = is_duplicate[context.table.labels[fold.test] == 1]
        evidence += (
            f", including {is_duplicate_fraud.sum():,} of the {len(is_duplicate_fraud):,} "
            "test frauds"
        )
        fraction = max(fraction, float(is_duplicate_fraud.mean()))
    suggestion = "If they are copies, remove them from the file"
    if not context.split.is_temporal:
        suggestion += "; if they are related, add the column that links them to dataset.group"
    return [
        Finding(_get_severity(fraction), f"{evidence}. A model can memorize them. {suggestion}.")
    ]


def find_shared_identifiers(context: AuditContext) -> list[Finding] | None:
    """Report identifiers that link test claims to training claims and predict the label."""
    if not context.folds or not context.identifier_codes:
        return None
    if context.split.is_temporal:
        return []  # a deployed model has also seen a claimant's earlier claims
    severity: Severity = "note" if context.table.labels is None else "warning"
    findings = []
    grouping = Grouping.from_table(context.table)
    for name, codes in context.identifier_codes.items():
        evidence = _describe_shared_identifier(context, name, codes)
        if evidence is None:
            continue
        extended_grouping = grouping.add_column(name, codes)
        if extended_grouping.allows_split(context):
            grouping = extended_grouping
            override = format_list_override("dataset.group", grouping.columns)
            suggestion = f"Keep each entity in one partition with {override}."
        else:
            suggestion = (
                "Grouping by it links too many claims for a random split; only out-of-time "
                "validation gives an unbiased estimate."
            )
        message = f"{evidence}. A model may identify them by their other columns. {suggestion}"
        findings.append(Finding(severity, message, (name,)))
    return findings


def _get_severity(duplicate_fraction: float) -> Severity:
    if duplicate_fraction >= _SERIOUS_FRACTION:
        return "serious"
    return "warning" if duplicate_fraction >= _WARNING_FRACTION else "note"


def _describe_shared_identifier(context: AuditContext, name: str, codes: np.ndarray) -> str | None:
    """Return the evidence that the identifier biases the test metrics, or None if it does not."""
    fold = context.folds[0]
    shared_fraction = _find_seen_codes(codes, fold.train, fold.test).mean()
    if shared_fraction < _MIN_REPORTED_FRACTION:
        return None
    evidence = (
        f"{format_percentage(shared_fraction)} of test claims share their {name!r} with a "
        "training claim"
    )
    labels = context.table.labels
    if labels is None:
        return evidence
    # Sharing biases the metrics only if the claims linked to a training fraud tend to be frauds.
    is_linked_to_fraud = _find_seen_codes(codes, fold.train[labels[fold.train] == 1], fold.test)
    test_labels = labels[fold.test]
    linked_labels = test_labels[is_linked_to_fraud]
    expected_count = test_labels.mean() * len(linked_labels)
    if linked_labels.sum() <= 1.5 * expected_count + 4 * np.sqrt(expected_count) + 2:
        return None
    return (
        f"{evidence}, and where that claim is a fraud, the fraud rate is "
        f"{format_percentage(linked_labels.mean())}, against "
        f"{format_percentage(test_labels.mean())} overall"
    )


def _find_seen_codes(
    codes: np.ndarray, train_indices: np.ndarray, test_indices: np.ndarray
) -> np.ndarray:
    """Return a mask of the test rows whose code occurs in training. The code -1 never matches."""
    is_seen = np.zeros(codes.max() + 2, bool)
    is_seen[codes[train_indices]] = True
    is_seen[-1] = False
    return is_seen[codes[test_indices]]


def _encode_duplicate_rows(context: AuditContext) -> np.ndarray:
    """Return one integer per row, equal for rows with equal features, and -1 for a unique row."""
    rng = context.make_rng(SeedKey.AUDIT_HASHES)
    row_indices = np.arange(len(context.table))
    hashes = np.zeros(len(row_indices), np.uint64)
    # High-cardinality columns are hashed first, so that few rows remain for the others.
    fields = sorted(context.feature_fields, key=lambda field: -len(field.parsed_values))
    for start in range(0, len(fields), _HASH_BATCH_SIZE):
        for field in fields[start : start + _HASH_BATCH_SIZE]:
            value_codes = _encode_values(field)
            value_hashes = rng.integers(2**64, size=value_codes.max() + 1, dtype=np.uint64)
            hashes += value_hashes[value_codes][field.raw_column.codes[row_indices]]
        _, inverse, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        is_repeated = counts[inverse] > 1
        row_indices = row_indices[is_repeated]
        hashes = hashes[is_repeated]
        duplicate_codes = inverse[is_repeated]
        if not len(row_indices):
            break
    codes = np.full(len(context.table), -1)
    codes[row_indices] = duplicate_codes
    return codes


def _estimate_random_duplicates(
    context: AuditContext, train_count: int, test_indices: np.ndarray
) -> float:
    """Return the expected number of duplicated test rows if the columns were independent."""
    sample_indices = test_indices[:: len(test_indices) // _MAX_SAMPLE_ROWS + 1]
    expected_matches = np.full(len(sample_indices), float(train_count))
    for field in context.feature_fields:
        column = field.raw_column
        value_codes = _encode_values(field)
        frequencies = np.bincount(value_codes, column.text_counts) / len(column)
        expected_matches *= frequencies[value_codes[column.codes[sample_indices]]]
    match_probabilities = -np.expm1(-expected_matches)  # of at least one match, under Poisson
    return float(match_probabilities.mean() * len(test_indices))


def _encode_values(field: Field) -> np.ndarray:
    """Return one integer per distinct text, equal for texts that parse to the same value."""
    return np.unique(field.parsed_values, return_inverse=True)[1]
