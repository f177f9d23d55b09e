import numpy as np
import pytest

from fraudlab.models.som import training
from fraudlab.models.som.levels import compute_natural_breaks, convert_ratings_to_levels

# One input. The units in the top corners are close in value and far apart on the grid.
EXAMPLE_WEIGHTS = np.array([[0, 10, 1], [20, 30, 40], [50, 60, 70]], np.float32)[:, :, None]


def train_test_map(points, **options):
    options = {"size": 6, "epoch_count": 40, "radius": 0.8} | options
    return training.train_map(np.float32(points), rng=np.random.default_rng(0), **options)


def test_compute_errors_matches_worked_example():
    # point  nearest  second  distance  adjacent
    #  0.25     0       1       0.25    no: two columns away
    # 12       10      20       2       diagonally
    # 31       30      40       1       horizontally
    # 44       40      50       4       no: consecutive only in row-major order
    points = np.array([[0.25], [12], [31], [44]])
    assert training.compute_errors(points, EXAMPLE_WEIGHTS) == pytest.approx((7.25 / 4, 2 / 4))
    assert training.find_best_matching_units(points, EXAMPLE_WEIGHTS).tolist() == [0, 1, 4, 5]


def test_compute_errors_uses_euclidean_distance():
    weights = np.array([[[0, 0], [50, 0]], [[0, 50], [50, 50]]])
    assert training.compute_errors(np.array([[3, 4], [45, 38]]), weights)[0] == pytest.approx(
        (5 + 13) / 2
    )


def test_compute_u_matrix_matches_worked_example():
    u_matrix = training.compute_u_matrix(EXAMPLE_WEIGHTS)
    assert u_matrix[0].tolist() == pytest.approx([(10 + 20) / 2, (10 + 9 + 20) / 3, (9 + 39) / 2])
    assert u_matrix[1, 1] == (20 + 10 + 10 + 30) / 4


def test_train_map_equals_reference_batch_algorithm():
    points = np.random.default_rng(1).normal(size=(60, 4)).astype(np.float32)
    rng = np.random.default_rng(0)
    shuffled = points[rng.permutation(60)]
    units = rng.integers(64, size=60)
    grid = np.indices((8, 8)).reshape(2, -1).T
    squared_grid_distances = ((grid[:, None] - grid) ** 2).sum(axis=2)

    def compute_means(radius):
        kernel = np.exp(-squared_grid_distances[:, units] / (2 * radius**2))
        return kernel @ shuffled / kernel.sum(axis=1, keepdims=True)

    for radius in np.repeat(np.geomspace(2, 0.8, 40), 5):
        units = ((shuffled[:, None] - compute_means(radius)) ** 2).sum(axis=2).argmin(axis=1)
    assert train_test_map(points, size=8, epoch_count=200).reshape(64, 4) == pytest.approx(
        compute_means(0.8), abs=1e-4
    )


def test_train_map_covers_unit_square():
    points = np.random.default_rng(0).random((6000, 2))
    quantization_error, topographic_error = training.compute_errors(
        points, train_test_map(points, size=10, radius=0.7)
    )
    # A perfect 10 × 10 lattice has a quantization error of 0.038.
    assert quantization_error < 0.045
    assert topographic_error < 0.02


def test_train_map_keeps_distant_units_within_data_range():
    weights = train_test_map([[0, 0], [1, 1]], size=40, radius=0.1)
    assert weights.min() >= -1e-6
    assert weights.max() <= 1 + 1e-6


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0, 0.02, 0.2, 0.22, 0.24, 0.5, 0.9, 0.94], [0.11, 0.37, 0.7]),
        ([0, 0, 0, 1], [0.5]),
        ([0.3, 0.3, 0.3 + 1e-8], []),
    ],
)
def test_compute_natural_breaks_separates_clusters(scores, expected):
    assert compute_natural_breaks(np.array(scores)).tolist() == pytest.approx(expected)


def test_convert_ratings_to_levels_follows_paper():
    assert convert_ratings_to_levels(np.arange(11)).tolist() == [0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3]
