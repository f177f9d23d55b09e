"""The check for target leakage: post-report columns, and features that predict too well."""

import numpy as np

from fraudlab.audit.context import AuditContext
from fraudlab.audit.leak_detection import (
    IS_MISSING,
    IS_PRESENT,
    Leak,
    assign_stratified_folds,
    detect_leak,
)
from fraudlab.audit.results import Finding, Severity, get_severity_rank
from fraudlab.features.post_report import PostReportColumn
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.formatting import format_list_override, format_percentage
from fraudlab.seeding import SeedKey

_MAX_ROWS = 40_000
_MAX_ELEMENTS = 6_000_000  # rows × columns


def find_leaks(context: AuditContext) -> list[Finding] | None:
    post_report_columns = context.post_report.columns
    if context.table.labels is None and not post_report_columns:
        return None
    findings = _find_predictive_columns(context)
    reported_names = {name for finding in findings for name in finding.columns}
    findings += [
        _describe_post_report_column(column)
        for column in post_report_columns
        if column.name not in reported_names
    ]
    return sorted(findings, key=get_severity_rank)


def _find_predictive_columns(context: AuditContext) -> list[Finding]:
    leak_by_column: dict[str, Leak] = {}
    # A leaking date also makes its derived features leak, so each column is reported once.
    for leak in sorted(_detect_feature_leaks(context), key=_get_report_priority):
        if leak_by_column.keys().isdisjoint(leak.feature.source_columns):
            leak_by_column[leak.column_name] = leak
    findings = []
    dropped_columns = list(context.dropped_columns)
    # A later override replaces an earlier one, so each value of dataset.drop extends the previous.
    for leak in sorted(leak_by_column.values(), key=lambda leak: not leak.is_serious):
        dropped_columns.append(leak.column_name)
        findings.append(_describe_leak(leak, dropped_columns))
    return findings


def _detect_feature_leaks(context: AuditContext) -> list[Leak]:
    table = context.model_table
    if table.labels is None or not context.feature_fields:
        return []
    row_indices = np.arange(len(table))
    if context.folds:  # a suggestion to drop a column must not depend on test labels
        row_indices = np.sort(np.r_[context.folds[0].train, context.folds[0].validation])
    fraud_rate = float(table.labels[row_indices].mean())
    max_rows = min(_MAX_ROWS, _MAX_ELEMENTS // len(context.feature_fields))
    row_indices = context.subsample_rows(row_indices, max_rows)
    preprocessor = Preprocessor.fit(table, row_indices)
    claims = preprocessor.transform(table, row_indices)
    labels = claims.known_labels
    fold_indices = assign_stratified_folds(labels, context.make_rng(SeedKey.AUDIT_FOLDS))
    leaks = [
        detect_leak(feature, values, labels, fold_indices, fraud_rate)
        for feature, values in zip(preprocessor.features, claims.values.T, strict=True)
    ]
    return [leak for leak in leaks if leak is not None]


def _get_report_priority(leak: Leak) -> tuple[bool, bool, float]:
    """Return a sort key: source columns before derived features, then by descending AUROC."""
    source_columns = leak.feature.source_columns
    is_derived = leak.feature.column.name not in source_columns
    return len(source_columns) > 1, is_derived, -leak.auroc


def _describe_leak(leak: Leak, dropped_columns: list[str]) -> Finding:
    feature = leak.feature
    is_about_presence = leak.condition in (IS_PRESENT, IS_MISSING)
    has_one_source = len(feature.source_columns) == 1
    name = leak.column_name if is_about_presence and has_one_source else feature.column.name
    message = (
        f"{name!r} {'leaks' if leak.is_serious else 'may leak'} the label: it {leak.condition} for "
        f"{format_percentage(leak.fraud_fraction)} of frauds and "
        f"{format_percentage(leak.legitimate_fraction)} of legitimate claims (univariate AUROC "
        f"{leak.auroc:.2f}). Unless it is known when a claim is scored, exclude it with "
        f"{format_list_override('dataset.drop', dropped_columns)}."
    )
    return Finding("serious" if leak.is_serious else "warning", message, (leak.column_name,))


def _describe_post_report_column(column: PostReportColumn) -> Finding:
    evidence = f"{column.name!r} is written after the claim is reported: {column.evidence}."
    severity: Severity
    if column.is_excluded:
        severity = "note"
        suggestion = "The run excludes it, so no setting is needed."
    else:
        severity = "warning"
        suggestion = (
            "The model uses it because dataset.keep lists it. Remove it from that list, unless it "
            "is known when a claim is scored."
        )
    if column.identifies_frauds:
        severity = "serious"
        evidence += " It leaks the label."
    return Finding(severity, f"{evidence} {suggestion}", (column.name,))
