"""Combining the evidence from labels, from the order of dates and from dependent columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fraudlab.data.schema.chronology import Chronology, infer_chronology, is_earlier
from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints import is_post_report_name
from fraudlab.data.table import Table
from fraudlab.features.post_report.dependents import (
    find_durations,
    match_investigation,
    match_presence,
)
from fraudlab.features.post_report.presence import (
    PresenceEvidence,
    find_filled_rows,
    find_missing_value_evidence,
    find_placeholder_evidence,
    sample_classes,
)


@dataclass(frozen=True)
class PostReportColumn:
    """A column that is written after the claim is reported, and so leaks the outcome.

    Attributes:
        name: The column's name.
        evidence: A clause, such as "it is later than 'report_date' in 98% of ...".
        is_excluded: False if `dataset.keep` lists the column.
        identifies_frauds: Whether nearly every row that has a value is a fraud.
    """

    name: str
    evidence: str
    is_excluded: bool
    identifies_frauds: bool = False

    def format_note(self) -> str:
        return (
            f"Excluded {self.name!r} as written after the claim is reported: {self.evidence}; to "
            "use it, list it in dataset.keep together with every other column for the model."
        )


@dataclass(frozen=True)
class PostReportAnalysis:
    """The result of `find_post_report_columns`.

    Attributes:
        columns: The post-report columns, sorted by name.
        chronology: The inferred order of the table's dates.
    """

    columns: tuple[PostReportColumn, ...]
    chronology: Chronology

    @property
    def excluded(self) -> dict[str, PostReportColumn]:
        return {column.name: column for column in self.columns if column.is_excluded}


def find_post_report_columns(table: Table, train_indices: np.ndarray) -> PostReportAnalysis:
    """Test each feature's missing values, placeholders and dates. No other row is read."""
    features = sorted((field for field in table.fields if field.is_feature), key=lambda f: f.name)
    filled_masks = {
        field.name: is_filled
        for field in features
        if (is_filled := find_filled_rows(field, train_indices)) is not None
    }
    by_presence = dict(_find_presence_evidence(table, features, train_indices, filled_masks))
    filled_masks |= {name: evidence.is_filled for name, evidence in by_presence.items()}

    time_columns = table.timeline.columns if table.timeline else ()
    fields = [
        field
        for field in table.fields
        if field.is_feature or (field.name in time_columns and field.lookup is not None)
    ]
    unflagged_fields = [field for field in fields if field.name not in by_presence]
    chronology = infer_chronology(unflagged_fields, train_indices, time_columns)
    clauses = {
        name: evidence.clause
        for name, evidence in by_presence.items()
        if not _precedes_report(table, name, chronology, train_indices)
    }
    for date in chronology.late_dates:
        clauses[date.column] = (
            f"it is later than {chronology.reference_date!r} in {date.later_fraction:.0%} of the "
            f"training claims that have both dates, by a median of {date.median_lag_days:,.0f} days"
        )

    sources = [name for name in sorted(clauses) if name in filled_masks]
    for field in features:
        if field.name in (*clauses, chronology.first_date, chronology.reference_date):
            continue
        is_filled = filled_masks.get(field.name)
        for source in sources:
            match = match_presence(is_filled, filled_masks[source])
            if not match and source in by_presence and by_presence[source].marks_investigation:
                match = match_investigation(field, train_indices, is_filled, filled_masks[source])
            if match:
                clauses[field.name] = f"on training rows {match} {source!r} is filled in"
                break
    clauses |= dict(find_durations(fields, train_indices, chronology, set(clauses)))

    fraud_markers = {name for name, evidence in by_presence.items() if evidence.identifies_frauds}
    columns = tuple(
        PostReportColumn(
            field.name,
            clauses[field.name],
            is_excluded=field.name not in table.keep_columns,
            identifies_frauds=field.name in fraud_markers,
        )
        for field in features
        if field.name in clauses
    )
    return PostReportAnalysis(columns, chronology)


def _find_presence_evidence(
    table: Table,
    features: Sequence[Field],
    train_indices: np.ndarray,
    filled_masks: Mapping[str, np.ndarray],
) -> Iterator[tuple[str, PresenceEvidence]]:
    if table.labels is None:
        return
    is_fraud = table.labels[train_indices] == 1
    if is_fraud.all() or not is_fraud.any():
        return
    class_samples = sample_classes(train_indices, is_fraud)
    for field in features:
        evidence = None
        if field.name in filled_masks:
            evidence = find_missing_value_evidence(field, filled_masks[field.name], is_fraud)
        if evidence is None:
            evidence = find_placeholder_evidence(field, train_indices, is_fraud, class_samples)
        if evidence is not None:
            yield field.name, evidence


def _precedes_report(
    table: Table, name: str, chronology: Chronology, train_indices: np.ndarray
) -> bool:
    """Recognize a date such as a previous claim's: it may predict fraud, but is known in time."""
    if chronology.first_date is None or chronology.reference_date is None:
        return False
    reference = table.get_field(chronology.reference_date)
    is_earlier_date = is_earlier(table.get_field(name), reference, train_indices)
    return is_earlier_date and not is_post_report_name(name)
