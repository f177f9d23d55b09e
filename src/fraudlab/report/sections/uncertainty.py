"""How well uncertainty predicts errors, with the tables and figures of the 2025 paper."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from fraudlab.report import style
from fraudlab.report.blocks import Block, Collapsible, ReportFigure, Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import (
    format_label,
    format_number,
    get_configuration_noun,
    join_names,
)
from fraudlab.report.rate_plot import Line, plot_rates
from fraudlab.report.sections.density import write_density_contours
from fraudlab.report.sections.thresholds import (
    write_classification_metrics,
    write_uncertainty_metrics,
)
from fraudlab.report.sections.uncertainty_tables import (
    build_error_detection_table,
    build_score_distribution_table,
    build_uncertainty_matrix_table,
    get_measure_labels,
)
from fraudlab.report.table_writer import TableWriter
from fraudlab.runs.comparison import ComparisonGroup, select_top_configurations
from fraudlab.runs.loader import Configuration, SweepResults

# A sweep with more configurations than the first number plots only the second.
_MAX_PANEL_COUNT = 9
_LARGE_SWEEP_PANEL_COUNT = 3
_MAX_EXPANDED_ROWS = 12
# The rows are correct and incorrect predictions, and the columns are certain and uncertain ones.
_MATRIX_CELLS = (
    (("TC", "true certainty"), ("FU", "false uncertainty")),
    (("FC", "false certainty"), ("TU", "true uncertainty")),
)
# Wide and translucent, because the entropy's line often coincides with it.
_RAW_SCORE_LINE_STYLE = {"color": style.GREY, "alpha": 0.4, "linewidth": 4.5, "zorder": 1.9}
_COVERAGE_GRID = np.linspace(0.02, 1, 99)


def build_uncertainty_section(
    results: SweepResults,
    groups: Sequence[ComparisonGroup],
    figure_writer: FigureWriter,
    table_writer: TableWriter,
) -> Section:
    configurations = [each for each in results.configurations if each.has_labels]
    winner = groups[0].winner
    blocks: list[Block] = [
        _describe_error_detection(winner),
        _write_uncertainty_matrix(winner, figure_writer),
        _write_risk_coverage(winner, figure_writer),
        table_writer.write_table("error_ranking", build_error_detection_table(winner)),
    ]
    for file_stem, build_table in (
        ("uncertainty_matrix", build_uncertainty_matrix_table),
        ("score_distribution", build_score_distribution_table),
    ):
        table = table_writer.write_table(
            file_stem, build_table(configurations, results.setting_keys)
        )
        is_long = len(table.rows) > _MAX_EXPANDED_ROWS
        blocks.append(Collapsible(table.title, [table]) if is_long else table)

    panel_count = len(configurations)
    if panel_count > _MAX_PANEL_COUNT:
        panel_count = _LARGE_SWEEP_PANEL_COUNT
        noun = get_configuration_noun(results)
        blocks.append(f"The figures below show the best {panel_count} {noun}s.")
    ranked = select_top_configurations(groups, panel_count)
    plotted = [each for each in configurations if each in ranked]
    blocks.append(write_classification_metrics(plotted, figure_writer))
    if with_draws := [each for each in plotted if each.has_multiple_draws]:
        blocks.append(write_density_contours(with_draws, figure_writer))
    blocks += write_uncertainty_metrics(ranked, plotted, figure_writer)
    if single_draw_labels := [format_label(each) for each in plotted if each not in with_draws]:
        blocks.append(
            f"There is no plot of score and predictive SD for {join_names(single_draw_labels)}: a "
            "single draw per claim has no SD. uq=ensemble gives any model several draws."
        )
    return Section("Uncertainty", blocks)


def compute_risk_coverage(
    is_error: np.ndarray, uncertainty: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid of coverages and, at each, the error rate of the least uncertain claims.

    The errors among claims of equal uncertainty are distributed evenly over them.
    """
    _, ranks = np.unique(uncertainty, return_inverse=True)
    cumulative_claims = np.r_[0, np.bincount(ranks).cumsum()]
    cumulative_errors = np.r_[0, np.bincount(ranks, is_error).cumsum()]
    covered_counts = _COVERAGE_GRID * len(is_error)
    error_counts = np.interp(covered_counts, cumulative_claims, cumulative_errors)
    return _COVERAGE_GRID, error_counts / covered_counts


