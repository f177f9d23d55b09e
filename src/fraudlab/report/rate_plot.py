"""A line plot of one rate against another, one journal column wide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fraudlab.report import style
from fraudlab.report.formatting import truncate_text
from fraudlab.report.layout import add_figure_legend, create_axes_grid

RATE_PLOT_SIZE = (style.COLUMN_WIDTH, 2.67)

_MAX_LABEL_LENGTH = 36


@dataclass(frozen=True, eq=False)
class Line:
    """One curve of a plot.

    Attributes:
        label: The text in the legend.
        x: Rates in [0, 1], of shape (point_count,).
        y: Rates in [0, 1], of shape (point_count,).
        line_style: Keyword arguments for `Axes.plot`.
    """

    label: str
    x: np.ndarray
    y: np.ndarray
    line_style: Mapping[str, Any]


def plot_rates(
    figure: Figure,
    *,
    lines: Sequence[Line],
    x_label: str,
    y_label: str,
    chance_level: float | None = None,
    x_max: float = 1.0,
    y_max: float = 1.01,
    legend_location: Literal["lower right", "upper left", "upper right", "above"] = "lower right",
) -> None:
    """Plot `lines` with a dotted reference: horizontal at `chance_level`, or else the diagonal."""
    (axes,) = create_axes_grid(figure, 1, 1, x_label=x_label, y_label=y_label)
    reference_y = (0, 1) if chance_level is None else (chance_level, chance_level)
    axes.plot((0, 1), reference_y, color=style.GREY, linewidth=0.6, linestyle=":")
    handles = [axes.plot(line.x, line.y, **line.line_style)[0] for line in lines]
    axes.set(xlim=(0, x_max), ylim=(0, y_max))
    for axis, limit in ((axes.xaxis, x_max), (axes.yaxis, y_max)):
        axis.set_major_formatter(PercentFormatter(1, decimals=0 if limit > 0.04 else 2))
    labels = [truncate_text(line.label, _MAX_LABEL_LENGTH) for line in lines]
    if legend_location == "above":
        add_figure_legend(figure, handles, labels)
    else:
        legend = axes.legend(handles, labels, loc=legend_location, fontsize=7, labelspacing=0.3)
        legend.set_in_layout(False)
