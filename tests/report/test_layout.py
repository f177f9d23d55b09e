import pytest
from matplotlib.lines import Line2D

from fraudlab.report import style
from fraudlab.report.figure_writer import FigureWriter
from fraudlab.report.layout import add_figure_legend, create_axes_grid


@pytest.mark.parametrize("label", ["gbm", "gbm + smote_tomek + max_depth=12 + relief"])
def test_create_axes_grid_with_legend_stays_inside_figure(label):
    figures = []

    def plot_grid(figure):
        figures.append(figure)
        create_axes_grid(figure, 5, 3, x_label="x", y_label="y")
        add_figure_legend(figure, [Line2D([], [])] * 4, [label] * 4)

    FigureWriter().write_figure("", plot_grid, title="", caption="", size=(style.PAGE_WIDTH, 3))
    (figure,) = figures
    assert [axes.get_xlabel() for axes in figure.axes] == ["", "", "x", "x", "x"]
    assert [axes.get_ylabel() for axes in figure.axes] == ["y", "", "", "y", ""]
    legend_bounds = figure.legends[0].get_window_extent()
    assert 0 <= legend_bounds.x0 < legend_bounds.x1 <= figure.bbox.width
    assert all(axes.bbox.y1 <= legend_bounds.y0 for axes in figure.axes)
