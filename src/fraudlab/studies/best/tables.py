"""The search's candidates, and the winner's test metrics."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fraudlab.atomic_io import read_json
from fraudlab.formatting import format_count, format_list
from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.console import format_metric
from fraudlab.studies.results import StudyTable

# By the name of a trial's feature set in run.json.
_FEATURE_SET_LABELS = {
    "all": "all",
    "steady": "drifting dropped",
    "lasting": "harmful dropped",
    "strongest": "top split gain",
}
_MAX_LISTED_COLUMN_COUNT = 40


def build_candidate_table(winner: RunResult) -> StudyTable | None:
    """Tabulate the search of the saved model, or return None if it evaluated no candidate."""
    assert winner.directory is not None
    record = read_json(winner.directory / "run.json")
    search: Mapping[str, Any] = record.get("final_fit", record["folds"][-1])["search"]
    if not search["trials"]:
        return None
    rows = [_format_trial(trial) for trial in search["trials"]]
    selected_count = sum(trial["members"] for trial in search["trials"])
    member_counts = str(selected_count)
    if search["fitted"] != selected_count:
        member_counts = f"{search['fitted']} of {selected_count}"
    blend_metrics = [format_metric(search["auroc"]), f"{search['loss']:.4f}"]
    rows.append(["the blend", "", "", *blend_metrics, member_counts])

    note = "These metrics selected the winner, so they are optimistic."
    if unused_columns := search["left_out"]:
        note += (
            f" The winner does not use {format_count(len(unused_columns), 'column')}: "
            f"{format_list(unused_columns, _MAX_LISTED_COLUMN_COUNT)}."
        )
    return StudyTable(
        name="candidates",
        title=f"Candidates, on {format_count(search['folds'], 'fold')} within the training rows",
        headings=["Candidate", "Columns", "Trees", "AUROC", "Log-loss", "Members"],
        rows=rows,
        label_column_count=2,
        note=note,
    )


def build_test_table(results: Sequence[RunResult]) -> StudyTable:
    metric_names = ("auroc", "auprc", "fit_seconds")
    values = np.array(
        [[result.metrics[name] for name in metric_names] for result in results], float
    )
    values_by_label = {result.name: row for result, row in zip(results, values, strict=True)}
    if len(results) > 1:
        values_by_label |= {"mean": values.mean(axis=0), "SD": values.std(axis=0, ddof=1)}
    rows = [
        [label, format_metric(auroc), format_metric(auprc), f"{fit_seconds:.1f}"]
        for label, (auroc, auprc, fit_seconds) in values_by_label.items()
    ]
    return StudyTable("test", "Results on test rows", ["Run", "AUROC", "AUPRC", "Seconds"], rows)


def _format_trial(trial: Mapping[str, Any]) -> list[str]:
    return [
        trial["model"],
        f"{trial['width']} ({_FEATURE_SET_LABELS[trial['columns']]})",
        str(trial["trees"] or "–"),
        format_metric(trial["auroc"]),
        f"{trial['loss']:.4f}",
        str(trial["members"] or "–"),
    ]
