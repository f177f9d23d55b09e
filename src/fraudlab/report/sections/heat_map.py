"""Heat maps of the AUROC over a grid of two or more swept settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from fraudlab.report import style
from fraudlab.report.blocks import ReportFigure
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import truncate_text
from fraudlab.report.layout import CHARACTER_WIDTH
from fraudlab.runs.comparison import ComparisonGroup
from fraudlab.runs.loader import Configuration, SweepResults

_MAX_ROWS = 48
_MAX_COLUMNS = 14
_MAX_ROW_LABEL_LENGTH = 30
_MAX_COLUMN_LABEL_LENGTH = 16
# In inches.
_ROW_HEIGHT = 0.24
_MIN_COLUMN_WIDTH = 0.55
_MAX_COLUMN_WIDTH = 0.9


@dataclass(frozen=True)
class _Grid:
    row_keys: Sequence[str]
    column_key: str
    row_labels: Sequence[str]
    column_labels: Sequence[str]
    configurations: Mapping[tuple[int, int], Configuration]  # by (row_index, column_index)
    is_truncated: bool


def write_heat_maps(
    results: SweepResults, groups: Sequence[ComparisonGroup], figure_writer: FigureWriter
) -> list[ReportFigure]:
    grid = _arrange_grid(results, groups)
    if grid is None:
        return []
    winners = [group.winner for group in groups]
    winner_positions = [
        position for position, each in grid.configurations.items() if each in winners
    ]
    size = _compute_figure_size(grid)

    caption = (
        "Darker is higher. A frame marks the winner, which was selected on "
        f"{winners[0].deciding_part} rows."
    )
    if len(grid.configurations) < len(grid.row_labels) * len(grid.column_labels):
        caption += " An empty cell lacks one or more of its runs."
    if grid.is_truncated:
        caption += f" Only the best {_MAX_ROWS} rows are shown."

    heat_maps = [("heat_map", "auroc", "Test AUROC")]
    # Beside the test AUROC, the validation AUROC shows why the winner need not be the darkest.
    is_selected_on_validation = all(winner.deciding_part == "validation" for winner in winners)
    if size[0] == style.COLUMN_WIDTH and is_selected_on_validation:
        heat_maps.insert(0, ("heat_map_validation", "validation_auroc", "Validation AUROC"))
    return [
        figure_writer.write_figure(
            file_stem,
            partial(_plot_heat_map, grid=grid, metric=metric, winner_positions=winner_positions),
            title=f"{metric_label} across the grid",
            caption=caption,
            size=size,
        )
        for file_stem, metric, metric_label in heat_maps
    ]


def _arrange_grid(results: SweepResults, groups: Sequence[ComparisonGroup]) -> _Grid | None:
    """Use the setting with the most values that fit as columns, and all others as rows."""
    # A mean over fewer seeds is on other test claims, so it is not comparable.
    ranked = [
        configuration
        for group in groups
        for configuration in group.configurations
        if len(configuration.runs) >= len(group.winner.runs)
    ]
    in_plan_order = [each for each in results.configurations if each in ranked]
    values_by_key = {
        key: list(dict.fromkeys(each.settings[key] for each in in_plan_order))
        for key in results.setting_keys
        if all(key in each.settings for each in in_plan_order)
    }
    varied_keys = [key for key, values in values_by_key.items() if len(values) > 1]
    column_candidates = [key for key in varied_keys if len(values_by_key[key]) <= _MAX_COLUMNS]
    if len(varied_keys) < 2 or not column_candidates:
        return None
    column_key = max(reversed(column_candidates), key=lambda key: len(values_by_key[key]))
    column_labels = values_by_key[column_key]
    row_keys = [key for key in varied_keys if key != column_key]

    def format_row_label(configuration: Configuration) -> str:
        return " · ".join(configuration.settings[key] for key in row_keys)

    ranked_row_labels = list(dict.fromkeys(map(format_row_label, ranked)))
    all_row_labels = dict.fromkeys(map(format_row_label, in_plan_order))
    row_labels = [label for label in all_row_labels if label in ranked_row_labels[:_MAX_ROWS]]
    configurations: dict[tuple[int, int], Configuration] = {}
    for configuration in ranked:
        row_label = format_row_label(configuration)
        if row_label in row_labels:
            column_index = column_labels.index(configuration.settings[column_key])
            # Of several configurations in one cell, the highest-ranked is shown.
            configurations.setdefault((row_labels.index(row_label), column_index), configuration)
    is_truncated = len(all_row_labels) > _MAX_ROWS
    return _Grid(row_keys, column_key, row_labels, column_labels, configurations, is_truncated)


def _compute_figure_size(grid: _Grid) -> tuple[float, float]:
    label_length = min(max(map(len, grid.row_labels)), _MAX_ROW_LABEL_LENGTH)
    label_width = 0.5 + CHARACTER_WIDTH * label_length
    column_count = len(grid.column_labels)
    height = 0.7 + _ROW_HEIGHT * len(grid.row_labels)
    if label_width + _MIN_COLUMN_WIDTH * column_count <= style.COLUMN_WIDTH:
        return style.COLUMN_WIDTH, height
    return min(style.PAGE_WIDTH, label_width + _MAX_COLUMN_WIDTH * column_count), height


def _plot_heat_map(
    figure: Figure, *, grid: _Grid, metric: str, winner_positions: Sequence[tuple[int, int]]
) -> None:
    values = np.full((len(grid.row_labels), len(grid.column_labels)), np.nan)
    for position, configuration in grid.configurations.items():
        values[position] = configuration.mean_metrics[metric]
    value_range = max(np.nanmax(values) - np.nanmin(values), 0.01)
    shades = (values - np.nanmin(values)) / value_range

    axes = figure.subplots()
    axes.pcolormesh(shades, cmap="Blues", vmin=-0.1, vmax=1.1, edgecolors="white", linewidth=1)
    add_value = partial(axes.text, ha="center", va="center", size=7.5, in_layout=False)
    for row, column in np.argwhere(~np.isnan(values)):
        color = "white" if shades[row, column] > 0.6 else style.TEXT_COLOR
        add_value(column + 0.5, row + 0.5, f"{values[row, column]:.3f}", color=color)
    for row, column in winner_positions:
        frame = Rectangle((column, row), 1, 1, fill=False, clip_on=False, zorder=3)
        axes.add_patch(frame).set(edgecolor=style.ORANGE, linewidth=2)

    column_labels = [truncate_text(label, _MAX_COLUMN_LABEL_LENGTH) for label in grid.column_labels]
    axes.set_xticks(np.arange(len(column_labels)) + 0.5, column_labels)
    column_label_width = 0.2 + CHARACTER_WIDTH * max(map(len, column_labels))
    if column_label_width * len(column_labels) > 0.9 * figure.get_figwidth():
        for tick_label in axes.get_xticklabels():
            tick_label.set(rotation=30, ha="right", rotation_mode="anchor")
    row_labels = [truncate_text(label, _MAX_ROW_LABEL_LENGTH) for label in grid.row_labels]
    axes.set_yticks(np.arange(len(row_labels)) + 0.5, row_labels)
    row_title = truncate_text(" · ".join(grid.row_keys), 30)
    axes.set(title=f"{row_title} by {truncate_text(grid.column_key, 24)}", ylim=(len(values), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
