"""Cumulative gain, ROC, precision-recall and calibration curves of the top configurations."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fraudlab.evaluation.curves import ThresholdCurve
from fraudlab.report import style
from fraudlab.report.blocks import ReportFigure, Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import format_label, format_number, get_configuration_noun
from fraudlab.report.layout import create_axes_grid
from fraudlab.report.rate_plot import RATE_PLOT_SIZE, Line, plot_rates
from fraudlab.runs.comparison import ComparisonGroup, select_top_configurations
from fraudlab.runs.loader import Configuration, SweepResults

MAX_CURVE_COUNT = 4

# Curves are interpolated at these rates, so that splits can be averaged and files stay small.
_RATE_GRID = np.linspace(0, 1, 401)
_CALIBRATION_BIN_COUNT = 10
_SCORE_BIN_COUNT = 40
_BASELINE_LINE_STYLE = {"color": style.GREY, "linewidth": 1.1}

_LineStyles = Mapping[Configuration, Mapping[str, Any]]


def build_curves_section(
    results: SweepResults, groups: Sequence[ComparisonGroup], figure_writer: FigureWriter
) -> Section:
    top_configurations = select_top_configurations(groups, MAX_CURVE_COUNT)
    line_styles = {
        configuration: style.get_line_style(index)
        for index, configuration in enumerate(top_configurations)
    }
    ranking_line_styles = dict(line_styles)
    if len(groups) == 1 and groups[0].logistic_baseline is not None:
        ranking_line_styles.setdefault(groups[0].logistic_baseline, _BASELINE_LINE_STYLE)

    introduction = "On test rows"
    if groups[0].split_count > 1:
        introduction += f", averaged over {groups[0].split_count} splits"
    if len(top_configurations) < len(results.configurations):
        introduction += (
            f", for the best {len(top_configurations)} of {len(results.configurations)} "
            f"{get_configuration_noun(results)}s"
        )
    figures = [
        *_write_ranking_curves(ranking_line_styles, figure_writer),
        _write_calibration_curves(line_styles, figure_writer),
    ]
    return Section("Curves", [f"{introduction}.", *figures])


def build_scores_section(configuration: Configuration, figure_writer: FigureWriter) -> Section:
    """Build the histogram that replaces the curves if there are no labels."""
    scores = configuration.read_pooled_predictions("score")["score"]

    def plot_histogram(figure: Figure) -> None:
        (axes,) = create_axes_grid(figure, 1, 1, x_label="Score", y_label="Claims")
        axes.stairs(*np.histogram(scores, _SCORE_BIN_COUNT), fill=True, color=style.BLUE)

    histogram = figure_writer.write_figure(
        "scores",
        plot_histogram,
        title="Score distribution",
        caption=f"The scores that {configuration.full_name} gives to {len(scores):,} test claims.",
        size=(style.PAGE_WIDTH, 2.3),
    )
    return Section("Scores", [histogram])


def interpolate_roc(curve: ThresholdCurve) -> np.ndarray:
    """Return the true positive rate at each false positive rate of the grid."""
    return np.r_[0, np.interp(_RATE_GRID[1:], 1 - curve.specificity, curve.sensitivity)]


def interpolate_gain(curve: ThresholdCurve) -> np.ndarray:
    """Return the true positive rate at each flagged fraction of the grid."""
    flagged_fractions = curve.flagged_counts / curve.flagged_counts[-1]
    return np.interp(_RATE_GRID, flagged_fractions, curve.sensitivity)


def interpolate_precision(curve: ThresholdCurve) -> np.ndarray:
    """Return the precision at the highest threshold that reaches each recall of the grid."""
    indices = np.searchsorted(curve.sensitivity, np.maximum(_RATE_GRID, 1e-12))
    return curve.true_positives[indices] / curve.flagged_counts[indices]


def compute_calibration_curve(
    labels: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean probability and the fraud rate of each decile. Tied deciles are merged."""
    quantiles = np.arange(1, _CALIBRATION_BIN_COUNT) / _CALIBRATION_BIN_COUNT
    edges = np.quantile(probabilities, quantiles)
    _, bin_indices = np.unique(np.searchsorted(edges, probabilities), return_inverse=True)
    counts = np.bincount(bin_indices)
    mean_probabilities = np.bincount(bin_indices, probabilities) / counts
    return mean_probabilities, np.bincount(bin_indices, labels) / counts


