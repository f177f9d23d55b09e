"""The paired difference between the winner and each other configuration."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fraudlab.formatting import format_count
from fraudlab.report import style
from fraudlab.report.blocks import Block, Cell, Collapsible, ReportFigure, ReportTable, Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import (
    RANKING_METRIC_LABELS,
    format_difference,
    format_estimate,
    format_interval_method,
    format_label,
    format_number,
)
from fraudlab.report.layout import hide_y_axis_line
from fraudlab.report.table_writer import TableWriter
from fraudlab.runs.comparison import ComparisonGroup, Significance

_MAX_PLOTTED_CONFIGURATIONS = 20
_MAX_PLOTTED_GROUPS = 3
_SIGNIFICANCE_CELLS = {
    Significance.WORSE: Cell("significantly worse", status="bad"),
    Significance.BETTER: Cell("significantly better", status="good"),
    Significance.NOT_SIGNIFICANT: Cell("no significant difference"),
    Significance.UNKNOWN: Cell("not testable"),
}
# Each is a color and a marker.
_WINNER_MARKER = (style.BLUE, "D")
_SIGNIFICANCE_MARKERS = {
    Significance.WORSE: (style.VERMILION, "s"),
    Significance.BETTER: (style.GREEN, "^"),
    Significance.NOT_SIGNIFICANT: (style.GREY, "o"),
    Significance.UNKNOWN: (style.GREY, "o"),
}


def build_differences_section(
    groups: Sequence[ComparisonGroup], figure_writer: FigureWriter, table_writer: TableWriter
) -> Section:
    blocks: list[Block] = []
    for group_number, group in enumerate(groups, start=1):
        if len(group.configurations) < 2:
            continue
        file_stem = f"differences_{group_number}" if len(groups) > 1 else "differences"
        title_suffix = f", group {group_number}" if len(groups) > 1 else ""
        if group_number <= _MAX_PLOTTED_GROUPS:
            blocks.append(_write_forest_plot(group, figure_writer, file_stem, title_suffix))
        table = table_writer.write_table(file_stem, _build_difference_table(group, title_suffix))
        blocks.append(Collapsible(f"The differences as a table, with AUPRC{title_suffix}", [table]))
    return Section("Differences", blocks)


def _build_difference_table(group: ComparisonGroup, title_suffix: str) -> ReportTable:
    rows: list[list[str | Cell]] = []
    for configuration in group.configurations_with_baseline[1:]:
        is_swept = configuration in group.configurations
        p_value = group.estimate_difference(configuration).p_value
        rows.append(
            [
                configuration.full_name if is_swept else format_label(configuration),
                _SIGNIFICANCE_CELLS[group.compare_with_winner(configuration)],
                *(format_difference(group, configuration, name) for name in RANKING_METRIC_LABELS),
                format_number(np.minimum(p_value * group.comparison_count, 1)),
            ]
        )
    return ReportTable(
        title=f"Test metrics of {group.winner.full_name} minus those of the others{title_suffix}",
        headings=[
            "Compared with",
            "Its AUROC",
            "AUROC difference",
            "AUPRC difference",
            "Adjusted p (AUROC)",
        ],
        rows=rows,
        label_column_count=2,
        caption=_describe_method(group),
    )


def _describe_method(group: ComparisonGroup) -> str:
    text = (
        f"Differences are paired, by {format_interval_method(group)}. Their 95% confidence "
        f"intervals have a Bonferroni correction for "
        f"{format_count(group.comparison_count, 'comparison')}."
    )
    if group.split_count == 1:
        text += " They compare these fits; only more seeds show the variance between fits."
    return text


def _write_forest_plot(
    group: ComparisonGroup, figure_writer: FigureWriter, file_stem: str, title_suffix: str
) -> ReportFigure:
    configurations = list(group.configurations[:_MAX_PLOTTED_CONFIGURATIONS])
    if group.logistic_baseline is not None and group.logistic_baseline not in configurations:
        configurations.append(group.logistic_baseline)
    others = configurations[1:]
    markers = [_WINNER_MARKER]
    markers += [_SIGNIFICANCE_MARKERS[group.compare_with_winner(other)] for other in others]
    aurocs = [format_estimate(group.estimate_metric(each)) for each in configurations]
    differences = [format_number(0.0), *(format_difference(group, other) for other in others)]

    def plot_forest(figure: Figure) -> None:
        auroc_axes, difference_axes = figure.subplots(1, 2, gridspec_kw={"wspace": 0.05})
        _plot_intervals(auroc_axes, aurocs, markers)
        auroc_axes.set(title="Test AUROC", xlabel="AUROC")
        auroc_axes.set_yticks(range(len(configurations)), map(format_label, configurations))
        auroc_axes.get_yticklabels()[0].set_color(style.BLUE)
        _plot_intervals(difference_axes, differences, markers)
        difference_axes.axvline(0, color=style.TEXT_COLOR, linewidth=0.8, zorder=1)
        difference_axes.set(title="Winner minus this row", xlabel="Difference in AUROC", yticks=[])

    caption = f"In order of {group.winner.deciding_part} AUROC. "
    if len(group.configurations) > _MAX_PLOTTED_CONFIGURATIONS:
        caption += f"The first {_MAX_PLOTTED_CONFIGURATIONS} are shown. "
    caption += (
        "A circle does not differ significantly from the winner, a square is significantly worse, "
        f"and a triangle is significantly better. {_describe_method(group)}"
    )
    return figure_writer.write_figure(
        file_stem,
        plot_forest,
        title=f"Paired differences in AUROC{title_suffix}",
        caption=caption,
        size=(style.PAGE_WIDTH, 0.8 + 0.17 * len(configurations)),
    )


def _plot_intervals(axes: Axes, cells: Sequence[Cell], markers: Sequence[tuple[str, str]]) -> None:
    for row_index, (cell, (color, marker)) in enumerate(zip(cells, markers, strict=True)):
        if cell.interval:
            axes.plot(cell.interval, [row_index, row_index], color=color)
        if cell.value is not None:
            axes.plot(cell.value, row_index, marker, color=color)
    axes.set_ylim(len(cells) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.grid(axis="x")
    hide_y_axis_line(axes)
