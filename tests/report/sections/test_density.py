import numpy as np
import pytest

from fraudlab.report.sections.density import estimate_density, find_contour_levels


def test_find_contour_levels_enclose_requested_fractions():
    x, y = np.random.default_rng(0).normal(size=(2, 20_000)) * [[1], [0.1]]
    grid_x, grid_y, density = estimate_density(x, y)
    row_indices = np.abs(y[:, None] - grid_y).argmin(axis=1)
    column_indices = np.abs(x[:, None] - grid_x).argmin(axis=1)
    point_densities = density[row_indices, column_indices]
    levels = find_contour_levels(density, (0.95, 0.5))
    enclosed_fractions = [(point_densities >= level).mean() for level in levels]
    assert enclosed_fractions == pytest.approx([0.95, 0.5], abs=0.03)
