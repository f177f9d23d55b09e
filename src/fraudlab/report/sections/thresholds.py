"""Metrics as functions of a threshold: Figures 2 and 4 of the 2025 paper."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from fraudlab.report import style
from fraudlab.report.blocks import ReportFigure
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import format_label, truncate_text
from fraudlab.report.layout import add_figure_legend, create_axes_grid, get_max_title_length
from fraudlab.report.sections.curves import MAX_CURVE_COUNT
from fraudlab.runs.loader import Configuration

UNCERTAINTY_METRICS = ("USen", "USpe", "UPre", "UAcc")

_CLASSIFICATION_METRICS = ("sensitivity", "specificity", "accuracy")
# The key in curves.json, the file stem, the name of the threshold and its axis label.
_THRESHOLD_SWEEPS = (
    ("uncertainty_sweep", "u_metrics_by_uncertainty", "uncertainty threshold", "Entropy (bits)"),
    ("decision_sweep", "u_metrics_by_decision", "classification threshold", "Score"),
)
_MAX_METHOD_ROWS = 3

# Configurations by row label, then by line label.
_LinesByRow = Mapping[str, Mapping[str, Configuration]]


def compute_panel_layout(panel_count: int) -> tuple[int, tuple[float, float]]:
    """Return the column count and size in inches of a figure with a panel per configuration."""
    if panel_count == 1:
        return 1, (style.COLUMN_WIDTH, 2.5)
    column_count = 2 if panel_count in (2, 4) else 3
    row_height = 2.1 if column_count == 2 else 1.55
    row_count = math.ceil(panel_count / column_count)
    return column_count, (style.PAGE_WIDTH, 0.4 + row_height * row_count)


def write_classification_metrics(
    configurations: Sequence[Configuration], figure_writer: FigureWriter
) -> ReportFigure:
    column_count, size = compute_panel_layout(len(configurations))

    def plot_metrics(figure: Figure) -> None:
        all_axes = create_axes_grid(
            figure, len(configurations), column_count, x_label="Classification threshold"
        )
        max_title_length = get_max_title_length(figure, column_count)
        for axes, configuration in zip(all_axes, configurations, strict=True):
            sweep = _average_sweep(configuration, "decision_sweep")
            handles = [
                axes.plot(sweep["threshold"], sweep[metric], **style.get_line_style(index))[0]
                for index, metric in enumerate(_CLASSIFICATION_METRICS)
            ]
            threshold = configuration.mean_metrics["threshold"] or 0
            axes.axvline(threshold, color=style.TEXT_COLOR, linewidth=0.7)
            axes.set_title(truncate_text(format_label(configuration), max_title_length))
            axes.set(xmargin=0, ylim=(-0.02, 1.02))
        add_figure_legend(figure, handles, [name.capitalize() for name in _CLASSIFICATION_METRICS])

    return figure_writer.write_figure(
        "metrics_by_threshold",
        plot_metrics,
        title="Metrics by classification threshold",
        caption="The vertical line is the selected threshold. After Figure 2 of the 2025 paper.",
        size=size,
    )


def write_uncertainty_metrics(
    ranked: Sequence[Configuration],
    in_plan_order: Sequence[Configuration],
    figure_writer: FigureWriter,
) -> list[ReportFigure]:
    """Write a figure for each threshold. Both sequences hold the same configurations."""
    lines_by_row = _arrange_by_sampling(in_plan_order)
    if lines_by_row is None:
        lines_by_row = {"": {format_label(each): each for each in ranked[:MAX_CURVE_COUNT]}}
    height = 0.4 + 1.3 * len(lines_by_row) if len(lines_by_row) > 1 else 2.0
    return [
        figure_writer.write_figure(
            file_stem,
            partial(
                _plot_uncertainty_metrics,
                lines_by_row=lines_by_row,
                sweep_name=sweep_name,
                x_label=x_label,
            ),
            title=f"Uncertainty metrics by {threshold_name}",
            caption="The other threshold is fixed at its selected value. After Figure 4 of the "
            "2025 paper.",
            size=(style.PAGE_WIDTH, height),
        )
        for sweep_name, file_stem, threshold_name, x_label in _THRESHOLD_SWEEPS
    ]


def _arrange_by_sampling(configurations: Sequence[Configuration]) -> _LinesByRow | None:
    """Return the paper's layout, a row per method and a line per resampler, if the sweep fits."""
    lines_by_row: dict[str, dict[str, Configuration]] = {}
    for configuration in configurations:
        settings = {
            key: value for key, value in configuration.settings.items() if key != "sampling"
        }
        row_label = format_label(Configuration(settings, configuration.runs))
        line_label = f"sampling={configuration.group_choices['sampling']}"
        lines_by_row.setdefault(row_label, {})[line_label] = configuration
    line_count = len(_list_line_labels(lines_by_row))
    has_paper_shape = (
        1 < len(lines_by_row) <= _MAX_METHOD_ROWS and 1 < line_count <= MAX_CURVE_COUNT
    )
    return lines_by_row if has_paper_shape else None


def _list_line_labels(lines_by_row: _LinesByRow) -> list[str]:
    return list(dict.fromkeys(label for lines in lines_by_row.values() for label in lines))


def _plot_uncertainty_metrics(
    figure: Figure, *, lines_by_row: _LinesByRow, sweep_name: str, x_label: str
) -> None:
    column_count = len(UNCERTAINTY_METRICS)
    all_axes = create_axes_grid(
        figure, column_count * len(lines_by_row), column_count, x_label=x_label
    )
    line_labels = _list_line_labels(lines_by_row)
    handles = {}
    thresholds = []
    for row_index, (row_label, lines) in enumerate(lines_by_row.items()):
        row_axes = all_axes[row_index * column_count : (row_index + 1) * column_count]
        row_axes[0].set_ylabel(truncate_text(row_label, 18), size=9)
        for line_label, configuration in lines.items():
            sweep = _average_sweep(configuration, sweep_name)
            thresholds += sweep["threshold"].tolist()
            line_style = style.get_line_style(line_labels.index(line_label))
            for metric, axes in zip(UNCERTAINTY_METRICS, row_axes, strict=True):
                (handles[line_label],) = axes.plot(sweep["threshold"], sweep[metric], **line_style)
    for metric, axes in zip(UNCERTAINTY_METRICS, all_axes, strict=False):
        axes.set_title(metric)
    # A curve ends where its metric is undefined, so autoscaling could shorten the axis.
    all_axes[0].set(xlim=(min(thresholds), max(thresholds)), ylim=(-0.03, 1.03))
    add_figure_legend(figure, [handles[label] for label in line_labels], line_labels)


def _average_sweep(configuration: Configuration, sweep_name: str) -> dict[str, np.ndarray]:
    """Average each curve over the seeds, with NaN where no seed has a value."""
    sweeps = [run.read_threshold_sweep(sweep_name) for run in configuration.runs]
    averages = {}
    for name in sweeps[0]:
        values = np.array([sweep[name] for sweep in sweeps], float)  # (seed_count, step_count)
        averages[name] = np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)
    return averages
