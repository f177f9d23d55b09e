"""The page that `fraudlab explain` writes for one claim."""

from collections.abc import Sequence
from pathlib import Path

from fraudlab.report.blocks import (
    MISSING_CELL,
    Block,
    Cell,
    Collapsible,
    MetricTiles,
    ReportTable,
    Section,
    Statement,
    Status,
)
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import format_number
from fraudlab.report.html_writer import render_page
from fraudlab.report.sections.explanations.claim_plots import format_contribution
from fraudlab.report.sections.explanations.figures import (
    write_break_down,
    write_draw_histograms,
    write_force_plots,
    write_shap_waterfall,
)
from fraudlab.report.sections.registry import write_predictor_figures
from fraudlab.runs.claim_explanation import ClaimExplanation, RunExplanation

NO_REASONS_MESSAGE = "No feature of this claim increases its score above the base value."

_DECISION_STATUSES: dict[str, Status] = {"clear": "good", "review": "warn", "investigate": "bad"}
_THRESHOLD_DESCRIPTION = (
    "The decision compares the score with the two triage thresholds; a claim between them is "
    "reviewed. An outlier, or a claim whose draws have an unusually high SD, is never cleared. The "
    "classification threshold determines only whether the claim is flagged."
)


def render_claim_page(explanation: ClaimExplanation, figure_directory: Path | None = None) -> str:
    """Return the HTML, and save each figure as PDF and SVG in `figure_directory`, if given."""
    figure_writer = FigureWriter(figure_directory, explanation.caveats)
    runs = explanation.run_explanations
    if len(runs) == 1:
        run_description = runs[0].run_name
        summary_blocks = _summarize_run(runs[0])
        detail_sections = _build_single_run_sections(runs[0], figure_writer)
    else:
        run_description = f"{len(runs)} runs"
        summary_blocks = [_build_prediction_table(runs)]
        detail_sections = _build_comparison_sections(runs, figure_writer)
    summary_blocks.append(_THRESHOLD_DESCRIPTION)
    if explanation.label:
        summary_blocks.append(f"The file labels it as {explanation.label}.")
    return render_page(
        f"Explanation of {explanation.claim_name}",
        [Section("Summary", [*summary_blocks, *explanation.notes]), *detail_sections],
        subtitle=f"Row {explanation.row_index} of {explanation.file_name}, under {run_description}",
        caveats=explanation.caveats,
        data=explanation.to_json(),
    )


def format_prediction_cells(run: RunExplanation) -> list[tuple[str, Cell]]:
    """Return the label and cell of each number that describes the prediction."""
    draws = run.record["draws"]
    thresholds = run.triage_thresholds
    return [
        ("Score", format_number(run.record["score"], ".4f")),
        ("Clear below", format_number(thresholds.clear_below, ".4f")),
        ("Investigate from", format_number(thresholds.investigate_from, ".4f")),
        ("Probability", format_number(run.probability, ".1%")),
        ("SD of draws", format_number(draws["sd"] if draws else None)),
        ("Classification threshold", format_number(run.classification_threshold, ".4f")),
    ]


def _summarize_run(run: RunExplanation) -> list[Block]:
    cells = {"Decision": Cell(run.decision)}
    cells |= {label: cell for label, cell in format_prediction_cells(run) if cell.value is not None}
    reasons: list[Block] = [
        Statement(reason, "increases the score.", tag=f"Reason {number}")
        for number, reason in enumerate(run.record["reasons"], start=1)
    ]
    return [MetricTiles(cells), *(reasons or [NO_REASONS_MESSAGE])]


def _build_prediction_table(runs: Sequence[RunExplanation]) -> ReportTable:
    rows: list[list[str | Cell]] = [
        [
            run.run_name.replace(",", ", "),
            "; ".join(run.record["reasons"]),
            Cell(run.decision, status=_DECISION_STATUSES[run.decision]),
            *(cell for _, cell in format_prediction_cells(run)),
        ]
        for run in runs
    ]
    number_headings = [label for label, _ in format_prediction_cells(runs[0])]
    return ReportTable(
        title="The prediction of each run",
        headings=["Run", "Reasons", "Decision", *number_headings],
        rows=rows,
        label_column_count=3,
        caption="Resampling inflates scores, so compare runs by their calibrated probabilities.",
    )


def _build_single_run_sections(run: RunExplanation, figure_writer: FigureWriter) -> list[Section]:
    record = run.record
    attribution_figures = [
        write_force_plots({"": record}, figure_writer),
        write_shap_waterfall(record, figure_writer),
        write_break_down(record, figure_writer),
        *write_predictor_figures(run.model.scorer.predictor, run.claim, figure_writer),
    ]
    thresholds = {"": run.classification_threshold}
    break_down = {step["feature"]: step["contribution"] for step in record["break_down"]["steps"]}
    rows: list[list[str | Cell]] = [
        [
            step["feature"],
            step["value"],
            _format_contribution_cell(step["contribution"]),
            _format_contribution_cell(break_down[step["feature"]]),
        ]
        for step in record["shap"]["steps"]
    ]
    headings = ["Feature", "Value", f"SHAP ({record['shap']['units']})", "Break-down (score)"]
    table = ReportTable("Contribution of every feature", headings, rows, label_column_count=2)
    return [
        Section("Attributions", attribution_figures),
        Section("Uncertainty", write_draw_histograms({"": record}, thresholds, figure_writer)),
        Section("Values", [table]),
    ]


def _build_comparison_sections(
    runs: Sequence[RunExplanation], figure_writer: FigureWriter
) -> list[Section]:
    records = {run.run_name: run.record for run in runs}
    thresholds = {run.run_name: run.classification_threshold for run in runs}
    return [
        Section("Attributions", [write_force_plots(records, figure_writer)]),
        Section("Uncertainty", write_draw_histograms(records, thresholds, figure_writer)),
        Section("Values", [Collapsible("Every feature in every run", [_build_shap_table(runs)])]),
    ]


def _build_shap_table(runs: Sequence[RunExplanation]) -> ReportTable:
    rows_by_feature: dict[str, list[str | Cell]] = {}
    headings = ["Feature", "Value"]
    for run in runs:
        shap = run.record["shap"]
        for step in shap["steps"]:
            empty_row: list[str | Cell] = [step["feature"], step["value"]]
            empty_row += [MISSING_CELL] * len(runs)
            row = rows_by_feature.setdefault(step["feature"], empty_row)
            row[len(headings)] = _format_contribution_cell(step["contribution"])
        # The spaces let a long run name wrap.
        headings.append(f"{run.run_name.replace(',', ', ')} ({shap['units']})")
    return ReportTable(
        title="SHAP values",
        headings=headings,
        rows=list(rows_by_feature.values()),
        label_column_count=2,
        caption="A dash marks a feature that the run does not use.",
    )


def _format_contribution_cell(contribution: float) -> Cell:
    return Cell(format_contribution(contribution, scale=0.01), contribution)