def _write_ranking_curves(
    line_styles: _LineStyles, figure_writer: FigureWriter
) -> list[ReportFigure]:
    """Write the three curves that depend only on the order of the scores. The winner is first."""
    curves_by_configuration = {
        configuration: [
            ThresholdCurve.from_scores(fold["label"], fold["score"])
            for fold in configuration.read_test_predictions("label", "score")
        ]
        for configuration in line_styles
    }

    def average_lines(interpolate: Callable[[ThresholdCurve], np.ndarray]) -> list[Line]:
        return [
            Line(
                format_label(configuration),
                _RATE_GRID,
                np.mean([interpolate(curve) for curve in curves], axis=0),
                line_styles[configuration],
            )
            for configuration, curves in curves_by_configuration.items()
        ]

    winner = next(iter(line_styles))
    base_rate = float(winner.read_pooled_predictions("label")["label"].mean())
    gain_lines = average_lines(interpolate_gain)
    top_decile_recall = np.interp(0.1, _RATE_GRID, gain_lines[0].y)
    plot_gain = partial(
        plot_rates,
        lines=gain_lines,
        x_label="Claims investigated, by descending score",
        y_label="True positive rate (recall)",
    )
    plot_roc = partial(
        plot_rates,
        lines=average_lines(interpolate_roc),
        x_label="False positive rate",
        y_label="True positive rate (recall)",
    )
    plot_precision = partial(
        plot_rates,
        lines=average_lines(interpolate_precision),
        x_label="Recall (true positive rate)",
        y_label="Precision",
        chance_level=base_rate,
        legend_location="upper right",
    )
    write_figure = partial(figure_writer.write_figure, size=RATE_PLOT_SIZE)
    return [
        write_figure(
            "fraud_caught",
            plot_gain,
            title="Cumulative gain",
            caption=f"The 10% of claims that {format_label(winner)} scores highest include "
            f"{top_decile_recall:.0%} of the frauds.",
        ),
        write_figure(
            "roc",
            plot_roc,
            title="ROC curve",
            caption="The area under each curve is its AUROC. The diagonal is a random classifier.",
        ),
        write_figure(
            "precision_recall",
            plot_precision,
            title="Precision-recall curve",
            caption="The area under each curve is its AUPRC. A random classifier's precision is "
            f"the base rate, {base_rate:.1%}.",
        ),
    ]


def _write_calibration_curves(
    line_styles: _LineStyles, figure_writer: FigureWriter
) -> ReportFigure:
    lines = []
    for configuration, line_style in line_styles.items():
        predictions = configuration.read_pooled_predictions("label", "probability")
        x, y = compute_calibration_curve(predictions["label"], predictions["probability"])
        marker_style = {"marker": "o", "markersize": 3, **line_style}
        lines.append(Line(format_label(configuration), x, y, marker_style))
    axis_limit = 1.05 * max(np.max([line.x, line.y]) for line in lines)
    plot_calibration = partial(
        plot_rates,
        lines=lines,
        x_label="Mean predicted probability",
        y_label="Observed fraud rate",
        x_max=axis_limit,
        y_max=axis_limit,
        legend_location="upper left",
    )
    winner = next(iter(line_styles))
    calibrated_ece = format_number(winner.mean_metrics.get("ece")).text
    raw_ece = format_number(winner.mean_metrics.get("score_ece")).text
    return figure_writer.write_figure(
        "reliability",
        plot_calibration,
        title="Reliability diagram",
        caption="Deciles of the probability after Platt scaling; the diagonal is perfect "
        f"calibration. The ECE of {format_label(winner)} is {calibrated_ece}, against {raw_ece} "
        "for its raw score.",
        size=RATE_PLOT_SIZE,
    )
