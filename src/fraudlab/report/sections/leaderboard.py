"""The metrics of every configuration and run, in rank order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fraudlab.report.blocks import Block, Collapsible, ReportTable, Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import (
    RANKING_METRIC_LABELS,
    Row,
    build_table,
    format_estimate,
    format_number,
    format_settings,
)
from fraudlab.report.sections.heat_map import write_heat_maps
from fraudlab.report.table_writer import TableWriter
from fraudlab.runs.comparison import ComparisonGroup
from fraudlab.runs.loader import Configuration, SweepResults

_METRIC_HEADINGS = {
    "validation_auroc": "Validation AUROC",
    **RANKING_METRIC_LABELS,
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "brier": "Brier",
    "ece": "ECE",
}
_CAPTION = (
    "Ranges are 95% confidence intervals. AUROC is the probability that a fraud scores higher "
    "than a legitimate claim, and AUPRC is the average precision. Sensitivity is the true positive "
    "rate, and specificity is 1 − the false positive rate. The Brier score and the expected "
    "calibration error (ECE) are those of the calibrated probability; lower is better."
)


def build_leaderboard_section(
    results: SweepResults,
    groups: Sequence[ComparisonGroup],
    figure_writer: FigureWriter,
    table_writer: TableWriter,
) -> Section:
    configuration_table = _build_configuration_table(results, groups)
    blocks: list[Block]
    if results.seed_count == 1:
        blocks = [table_writer.write_table("runs", configuration_table)]
    else:
        run_table = table_writer.write_table("runs", _build_run_table(results))
        blocks = [
            table_writer.write_table("setups", configuration_table),
            Collapsible(f"All {len(results.runs):,} runs, by seed", [run_table]),
        ]
    notes = dict.fromkeys(note for run in results.runs for note in run.result.notes)
    return Section("Runs", [*blocks, *notes, *write_heat_maps(results, groups, figure_writer)])


def _build_configuration_table(
    results: SweepResults, groups: Sequence[ComparisonGroup]
) -> ReportTable:
    has_group_column = len(groups) > 1

    def build_row(configuration: Configuration, group_name: str) -> Row:
        row: Row = {"Group": group_name} if has_group_column else {}
        row |= format_settings(configuration, results.setting_keys)
        if results.seed_count > 1:
            row["Seeds"] = format_number(len(configuration.runs), "d")
        return row | _format_metrics(configuration.mean_metrics)

    rows = [
        build_row(configuration, str(group_number))
        | {
            heading: format_estimate(group.estimate_metric(configuration, metric))
            for metric, heading in RANKING_METRIC_LABELS.items()
        }
        for group_number, group in enumerate(groups, start=1)
        for configuration in group.configurations
    ]
    rows += [build_row(each, "") for each in results.configurations if not each.has_labels]
    table = build_table(
        "Test metrics, as means over the seeds" if results.seed_count > 1 else "Test metrics",
        rows,
        label_column_count=len(results.setting_keys) + has_group_column,
        caption=_CAPTION if groups else "",
    )
    has_single_winner = len(groups) == 1 and len(rows) > 1
    return replace(table, highlighted_row_index=0) if has_single_winner else table


def _build_run_table(results: SweepResults) -> ReportTable:
    rows = [
        format_settings(configuration, results.setting_keys)
        | {"seed": str(run.random_seed)}
        | _format_metrics(run.result.metrics)
        for configuration in results.configurations
        for run in configuration.runs
    ]
    label_column_count = len(results.setting_keys) + 1
    return build_table("Test metrics of each run", rows, label_column_count=label_column_count)


def _format_metrics(metrics: Mapping[str, float | None]) -> Row:
    row: Row = {
        heading: format_number(metrics.get(metric)) for metric, heading in _METRIC_HEADINGS.items()
    }
    row["Fit (s)"] = format_number(metrics.get("fit_seconds"), ".1f")
    return row