def _describe_error_detection(configuration: Configuration) -> str:
    metrics = configuration.mean_metrics
    sensitivity, specificity = metrics["USen"], metrics["USpe"]
    if sensitivity is None or specificity is None:
        label = format_label(configuration)
        return f"The test predictions of {label} are all correct or all incorrect."
    return (
        f"{configuration.full_name} is uncertain about {sensitivity:.0%} of its incorrect "
        f"predictions and {1 - specificity:.0%} of its correct ones. Entropy detects its errors "
        f"with an AUROC of {format_number(metrics['error_auroc_entropy']).text}, and the raw "
        f"score with {format_number(metrics['error_auroc_score']).text}."
    )


def _write_uncertainty_matrix(
    configuration: Configuration, figure_writer: FigureWriter
) -> ReportFigure:
    metrics = configuration.mean_metrics
    counts = np.array([[metrics[name] for name, _ in row] for row in _MATRIX_CELLS], float)

    def plot_matrix(figure: Figure) -> None:
        axes = figure.subplots(subplot_kw={"xlim": (0, 2), "ylim": (2, 0)})
        add_text = partial(axes.text, ha="center", va="center", in_layout=False)
        for (row, column), count in np.ndenumerate(counts):
            name, description = _MATRIX_CELLS[row][column]
            fraction = count / counts.sum()
            color = style.BLUE if row == column else style.VERMILION
            corner = (column + 0.015, row + 0.02)
            axes.add_patch(Rectangle(corner, 0.97, 0.96, facecolor=(color, 0.1 + 0.4 * fraction)))
            add_text(column + 0.5, row + 0.36, f"{count:,.0f}", size=16)
            label = f"{fraction:.1%} of claims\n{name}: {description}"
            add_text(column + 0.5, row + 0.68, label, size=7, linespacing=1.4)
        axes.set_xticks([0.5, 1.5], ["Certain", "Uncertain"])
        axes.set_yticks([0.5, 1.5], ["Correct", "Incorrect"])
        axes.tick_params(length=0, labeltop=True, labelbottom=False, labelsize=8)
        axes.spines[:].set_visible(False)

    caption = f"The test predictions of {format_label(configuration)}"
    if len(configuration.runs) > 1:
        caption += ", as means over the seeds"
    threshold = format_number(metrics["uncertainty_threshold"]).text
    caption += (
        f". A claim is uncertain above {threshold} bits of entropy. FC are undetected errors."
    )
    # This matches the risk-coverage plot beside it, whose legend has one row or two.
    height = 2.66 if configuration.has_multiple_draws else 2.49
    return figure_writer.write_figure(
        "uncertainty_matrix",
        plot_matrix,
        title="Uncertainty confusion matrix",
        caption=caption,
        size=(style.COLUMN_WIDTH, height),
    )


def _write_risk_coverage(configuration: Configuration, figure_writer: FigureWriter) -> ReportFigure:
    measure_labels = get_measure_labels(configuration)
    folds = configuration.read_test_predictions("label", "flagged", *measure_labels)
    lines = []
    for index, (measure, label) in enumerate(measure_labels.items()):
        curves = [
            compute_risk_coverage(fold["flagged"] != fold["label"], fold[measure]) for fold in folds
        ]
        coverage, risk = np.mean(curves, axis=0)
        line_style = _RAW_SCORE_LINE_STYLE if measure == "score" else style.get_line_style(index)
        lines.append(Line(label, coverage, risk, line_style))
    plot_risk = partial(
        plot_rates,
        lines=lines,
        x_label="Coverage, by ascending uncertainty",
        y_label="Risk (error rate)",
        chance_level=lines[0].y[-1],
        y_max=1.1 * max(0.01, *(line.y.max() for line in lines)),
        legend_location="above",
    )
    return figure_writer.write_figure(
        "risk_coverage",
        plot_risk,
        title="Risk-coverage curve",
        caption=f"The error rate if {format_label(configuration)} classifies only the claims that "
        "are lowest on each uncertainty measure. An uninformative measure follows the dotted line.",
        size=(style.COLUMN_WIDTH, 2.32),
    )
