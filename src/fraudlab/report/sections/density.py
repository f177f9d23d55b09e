"""The joint density of score and predictive SD: Figure 3 of the 2025 paper."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fraudlab.report import style
from fraudlab.report.blocks import ReportFigure
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import format_label, truncate_text
from fraudlab.report.layout import add_figure_legend, create_axes_grid, get_max_title_length
from fraudlab.report.sections.thresholds import compute_panel_layout
from fraudlab.runs.loader import Configuration

_BIN_COUNT = 64
_CONTOUR_MASSES = (0.95, 0.8, 0.5)
_CONTOUR_STYLES: dict[str, tuple[str, Literal["-", "--"]]] = {
    "Correct": (style.BLUE, "-"),
    "Misclassified": (style.VERMILION, "--"),
}


def write_density_contours(
    configurations: Sequence[Configuration], figure_writer: FigureWriter
) -> ReportFigure:
    column_count, size = compute_panel_layout(len(configurations))

    def plot_panels(figure: Figure) -> None:
        all_axes = create_axes_grid(
            figure,
            len(configurations),
            column_count,
            x_label="Score",
            y_label="SD of the draws",
            share_axes=False,
        )
        # Each panel has its own tick labels, which narrow it.
        max_title_length = get_max_title_length(figure, column_count) - 3
        for axes, configuration in zip(all_axes, configurations, strict=True):
            _plot_contours(axes, configuration)
            axes.set_title(truncate_text(format_label(configuration), max_title_length))
        handles = [
            Line2D([], [], color=color, linestyle=linestyle)
            for color, linestyle in _CONTOUR_STYLES.values()
        ]
        add_figure_legend(figure, handles, list(_CONTOUR_STYLES))

    caption = (
        "The contours enclose 50%, 80% and 95% of the correctly classified claims and of the "
        "misclassified ones. The vertical line is the classification threshold. After Figure 3 of "
        "the 2025 paper."
    )
    if len(configurations) > 1:
        caption += " Each panel has its own scales."
    return figure_writer.write_figure(
        "density", plot_panels, title="Score and predictive SD", caption=caption, size=size
    )


def estimate_density(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute a Gaussian kernel density estimate with Scott's bandwidth.

    It smooths a histogram, so its cost is almost independent of the number of points.

    Returns:
        The x and y coordinates of the grid, and the unnormalized density, of shape (y, x).
    """
    x_edges, x_centers, x_kernel = _build_kernel(x)
    y_edges, y_centers, y_kernel = _build_kernel(y)
    counts, _, _ = np.histogram2d(x, y, [x_edges, y_edges])
    return x_centers, y_centers, (x_kernel @ counts @ y_kernel).T


def find_contour_levels(density: np.ndarray, masses: Sequence[float]) -> np.ndarray:
    """Return, in ascending order, the densities whose contours enclose the fractions `masses`."""
    descending = np.sort(density, axis=None)[::-1]
    cumulative_mass = descending.cumsum() / descending.sum()
    return np.unique(descending[np.searchsorted(cumulative_mass, masses)])


def _build_kernel(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the bin edges, the bin centers and the smoothing matrix of one dimension."""
    bandwidth = max(values.std() * len(values) ** (-1 / 6), 1e-6)
    edges = np.linspace(values.min() - 3 * bandwidth, values.max() + 3 * bandwidth, _BIN_COUNT + 1)
    centers = (edges[1:] + edges[:-1]) / 2
    return edges, centers, np.exp(-0.5 * np.square((centers[:, None] - centers) / bandwidth))


def _plot_contours(axes: Axes, configuration: Configuration) -> None:
    predictions = configuration.read_pooled_predictions("label", "flagged", "score", "sd")
    scores, sds = predictions["score"], predictions["sd"]
    is_error = predictions["flagged"] != predictions["label"]
    masks = (~is_error, is_error)
    for mask, (color, linestyle) in zip(masks, _CONTOUR_STYLES.values(), strict=True):
        if mask.any():
            x, y, density = estimate_density(scores[mask], sds[mask])
            levels = find_contour_levels(density, _CONTOUR_MASSES)
            widths = np.linspace(0.6, 1.3, len(levels))
            axes.contour(
                x, y, density, levels, colors=color, linestyles=linestyle, linewidths=widths
            )
    threshold = configuration.mean_metrics["threshold"] or 0
    axes.axvline(threshold, color=style.TEXT_COLOR, linewidth=0.7)
    x_max, y_max = 1.2 * np.quantile([scores, sds], 0.995, axis=1) + 1e-3
    axes.set(xlim=(0, min(x_max, 1)), ylim=(0, y_max))
