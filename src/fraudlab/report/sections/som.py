"""The figures of a self-organizing map: regions, U-matrix, similarity and component planes."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fraudlab.data.claims import Claims
from fraudlab.formatting import format_count
from fraudlab.models.som.levels import SUSPICION_LEVELS
from fraudlab.models.som.predictor import SOMPredictor
from fraudlab.models.som.training import compute_u_matrix
from fraudlab.report import style
from fraudlab.report.blocks import Block, ReportFigure, Section
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.formatting import truncate_text
from fraudlab.runs.som_artifacts import SOMArtifacts, load_som_artifacts

_LEVEL_COLORS = ("#e8f1f8", "#fbe3ad", "#f2a65a", style.FRAUD_COLOR)
_MAP_FIGURE_SIZE = (style.COLUMN_WIDTH, 3.9)
# The side of the largest map whose units are large enough to print a hit count.
_MAX_ANNOTATED_MAP_SIZE = 30
_MAX_PLANE_COUNT = 200
_MIN_PLANES_PER_ROW = 5
_MAX_PLANES_PER_ROW = 10
# A component plane with its margins, as multiples of the plane's side.
_PLANE_X_PITCH = 1.08
_PLANE_Y_PITCH = 1.26
_COLORBAR_WIDTH = 0.7  # inches
_SURFACE_CAPTION = (
    "The height is the claim's similarity to each unit, the dot marks the best matching unit, and "
    "the base shows the regions. Several peaks mean that it resembles several clusters of claims."
)


def build_som_section(sweep_directory: Path, figure_writer: FigureWriter) -> Section | None:
    artifacts = load_som_artifacts(sweep_directory)
    if artifacts is None:
        return None
    predictor = artifacts.predictor
    map_count, map_size = predictor.weights.shape[:2]
    quantization_error, topographic_error = predictor.training_errors.mean(axis=0)
    blocks: list[Block] = [
        f"Similar claims map to nearby units on a grid of {map_size} × {map_size}. A claim's "
        f"score and level come from {format_count(map_count, 'map')}; the figures show the first.",
        f"The quantization error, a training claim's mean distance to its best matching unit, is "
        f"{quantization_error:.2f}. The topographic error, the fraction of training claims whose "
        f"two best matching units are not adjacent, is {topographic_error:.1%}.",
        *predictor.notes,
        figure_writer.write_figure(
            "map_regions",
            partial(_plot_regions, predictor=predictor),
            title="Suspicion regions",
            caption="The number of training claims in each unit and, in brackets, in each region.",
            size=_MAP_FIGURE_SIZE,
        ),
        figure_writer.write_figure(
            "map_u_matrix",
            partial(_plot_u_matrix, predictor=predictor),
            title="U-matrix",
            caption="Bright units are boundaries between clusters.",
            size=_MAP_FIGURE_SIZE,
        ),
        figure_writer.write_figure(
            "map_landscapes",
            partial(_plot_examples, artifacts=artifacts),
            title="Similarity surface of the median claim of each level",
            caption=_SURFACE_CAPTION,
            size=(style.PAGE_WIDTH * len(artifacts.examples) / len(SUSPICION_LEVELS), 2.3),
        ),
    ]
    if predictor.encoder.flags:
        blocks.append(_write_component_planes(predictor, figure_writer))
    return Section("Self-organizing map", blocks)


def write_claim_surface(
    predictor: SOMPredictor, claim: Claims, figure_writer: FigureWriter
) -> ReportFigure:
    """Write the similarity surface of one preprocessed claim."""

    def plot_claim(figure: Figure) -> None:
        axes = figure.add_subplot(projection="3d")
        _plot_surface(axes, predictor, predictor.compute_similarity(claim)[0])
        _add_level_legend(axes, [f"{name} suspicious" for name in SUSPICION_LEVELS])

    level_name = SUSPICION_LEVELS[predictor.predict_levels(claim)[0]]
    return figure_writer.write_figure(
        "map_landscape",
        plot_claim,
        title=f"On the self-organizing map, this claim is {level_name} suspicious",
        caption=f"{_SURFACE_CAPTION} The level comes from all maps; the figure shows the first.",
        size=(style.COLUMN_WIDTH, 3.4),
    )


def _get_unit_levels(predictor: SOMPredictor) -> np.ndarray:
    """Return the first map's indices into `SUSPICION_LEVELS`, of shape (size, size)."""
    return predictor.convert_scores_to_levels(predictor.unit_scores[0])


def _plot_regions(figure: Figure, predictor: SOMPredictor) -> None:
    levels = _get_unit_levels(predictor)
    hit_counts = predictor.hit_counts[0]
    map_size = len(hit_counts)
    axes = figure.subplots()
    colormap = ListedColormap(_LEVEL_COLORS)
    axes.imshow(levels, cmap=colormap, vmin=-0.5, vmax=3.5, origin="lower", interpolation="none")
    axes.set_axis_off()
    rows, columns = np.nonzero(hit_counts)
    if map_size <= _MAX_ANNOTATED_MAP_SIZE:
        digit_count = len(str(hit_counts.max()))
        font_size = min(8, 330 / map_size / max(2.6, digit_count + 0.3))
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            text = str(hit_counts[row, column])
            axes.text(column, row, text, ha="center", va="center", size=font_size, in_layout=False)
    else:
        areas = hit_counts[rows, columns] / hit_counts.max() * (200 / map_size) ** 2
        axes.scatter(columns, rows, areas, color=style.TEXT_COLOR, linewidths=0, rasterized=True)
    totals = np.bincount(levels.ravel(), hit_counts.ravel(), len(SUSPICION_LEVELS))
    labels = [f"{name} ({n:,.0f})" for name, n in zip(SUSPICION_LEVELS, totals, strict=True)]
    _add_level_legend(axes, labels)


