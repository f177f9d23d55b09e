"""The global explanation plots of a model: SHAP beeswarm and feature importance."""

import textwrap
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fraudlab.explain.records import BeeswarmData, ModelRecord
from fraudlab.report import style
from fraudlab.report.formatting import truncate_text
from fraudlab.report.layout import hide_y_axis_line

MAX_IMPORTANCE_BARS = 15

_MAX_FEATURE_NAME_LENGTH = 26
_MAX_AXIS_LABEL_LENGTH = 28
_VALUE_COLORMAP = LinearSegmentedColormap.from_list("", [style.BLUE, style.PURPLE, style.ORANGE])
_OTHER_MARKER: dict[str, Any] = {"marker": "o", "color": style.GREY}
_HIGHEST_MARKER: dict[str, Any] = {"marker": "^", "color": style.FRAUD_COLOR}
_LOWEST_MARKER: dict[str, Any] = {"marker": "v", "color": style.LEGITIMATE_COLOR}
_LEGEND_MARKERS: dict[str, dict[str, Any]] = {
    "low value": {"marker": "o", "color": style.BLUE},
    "high value": {"marker": "o", "color": style.ORANGE},
    "other category, or missing": _OTHER_MARKER,
    "highest category": _HIGHEST_MARKER,
    "lowest category": _LOWEST_MARKER,
}
# Points in the same bin of the x axis are stacked.
_BIN_COUNT = 80


def plot_beeswarm(figure: Figure, record: ModelRecord) -> None:
    """Plot a point per claim and feature, and name each feature's two extreme categories."""
    swarms = record["swarms"]
    # These arrays have the shape (feature_count, claim_count).
    x = np.array([swarm["shap"] for swarm in swarms])
    bin_indices = np.round(x / (np.ptp(x) or 1) * _BIN_COUNT)
    y = np.array([row + _compute_stack_offsets(bins) for row, bins in enumerate(bin_indices)])
    value_ranks = np.array([swarm["ranks"] for swarm in swarms], float)
    has_rank = ~np.isnan(value_ranks)
    is_highest = np.zeros(x.shape, bool)
    is_lowest = np.zeros(x.shape, bool)

    axes = figure.subplots()
    for row, swarm in enumerate(swarms):
        if extremes := _find_extreme_categories(swarm):
            highest, lowest = extremes
            is_highest[row] = [value == highest for value in swarm["values"]]
            is_lowest[row] = [value == lowest for value in swarm["values"]]
            text = f"▲ {truncate_text(highest, 20)}  ▼ {truncate_text(lowest, 20)}"
            axes.text(1.01, row, text, transform=axes.get_yaxis_transform(), va="center", size=7)

    axes.axvline(0, color=style.GREY, linewidth=0.6)
    scatter = partial(axes.scatter, s=6, linewidths=0, alpha=0.8, rasterized=True)
    scatter(x[has_rank], y[has_rank], c=value_ranks[has_rank], cmap=_VALUE_COLORMAP, vmin=0, vmax=1)
    for mask, marker_style in (
        (~has_rank & ~is_highest & ~is_lowest, _OTHER_MARKER),
        (~has_rank & is_highest, _HIGHEST_MARKER),
        (~has_rank & is_lowest, _LOWEST_MARKER),
    ):
        scatter(x[mask], y[mask], **marker_style)

    labels = [truncate_text(swarm["feature"], _MAX_FEATURE_NAME_LENGTH) for swarm in swarms]
    axes.set_yticks(range(len(swarms)), labels)
    axes.set(ylim=(len(swarms) - 0.4, -0.6), xlabel=f"SHAP value ({record['units']})")
    axes.grid(axis="y")
    hide_y_axis_line(axes)
    handles = [
        Line2D([], [], linestyle="", label=label, **marker_style)
        for label, marker_style in _LEGEND_MARKERS.items()
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), handletextpad=0)


def plot_importance(figure: Figure, record: ModelRecord) -> None:
    """Plot each importance measure, for the features that rank highest on any of them."""
    features = record["features"]
    repeats = np.array([feature["permutation"] for feature in features])  # (features, repeats)
    shap_importance = np.array([feature["shap"] for feature in features])
    panels = [("SHAP", f"mean |SHAP value| ({record['units']})", shap_importance)]
    if record["own_measure"]:
        fractions = np.array([feature["own"] for feature in features])
        panels.append(("Model-specific", f"{record['own_measure']} (fraction)", fractions))
    panels.append(("Permutation", record["permutation_measure"], repeats.mean(axis=1)))

    ranks = [np.argsort(-values, kind="stable").argsort() for _, _, values in panels]
    best_ranks = np.min(ranks, axis=0)
    feature_indices = np.sort(np.argsort(best_ranks, kind="stable")[:MAX_IMPORTANCE_BARS])
    rows = np.arange(len(feature_indices))
    all_axes = figure.subplots(1, len(panels))
    for axes, (title, x_label, values) in zip(all_axes, panels, strict=True):
        axes.barh(rows, values[feature_indices], 0.7, color=style.BLUE)
        axes.set(title=title, yticks=[], ylim=(len(rows) - 0.4, -0.6))
        axes.set_xlabel(textwrap.fill(x_label, _MAX_AXIS_LABEL_LENGTH))
        axes.locator_params(axis="x", nbins=4)
        axes.grid(axis="x")
    repeats = repeats[feature_indices]
    all_axes[-1].hlines(rows, repeats.min(axis=1), repeats.max(axis=1), style.TEXT_COLOR, lw=0.8)
    names = [features[index]["feature"] for index in feature_indices]
    all_axes[0].set_yticks(rows, [truncate_text(name, _MAX_FEATURE_NAME_LENGTH) for name in names])
    all_axes[0].tick_params(axis="y", length=0)


def _compute_stack_offsets(bin_indices: np.ndarray) -> np.ndarray:
    """Return y offsets that put the points of each bin alternately above and below the row."""
    # The points arrive sorted by x. Stacked in that order, each bin would form a chevron.
    tie_breakers = np.random.default_rng(0).random(len(bin_indices))
    order = np.lexsort((tie_breakers, bin_indices))
    sorted_bins = bin_indices[order]
    index_in_bin = np.empty(len(bin_indices))
    index_in_bin[order] = np.arange(len(sorted_bins)) - np.searchsorted(sorted_bins, sorted_bins)
    offsets = np.ceil(index_in_bin / 2) * (-1) ** index_in_bin
    return 0.38 * offsets / max(np.abs(offsets).max(), 4)


def _find_extreme_categories(swarm: BeeswarmData) -> tuple[str, str] | None:
    """Return the categories with the highest and the lowest mean SHAP value, if there are two."""
    shap_by_category = defaultdict(list)
    for category, shap_value in zip(swarm["values"], swarm["shap"], strict=True):
        shap_by_category[category].append(shap_value)
    if not swarm["has_levels"] or len(shap_by_category) < 2:
        return None
    means = {category: float(np.mean(values)) for category, values in shap_by_category.items()}
    lowest, *_, highest = sorted(means, key=means.__getitem__)
    return highest, lowest
