"""Grids of axes and figure legends. Constrained layout computes the margins."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Estimates in inches, for choices that precede the layout.
CHARACTER_WIDTH = 0.068
_TITLE_CHARACTER_WIDTH = 0.07
_Y_AXIS_WIDTH = 0.6
_LEGEND_CHARACTER_WIDTH = 0.056
_LEGEND_HANDLE_WIDTH = 0.36
_LEGEND_ROW_HEIGHT = 0.17


def create_axes_grid(
    figure: Figure,
    axes_count: int,
    column_count: int,
    *,
    x_label: str,
    y_label: str = "",
    share_axes: bool = True,
) -> list[Axes]:
    """Return `axes_count` axes in row-major order, with axis labels on the outer edges only."""
    row_count = math.ceil(axes_count / column_count)
    grid = figure.subplots(
        row_count, column_count, sharex=share_axes, sharey=share_axes, squeeze=False
    )
    all_axes = grid.ravel().tolist()
    for unused_axes in all_axes[axes_count:]:
        unused_axes.remove()
    all_axes = all_axes[:axes_count]
    for axes in all_axes:
        axes.grid()
        axes.locator_params(nbins=6 if column_count < 3 else 3, steps=[1, 2, 5, 10])
    for axes in all_axes[::column_count]:
        axes.set_ylabel(y_label)
    for axes in all_axes[-column_count:]:
        axes.set_xlabel(x_label)
        axes.tick_params(labelbottom=True)
    return all_axes


def get_max_title_length(figure: Figure, column_count: int) -> int:
    """Return the number of characters that fit above one axes of a grid."""
    axes_width = (figure.get_figwidth() - _Y_AXIS_WIDTH) / column_count
    return int(axes_width / _TITLE_CHARACTER_WIDTH) - 3


def add_figure_legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Add a legend above all axes, and increase the figure's height by the legend's."""
    column_count = _count_legend_columns(labels, figure.get_figwidth())
    row_count = math.ceil(len(labels) / column_count)
    figure.set_figheight(figure.get_figheight() + row_count * _LEGEND_ROW_HEIGHT)
    figure.legend(
        handles,
        labels,
        loc="outside upper center",
        ncols=column_count,
        borderpad=0,
        columnspacing=1.1,
        handlelength=1.8,
        handletextpad=0.5,
    )


def hide_y_axis_line(axes: Axes) -> None:
    """Remove the left spine and the y tick marks, for a plot with one labelled row per item."""
    axes.spines.left.set_visible(False)
    axes.tick_params(axis="y", length=0)


def _count_legend_columns(labels: Sequence[str], max_width: float) -> int:
    """Return the largest number of columns that fit. A legend is filled column by column."""
    label_widths = [_LEGEND_HANDLE_WIDTH + _LEGEND_CHARACTER_WIDTH * len(label) for label in labels]
    for column_count in range(len(labels), 1, -1):
        if sum(map(max, np.array_split(label_widths, column_count))) <= max_width:
            return column_count
    return 1
