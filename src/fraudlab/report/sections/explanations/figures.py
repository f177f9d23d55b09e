"""Explanation records as captioned figures."""

import math
from collections.abc import Mapping
from functools import partial

from matplotlib.figure import Figure

from fraudlab.explain.records import Attribution, ClaimRecord, ModelRecord
from fraudlab.report import style
from fraudlab.report.blocks import ReportFigure
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import truncate_text
from fraudlab.report.layout import get_max_title_length
from fraudlab.report.sections.explanations.claim_plots import (
    MAX_WATERFALL_BARS,
    compute_force_limits,
    plot_draw_histogram,
    plot_force,
    plot_waterfall,
)
from fraudlab.report.sections.explanations.model_plots import (
    MAX_IMPORTANCE_BARS,
    plot_beeswarm,
    plot_importance,
)

_COLOR_LEGEND = "Orange increases the score and blue decreases it."
_MAX_HISTOGRAM_COLUMNS = 3


def write_beeswarm(record: ModelRecord, figure_writer: FigureWriter) -> ReportFigure:
    claim_count = len(record["swarms"][0]["shap"])
    return figure_writer.write_figure(
        "shap_summary",
        partial(plot_beeswarm, record=record),
        title="SHAP summary plot",
        caption=f"A point for each of {claim_count} held-out claims, by {record['method']}. "
        "Positive values increase the score. ▲ marks the category with the highest mean SHAP "
        "value, and ▼ the one with the lowest.",
        size=(style.PAGE_WIDTH, 0.9 + 0.2 * len(record["swarms"])),
    )


def write_importance(record: ModelRecord, figure_writer: FigureWriter) -> ReportFigure:
    bar_count = min(len(record["features"]), MAX_IMPORTANCE_BARS)
    return figure_writer.write_figure(
        "importance",
        partial(plot_importance, record=record),
        title="Feature importance",
        caption=f"Permutation importance is measured on {record['permutation_claims']:,} held-out "
        "claims; its lines span the repeats. Correlated features can substitute for each other, "
        "which lowers the importance of each.",
        size=(style.PAGE_WIDTH, 0.8 + 0.16 * bar_count),
    )


def write_shap_waterfall(
    record: ClaimRecord, figure_writer: FigureWriter, claim_name: str = "this claim"
) -> ReportFigure:
    shap = record["shap"]
    caption = f"Each feature's contribution, starting from the base value, by {shap['method']}."
    if shap["units"] != "score":
        caption += f" The sum is in {shap['units']}; the score itself is {record['score']:.3f}."
    title = f"SHAP waterfall of {claim_name}"
    return _write_waterfall("waterfall", shap, figure_writer, title=title, caption=caption)


def write_break_down(
    record: ClaimRecord, figure_writer: FigureWriter, claim_name: str = "this claim"
) -> ReportFigure:
    attribution = record["break_down"]
    caption = (
        "The features of the background claims are set to this claim's values, one at a time. The "
        f"bars are the largest changes in their mean score, in that order ({attribution['method']}"
        "). Unlike SHAP, this attributes an interaction to the later feature."
    )
    title = f"Break-down of {claim_name}"
    return _write_waterfall("break_down", attribution, figure_writer, title=title, caption=caption)


def write_force_plots(
    records: Mapping[str, ClaimRecord], figure_writer: FigureWriter
) -> ReportFigure:
    """Write a force plot for each record, by title. Those in the same units share a scale."""
    attributions = [record["shap"] for record in records.values()]

    def plot_panels(figure: Figure) -> None:
        all_axes = figure.subplots(len(records), squeeze=False)[:, 0]
        for axes, title, attribution in zip(all_axes, records, attributions, strict=True):
            comparable = [other for other in attributions if other["units"] == attribution["units"]]
            plot_force(axes, attribution, compute_force_limits(comparable))
            axes.set_title(truncate_text(title, get_max_title_length(figure, 1)))
            axes.set_xlabel(attribution["units"], labelpad=1)

    has_titles = any(records)
    panel_height = 1.65 if has_titles else 1.45
    return figure_writer.write_figure(
        "force",
        plot_panels,
        title="Force plot",
        caption=f"Each arrow is a feature's SHAP value; they meet at the output. {_COLOR_LEGEND}",
        size=(style.PAGE_WIDTH, panel_height * len(records)),
    )


def write_draw_histograms(
    records: Mapping[str, ClaimRecord], thresholds: Mapping[str, float], figure_writer: FigureWriter
) -> list[ReportFigure]:
    """Write one figure with a histogram for each record that has several draws, if any does.

    `records` and the classification `thresholds` are both keyed by the panel's title.
    """
    distributions = {title: record["draws"] for title, record in records.items() if record["draws"]}
    if not distributions:
        return []
    column_count = min(len(distributions), _MAX_HISTOGRAM_COLUMNS)
    row_count = math.ceil(len(distributions) / column_count)

    def plot_panels(figure: Figure) -> None:
        axes = None
        for index, (title, distribution) in enumerate(distributions.items()):
            axes = figure.add_subplot(row_count, column_count, index + 1, sharex=axes)
            plot_draw_histogram(axes, distribution, records[title]["score"], thresholds[title])
            axes.set_title(truncate_text(title, get_max_title_length(figure, column_count)))
            axes.set(xlabel="score of a draw", ylabel="" if index % column_count else "draws")

    figure = figure_writer.write_figure(
        "draws",
        plot_panels,
        title="Distribution of the draws",
        caption="The score is the mean of the draws, and their SD measures epistemic uncertainty.",
        size=(style.PAGE_WIDTH, 0.3 + 1.6 * row_count),
    )
    return [figure]


def _write_waterfall(
    file_stem: str,
    attribution: Attribution,
    figure_writer: FigureWriter,
    *,
    title: str,
    caption: str,
) -> ReportFigure:
    row_count = min(len(attribution["steps"]), MAX_WATERFALL_BARS) + 2  # the base and the output
    return figure_writer.write_figure(
        file_stem,
        lambda figure: plot_waterfall(figure.subplots(), attribution),
        title=title,
        caption=f"{caption} {_COLOR_LEGEND}",
        size=(style.PAGE_WIDTH, 0.55 + 0.17 * row_count),
    )
