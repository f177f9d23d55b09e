"""The waterfall, force plot and histogram of one claim, each drawn on the given axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from fraudlab.explain.records import Attribution, DrawDistribution, FeatureContribution
from fraudlab.report import style
from fraudlab.report.formatting import format_number, truncate_text
from fraudlab.report.layout import hide_y_axis_line

MAX_WATERFALL_BARS = 11  # including the bar for all other features

_BAR_HEIGHT = 0.68
_MAX_LABELLED_ARROWS = 4  # in each direction
_MIN_LABELLED_FRACTION = 0.05  # of the largest contribution
_LABEL_SPACING = 0.85  # in arrow heights
_FONT_SIZE = 7
_TOTAL_FONT_SIZE = 8.5
_CHARACTERS_PER_PAGE_WIDTH = 130  # at _FONT_SIZE


@dataclass(frozen=True)
class _Arrow:
    """One contribution in a force plot. `tail` and `head` are x coordinates."""

    tail: float
    head: float
    label: str  # empty for all but the longest arrows

    @property
    def center_x(self) -> float:
        return (self.tail + self.head) / 2

    def compute_vertices(self, tip_length: float, *, has_tip: bool) -> list[tuple[float, float]]:
        tip_x = self.head + tip_length if has_tip else self.head
        front = [(self.head, 0), (tip_x, 0.5), (self.head, 1)]
        return [*front, (self.tail, 1), (self.tail + tip_length, 0.5), (self.tail, 0)]

    def estimate_label_end(self, axis_range: float) -> float:
        length = axis_range * len(self.label) / _CHARACTERS_PER_PAGE_WIDTH
        return self.center_x + (length if self.tail > self.head else -length)


def format_contribution(value: float, scale: float) -> str:
    """Format `value` with its sign, and with the decimals that give `scale` three digits."""
    decimal_count = int(np.clip(2 - np.floor(np.log10(scale or 1)), 2, 4))
    return format_number(value, f"+.{decimal_count}f").text


def plot_waterfall(axes: Axes, attribution: Attribution) -> None:
    """Plot the largest contributions, from the base value at the top to the output."""
    labels, contributions = _select_waterfall_bars(attribution)
    totals = attribution["base"] + np.cumsum([0, *contributions])
    bar_rows = np.arange(1, len(contributions) + 1)
    output_row = len(contributions) + 1
    colors = [_get_contribution_color(contribution) for contribution in contributions]
    axes.barh(bar_rows, contributions, _BAR_HEIGHT, totals[:-1], color=colors)
    connector_starts = np.r_[0, bar_rows + _BAR_HEIGHT / 2]
    connector_ends = np.r_[bar_rows - _BAR_HEIGHT / 2, output_row]
    axes.vlines(totals, connector_starts, connector_ends, style.GREY, linewidth=0.6)
    axes.plot(totals[[0, -1]], [0, output_row], "D", color=style.TEXT_COLOR)

    for total, row in ((totals[0], 0), (totals[-1], output_row)):
        _add_label(axes, format_number(total).text, (total, row), 5, _TOTAL_FONT_SIZE)
    scale = max(map(abs, contributions))
    right_edges = np.maximum(totals[:-1], totals[1:])
    for index, contribution in enumerate(contributions):
        text = format_contribution(contribution, scale)
        _add_label(axes, text, (right_edges[index], index + 1), 5)

    axes.set_yticks(range(output_row + 1), ["base value", *labels, "this claim"])
    total_range = np.ptp(totals) or 1e-3
    x_limits = (totals.min() - 0.04 * total_range, totals.max() + 0.16 * total_range)
    axes.set(xlim=x_limits, ylim=(output_row + 0.6, -0.6), xlabel=attribution["units"])
    axes.grid(axis="x")
    hide_y_axis_line(axes)


def compute_force_limits(attributions: Sequence[Attribution]) -> tuple[float, float]:
    """Return x limits that contain the arrows and labels of all `attributions`."""
    arrows = [
        arrow
        for attribution in attributions
        for direction in (1, -1)
        for arrow in _build_arrows(attribution, direction)
    ]
    positions = [attribution["output"] for attribution in attributions]
    positions += [arrow.tail for arrow in arrows]
    low, high = min(positions) - 1e-4, max(positions) + 1e-4
    # A label's length in data units grows with the range, so the limits need several iterations.
    for _ in range(6):
        positions += [arrow.estimate_label_end(high - low) for arrow in arrows if arrow.label]
        low, high = min(low, *positions), max(high, *positions)
    margin = 0.02 * (high - low)
    return low - margin, high + margin


def plot_force(axes: Axes, attribution: Attribution, x_limits: tuple[float, float]) -> None:
    """Plot positive contributions to the left of the output, and negative ones to its right."""
    for direction in (1, -1):
        _plot_arrows(axes, attribution, direction, axis_range=x_limits[1] - x_limits[0])
    base, output = attribution["base"], attribution["output"]
    base_side = 1 if base > output else -1
    for x, name, side, color, font_size in (
        (output, "this claim", -base_side, style.TEXT_COLOR, _TOTAL_FONT_SIZE),
        (base, "base value", base_side, style.GREY, _FONT_SIZE),
    ):
        axes.plot([x, x], [1, 2], color=color, linewidth=1)
        _add_label(axes, f"{name} {format_number(x).text}", (x, 1.6), 3 * side, font_size)
    axes.set(xlim=x_limits, ylim=(-0.5 - _LABEL_SPACING * _MAX_LABELLED_ARROWS, 2.2), yticks=[])
    hide_y_axis_line(axes)


def plot_draw_histogram(
    axes: Axes, distribution: DrawDistribution, score: float, threshold: float
) -> None:
    axes.stairs(distribution["counts"], distribution["edges"], fill=True, color=style.SKY_BLUE)
    line_height = 0.62  # the lines end below the legend
    mean_label = f"mean {score:.3f}, SD {distribution['sd']:.3f}"
    axes.axvline(score, ymax=line_height, color=style.TEXT_COLOR, label=mean_label)
    threshold_label = f"classification threshold {threshold:.3f}"
    axes.axvline(
        threshold, ymax=line_height, color=style.FRAUD_COLOR, linestyle="--", label=threshold_label
    )
    axes.set_ylim(0, 1.7 * max(distribution["counts"]))
    axes.locator_params(axis="y", integer=True, nbins=4)
    axes.legend(loc="upper right", fontsize=_FONT_SIZE).set_in_layout(False)


def _select_waterfall_bars(attribution: Attribution) -> tuple[list[str], list[float]]:
    """Return the labels and values of the largest contributions, in order, and of the remainder."""
    steps = attribution["steps"]
    if len(steps) > MAX_WATERFALL_BARS:
        magnitudes = np.abs([step["contribution"] for step in steps])
        largest_indices = np.argsort(-magnitudes, kind="stable")[: MAX_WATERFALL_BARS - 1]
        steps = [steps[index] for index in sorted(largest_indices)]
    labels = [_format_feature_value(step, max_length=24) for step in steps]
    contributions = [step["contribution"] for step in steps]
    if other_count := len(attribution["steps"]) - len(steps):
        labels.append(f"{other_count} other features")
        contributions.append(attribution["output"] - attribution["base"] - sum(contributions))
    return labels, contributions


def _build_arrows(attribution: Attribution, direction: int) -> list[_Arrow]:
    """Return the arrows whose sign is `direction`, from the output outwards.

    The steps must be sorted by descending magnitude.
    """
    min_labelled_magnitude = _MIN_LABELLED_FRACTION * abs(attribution["steps"][0]["contribution"])
    arrows: list[_Arrow] = []
    head = attribution["output"]
    for step in attribution["steps"]:
        magnitude = step["contribution"] * direction
        if magnitude <= 0:
            continue
        is_labelled = len(arrows) < _MAX_LABELLED_ARROWS and magnitude > min_labelled_magnitude
        label = _format_feature_value(step, max_length=20) if is_labelled else ""
        arrows.append(_Arrow(head - step["contribution"], head, label))
        head = arrows[-1].tail
    return arrows


def _plot_arrows(axes: Axes, attribution: Attribution, direction: int, axis_range: float) -> None:
    arrows = _build_arrows(attribution, direction)
    if not arrows:
        return
    color = _get_contribution_color(direction)
    tip_length = direction * 0.005 * axis_range
    polygons = [
        arrow.compute_vertices(tip_length, has_tip=index > 0) for index, arrow in enumerate(arrows)
    ]
    edge_widths = [min(0.8, 100 * abs(arrow.head - arrow.tail) / axis_range) for arrow in arrows]
    axes.add_collection(
        PolyCollection(polygons, facecolor=color, edgecolor="white", linewidth=edge_widths)
    )
    # Labels extend outwards, and inner ones are lower, so that no leader line crosses a label.
    labelled_arrows = [arrow for arrow in reversed(arrows) if arrow.label]
    for line_index, arrow in enumerate(labelled_arrows):
        label_y = -0.65 - _LABEL_SPACING * line_index
        axes.plot([arrow.center_x] * 2, [0, label_y - 0.3], color=color, linewidth=0.6)
        _add_label(axes, arrow.label, (arrow.center_x, label_y), -2 * direction)


def _format_feature_value(step: FeatureContribution, max_length: int) -> str:
    feature_name = truncate_text(step["feature"], max_length)
    return f"{feature_name} = {truncate_text(step['value'], max_length)}"


def _get_contribution_color(contribution: float) -> str:
    return style.FRAUD_COLOR if contribution > 0 else style.LEGITIMATE_COLOR


def _add_label(
    axes: Axes,
    text: str,
    position: tuple[float, float],
    x_offset: float,
    font_size: float = _FONT_SIZE,
) -> None:
    """Add `text` beside `position`. The sign of `x_offset`, in points, selects the side."""
    axes.annotate(
        text,
        position,
        (x_offset, 0),
        textcoords="offset points",
        ha="left" if x_offset > 0 else "right",
        va="center",
        size=font_size,
    )
