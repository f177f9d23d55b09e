"""Loading a table without the labels that a previous model's decisions selected."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from fraudlab.data.dataset import File
from fraudlab.data.settings import NO_TARGET, to_tuple
from fraudlab.data.table import Table
from fraudlab.data.target import NO_LABEL
from fraudlab.data.timeline import infer_timeline
from fraudlab.errors import UserError
from fraudlab.evaluation.triage import INVESTIGATE
from fraudlab.formatting import format_count
from fraudlab.monitoring.label_status import LabelStatus
from fraudlab.persistence.model_format import load_pipeline
from fraudlab.scoring.batch import ScoredBatch
from fraudlab.scoring.model import READ_OPTION_NAMES, SavedModel

_OVERRIDE_HINT = "If every claim was examined, add previous_model=null."


def load_unselected_table(dataset: object, model_path: Path, classes: Sequence[type]) -> Table:
    """Load `dataset`, keeping new claims only if their labels do not depend on the model's scores.

    Claims that are set aside stay new to the next model, so evidence accumulates over refits.
    """
    if not isinstance(dataset, File):
        raise UserError("previous_model applies only to a file of claims. Set dataset=file.")
    table = dataset.load()
    if table.labels is None:
        return table
    batch = _score_file(dataset, load_pipeline(SavedModel, model_path, classes))
    labels = np.full(len(batch), NO_LABEL, np.int8)
    labels[table.source_indices] = table.labels
    status = batch.find_label_status(labels, _sort_chronologically(dataset, table, len(batch)))
    is_excluded = _choose_excluded_rows(batch, labels, status)
    if is_excluded.any():
        table = dataset.load(excluded_rows=is_excluded)
    table = replace(table, notes=(*table.notes, _format_note(batch, labels, status, is_excluded)))
    if not status.is_new[table.source_indices].any():
        return table
    is_below_threshold = batch.summary.score < batch.thresholds.clear_below
    return replace(table, previously_cleared=is_below_threshold[table.source_indices])


def _score_file(dataset: File, model: SavedModel) -> ScoredBatch:
    options = {name: getattr(dataset, name) for name in READ_OPTION_NAMES}
    claims = model.read(dataset.resolve_path(), allow_missing_columns=True, **options)
    return ScoredBatch.from_input(model, claims, model.policy.triage)


def _sort_chronologically(dataset: File, table: Table, row_count: int) -> np.ndarray:
    """Return the order of all of the file's rows, the unlabelled ones included."""
    if len(table) < row_count:
        dropped_columns = [*to_tuple(dataset.drop), dataset.target]
        table = replace(dataset, target=NO_TARGET, drop=dropped_columns).load()
    timeline = infer_timeline(table)
    return np.arange(row_count) if timeline is None else np.argsort(timeline.time, kind="stable")


def _choose_excluded_rows(
    batch: ScoredBatch, labels: np.ndarray, status: LabelStatus
) -> np.ndarray:
    """Exclude the unverified rows or, if that would leave nothing, only the selected ones."""
    for is_excluded in (status.is_unverified, status.is_selected):
        if {0, 1} <= set(np.unique(labels[~is_excluded])):
            return is_excluded
    raise UserError(
        "No claims are left to fit on, because the previous model's decisions selected their "
        f"labels: {_format_queue_counts(batch, labels, status.is_selected)}. Add the claims that "
        f"the previous model was fitted on to the file. {_OVERRIDE_HINT}"
    )


def _format_note(
    batch: ScoredBatch, labels: np.ndarray, status: LabelStatus, is_excluded: np.ndarray
) -> str:
    is_used = (labels >= 0) & ~is_excluded
    usage = (
        f"Used {format_count(is_used.sum(), 'claim')}, of which "
        f"{np.count_nonzero(is_used & status.is_new):,} are new to the previous model"
    )
    if not is_excluded.any():
        return f"{usage}. Their labels are consistent with every claim having been examined."
    first_index, last_index = np.flatnonzero(is_excluded)[[0, -1]]
    cause = (
        "the previous model's decisions selected their labels"
        if status.is_selected.any()
        else "they hold too few low-scoring frauds to show that every claim was examined"
    )
    return (
        f"{usage}, and set aside {is_excluded.sum():,} (between data rows {first_index:,} and "
        f"{last_index:,}), because {cause}: {_format_queue_counts(batch, labels, is_excluded)}. An "
        "unexamined claim is not known to be legitimate, so these set no threshold, calibration or "
        f"metric. {_OVERRIDE_HINT}"
    )


def _format_queue_counts(batch: ScoredBatch, labels: np.ndarray, row_mask: np.ndarray) -> str:
    is_referred = batch.decisions == INVESTIGATE
    referred, others = (
        _format_label_counts(labels[row_mask & mask]) for mask in (is_referred, ~is_referred)
    )
    return f"the model sends {referred} to investigate, and {others} elsewhere"


def _format_label_counts(labels: np.ndarray) -> str:
    fraud_count = format_count(np.count_nonzero(labels == 1), "fraud")
    return f"{len(labels):,} ({np.count_nonzero(labels >= 0):,} labelled, {fraud_count})"
