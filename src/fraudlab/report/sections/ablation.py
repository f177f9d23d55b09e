"""The effect of resampling and feature selection, in the five stages of the 2024 paper."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fraudlab.evaluation.statistics import Estimate
from fraudlab.report import style
from fraudlab.report.blocks import Cell, Collapsible, ReportFigure, ReportTable, Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import RANKING_METRIC_LABELS, format_estimate, format_label
from fraudlab.report.layout import hide_y_axis_line
from fraudlab.report.table_writer import TableWriter
from fraudlab.runs.comparison import ComparisonGroup
from fraudlab.runs.loader import Configuration

_MODEL_ALONE = "1. Model alone"
_RESAMPLED = "2. Resampled"
_SELECTED = "3. Selected"
_SELECTED_FIRST = "4. Selected, resampled"
_RESAMPLED_FIRST = "5. Resampled, selected"


def build_ablation_section(
    group: ComparisonGroup, figure_writer: FigureWriter, table_writer: TableWriter
) -> Section:
    configurations_by_stage: dict[str, list[Configuration]] = {}
    for configuration in sorted(group.configurations, key=_get_stage):
        configurations_by_stage.setdefault(_get_stage(configuration), []).append(configuration)
    if len(configurations_by_stage) < 2:
        return Section("Ablation", [])
    table = table_writer.write_table("stages", _build_stage_table(group, configurations_by_stage))
    figure = _write_stage_figure(group, configurations_by_stage, figure_writer)
    return Section("Ablation", [figure, Collapsible(f"{table.title} (Table 6)", [table])])


def _get_stage(configuration: Configuration) -> str:
    is_resampled = configuration.group_choices["sampling"] != "none"
    if configuration.group_choices["selection"] == "none":
        return _RESAMPLED if is_resampled else _MODEL_ALONE
    if not is_resampled:
        return _SELECTED
    is_selected_first = configuration.first_run.config["order"] == "select_first"
    return _SELECTED_FIRST if is_selected_first else _RESAMPLED_FIRST


def _build_stage_table(
    group: ComparisonGroup, configurations_by_stage: Mapping[str, Sequence[Configuration]]
) -> ReportTable:
    rows: list[list[str | Cell]] = []
    for stage, configurations in configurations_by_stage.items():
        for configuration in configurations:
            estimates = (group.estimate_metric(configuration, m) for m in RANKING_METRIC_LABELS)
            rows.append([stage, configuration.full_name, *map(format_estimate, estimates)])
    return ReportTable(
        title="Every technique, by stage",
        headings=["Stage", "Technique", *RANKING_METRIC_LABELS.values()],
        rows=rows,
        label_column_count=2,
        caption="Test metrics with 95% confidence intervals, as in Table 6 of the 2024 paper.",
    )


def _select_best_by_seed(configurations: Sequence[Configuration]) -> dict[int, Configuration]:
    """Return, for each seed, the configuration whose run has the highest deciding AUROC."""
    owners = {run: configuration for configuration in configurations for run in configuration.runs}
    ranked_runs = sorted(owners, key=lambda run: run.result.deciding_auroc, reverse=True)
    return {run.random_seed: owners[run] for run in reversed(ranked_runs)}


def _write_stage_figure(
    group: ComparisonGroup,
    configurations_by_stage: Mapping[str, Sequence[Configuration]],
    figure_writer: FigureWriter,
) -> ReportFigure:
    selections = {
        stage: _select_best_by_seed(configurations)
        for stage, configurations in configurations_by_stage.items()
    }
    labels = [f"{stage}\n{_format_most_frequent(best)}" for stage, best in selections.items()]

    def estimate_stage(best_by_seed: Mapping[int, Configuration], metric: str) -> Estimate:
        return group.estimate_mean(
            {seed: group.get_samples(best, metric)[seed] for seed, best in best_by_seed.items()}
        )

    def plot_stages(figure: Figure) -> None:
        all_axes = figure.subplots(1, len(RANKING_METRIC_LABELS), gridspec_kw={"wspace": 0.05})
        for axes, (metric, label) in zip(all_axes, RANKING_METRIC_LABELS.items(), strict=True):
            _plot_estimates(axes, [estimate_stage(best, metric) for best in selections.values()])
            axes.set(title=f"Test {label}", xlabel=label, yticks=[])
        all_axes[0].set_yticks(range(len(labels)), labels)

    caption = (
        f"The run with the highest {group.winner.deciding_part} AUROC in each stage, with its 95% "
        "confidence interval, after Figures 4 and 5 of the 2024 paper."
    )
    if len(group.winner.runs) > 1:
        caption += " It is selected per seed, and the most frequent selection is named."
    return figure_writer.write_figure(
        "stages",
        plot_stages,
        title="Effect of resampling and feature selection",
        caption=caption,
        size=(style.PAGE_WIDTH, 0.7 + 0.36 * len(labels)),
    )


def _plot_estimates(axes: Axes, estimates: Sequence[Estimate]) -> None:
    means = [estimate.mean for estimate in estimates]
    for row_index, estimate in enumerate(estimates):
        interval = np.clip(estimate.compute_interval(), 0, 1)
        axes.plot(interval, [row_index, row_index], color=style.SKY_BLUE)
        # The label avoids the line that arrives from the previous stage.
        is_on_left = row_index > 0 and means[row_index - 1] > estimate.mean
        axes.annotate(
            f"{estimate.mean:.3f}",
            (estimate.mean, row_index),
            (-4 if is_on_left else 4, 3),
            textcoords="offset points",
            ha="right" if is_on_left else "left",
            size=7,
        )
    axes.plot(means, range(len(means)), "o:", color=style.BLUE, linewidth=0.8)
    axes.set_ylim(len(means) - 0.5, -0.6)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.grid(axis="x")
    hide_y_axis_line(axes)


def _format_most_frequent(best_by_seed: Mapping[int, Configuration]) -> str:
    ((configuration, count),) = Counter(best_by_seed.values()).most_common(1)
    label = format_label(configuration)
    return f"{label} ({count}/{len(best_by_seed)})" if len(best_by_seed) > 1 else label