def _plot_u_matrix(figure: Figure, predictor: SOMPredictor) -> None:
    axes = figure.subplots()
    u_matrix = compute_u_matrix(predictor.weights[0])
    image = axes.imshow(u_matrix, origin="lower", interpolation="none", vmin=0)
    axes.set_axis_off()
    label = "Mean distance to the adjacent units"
    figure.colorbar(image, location="bottom", label=label, shrink=0.8, aspect=30, pad=0.02)


def _plot_examples(figure: Figure, artifacts: SOMArtifacts) -> None:
    grid = figure.subplots(
        1, len(artifacts.examples), squeeze=False, subplot_kw={"projection": "3d"}
    )
    for axes, example in zip(grid[0], artifacts.examples, strict=True):
        _plot_surface(axes, artifacts.predictor, example.similarity)
        axes.set_title(f"{truncate_text(example.claim_name, 20)}\n{example.level_name} suspicious")


def _plot_surface(axes: Any, predictor: SOMPredictor, similarity: np.ndarray) -> None:
    """Plot `similarity` above the regions. `axes` is an `Axes3D`, which has no type stubs."""
    map_size = len(similarity)
    peak_height = float(similarity.max()) or 1.0
    base_height = -0.9 * peak_height
    axes.computed_zorder = False
    plot_surface = partial(axes.plot_surface, rstride=1, cstride=1, shade=False, rasterized=True)

    edge_rows, edge_columns = np.indices((map_size + 1, map_size + 1)) - 0.5
    base = np.full(edge_rows.shape, base_height)
    region_colors = np.array(_LEVEL_COLORS)[_get_unit_levels(predictor)]
    plot_surface(edge_columns, edge_rows, base, facecolors=region_colors, linewidth=0.3)
    rows, columns = np.indices(similarity.shape)
    plot_surface(columns, rows, similarity, cmap=style.SEQUENTIAL_COLORMAP, linewidth=0)

    y, x = np.unravel_index(similarity.argmax(), similarity.shape)
    heights = [base_height, peak_height]
    axes.plot([x, x], [y, y], heights, "o:", color=style.TEXT_COLOR, lw=0.8, ms=3, zorder=5)
    axes.set_zlim(base_height, 1.2 * peak_height)  # a peak at the far corner needs the margin
    axes.set_box_aspect((1, 1, 1), zoom=1.15)
    axes.view_init(elev=24, azim=-65)
    axes.set_axis_off()


def _write_component_planes(predictor: SOMPredictor, figure_writer: FigureWriter) -> ReportFigure:
    flag_names = list(predictor.encoder.flags)[:_MAX_PLANE_COUNT]
    planes_per_row = math.ceil(len(flag_names) / 3)
    planes_per_row = min(max(planes_per_row, _MIN_PLANES_PER_ROW), _MAX_PLANES_PER_ROW)
    column_count = min(planes_per_row, len(flag_names))
    row_count = math.ceil(len(flag_names) / column_count)
    grid_width = column_count * _PLANE_X_PITCH
    grid_height = row_count * _PLANE_Y_PITCH
    plane_inches = (style.PAGE_WIDTH - _COLORBAR_WIDTH) / (planes_per_row * _PLANE_X_PITCH)
    weights = predictor.weights[0, :, :, : len(flag_names)]
    max_weight = float(weights.max()) or 1.0

    # All planes share one axes, because creating and laying out 200 of them takes many seconds.
    def plot_planes(figure: Figure) -> None:
        axes = figure.subplots()
        for flag_index, flag_name in enumerate(flag_names):
            row, column = divmod(flag_index, column_count)
            left = column * _PLANE_X_PITCH
            bottom = grid_height - (row + 1) * _PLANE_Y_PITCH
            image = axes.imshow(
                weights[:, :, flag_index],
                extent=(left, left + 1, bottom, bottom + 1),
                origin="lower",
                vmin=0,
                vmax=max_weight,
                interpolation="none",
            )
            label = truncate_text(flag_name, 130 // planes_per_row)
            axes.text(left, bottom + 1.03, label, va="bottom", size=6, in_layout=False)
        axes.set(xlim=(0, grid_width), ylim=(0, grid_height))
        axes.set_axis_off()
        figure.colorbar(
            image, label="Weight", fraction=0.15 / column_count, pad=0.01, aspect=12 * row_count
        )

    caption = "Each unit's weight for each red flag, from never set (0) to always set (1)."
    if len(flag_names) < len(predictor.encoder.flags):
        caption += f" The first {len(flag_names)} are shown."
    return figure_writer.write_figure(
        "map_planes",
        plot_planes,
        title="Component planes",
        caption=caption,
        size=(_COLORBAR_WIDTH + plane_inches * grid_width, 0.15 + plane_inches * grid_height),
    )


def _add_level_legend(axes: Axes, labels: Sequence[str]) -> None:
    handles = [
        Patch(facecolor=color, edgecolor=style.GREY, linewidth=0.4) for color in _LEVEL_COLORS
    ]
    axes.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
