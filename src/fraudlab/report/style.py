"""The colors, sizes and matplotlib settings of every figure."""

from typing import Any

# Okabe and Ito's palette, which is distinguishable under the common color vision deficiencies.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY_BLUE = "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY_BLUE)

GREY = "#7b8794"
TEXT_COLOR = "#1f2933"
GRID_COLOR = "#e4e7eb"
FRAUD_COLOR = VERMILION
LEGITIMATE_COLOR = BLUE
SEQUENTIAL_COLORMAP = "cividis"

# The widths of a journal's page and of one of its two columns, in inches.
PAGE_WIDTH = 7.2
COLUMN_WIDTH = 3.5

_LINE_STYLES = ("-", (0, (5, 1.2)), (0, (3, 1, 1, 1)), (0, (1.5, 1)))

RC_PARAMS: dict[Any, Any] = {
    # A column name with dollar signs must not be parsed as mathtext.
    "text.parse_math": False,
    # Hinted text measures narrower than it is drawn in SVG and PDF, which clips long labels.
    "text.hinting": "none",
    "font.size": 8,
    "font.family": "sans-serif",
    # The first ships with matplotlib. The others are fallbacks for a browser.
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    "text.color": TEXT_COLOR,
    "axes.labelcolor": TEXT_COLOR,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # No text is bold: each PDF subsets each font face anew, which takes longer than drawing.
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    # With an automatic position, each title measures the tick labels again.
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "grid.color": GRID_COLOR,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "image.cmap": SEQUENTIAL_COLORMAP,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": TEXT_COLOR for axis in "xy"},
    **{f"{axis}tick.labelsize": 7.5 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "savefig.dpi": 200,
    # Text remains selectable, in fonts that journals accept, and the output is reproducible.
    "svg.fonttype": "none",
    "svg.hashsalt": "fraudlab",
    "pdf.fonttype": 42,
}


def get_line_style(line_index: int) -> dict[str, Any]:
    """Return keywords for `Axes.plot`. The dashes distinguish lines in greyscale print."""
    is_first = line_index == 0
    return {
        "color": PALETTE[line_index],
        "linestyle": _LINE_STYLES[line_index % len(_LINE_STYLES)],
        "linewidth": 1.7 if is_first else 1.1,
        "zorder": 3 if is_first else 2,
    }
