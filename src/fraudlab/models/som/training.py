"""The batch algorithm for one square map, and the measures of a trained map.

A map is an array of weight vectors, of shape (size, size, input_count). Units are numbered in
row-major order.
"""

import numpy as np

# The neighborhood radius decreases in at most this many stages, and is constant within each.
_MAX_STAGE_COUNT = 40
_INITIAL_RADIUS_FRACTION = 1 / 4  # of the map's side
_MIN_ACTIVE_POINTS = 1000  # of a large table, in the first stages
_POINTS_PER_BLOCK = 512  # so that their distances fit in the CPU cache


def train_map(
    points: np.ndarray, *, size: int, epoch_count: int, radius: float, rng: np.random.Generator
) -> np.ndarray:
    """Train a map on `points` (row_count, input_count), reducing the neighborhood to `radius`.

    In an epoch, each point is assigned to its best matching unit, and each unit moves to the mean
    of all points, weighted by the grid distance to their units.
    """
    # Early weight vectors are all near the mean, and float32 can separate them only near 0.
    center = points.mean(axis=0, dtype=np.float64)
    points = _append_ones(points[rng.permutation(len(points))] - center.astype(np.float32))
    unit_count = size**2
    units = rng.integers(unit_count, size=min(len(points), _MIN_ACTIVE_POINTS))
    sums = _sum_by_unit(points[: len(units)], units, unit_count)

    stages = np.array_split(np.arange(epoch_count), min(epoch_count, _MAX_STAGE_COUNT))
    initial_radius = max(radius, size * _INITIAL_RADIUS_FRACTION)
    stage_radii = np.geomspace(radius, initial_radius, len(stages))[::-1]
    for stage_radius, stage_epochs in zip(stage_radii, stages, strict=True):
        kernel = make_neighborhood_kernel(size, stage_radius)
        # Twice the radius averages over four times the units, so a quarter of the points suffice.
        active_count = max(len(units), round(len(points) * (radius / stage_radius) ** 2))
        for _ in stage_epochs:
            new_units = _find_nearest(points[:active_count], _compute_means(sums, kernel))
            moved_indices = np.flatnonzero(new_units[: len(units)] != units)
            added_indices = np.concatenate([moved_indices, np.arange(len(units), len(new_units))])
            if len(added_indices) == 0:
                break  # converged at this radius
            sums += _sum_by_unit(points[added_indices], new_units[added_indices], unit_count)
            sums -= _sum_by_unit(points[moved_indices], units[moved_indices], unit_count)
            sums[sums[:, -1] == 0] = 0  # removes the rounding residue of an empty unit
            units = new_units
    weights = _compute_means(sums, make_neighborhood_kernel(size, radius)) + center
    return weights.reshape(size, size, -1).astype(np.float32)


def make_neighborhood_kernel(size: int, radius: float) -> np.ndarray:
    """Return a strictly positive Gaussian along one axis of the grid, of shape (size, size)."""
    positions = np.arange(size)
    exponents = -0.5 * ((positions[:, None] - positions) / radius) ** 2
    return np.exp(np.maximum(exponents, -200))


def smooth_over_grid(unit_values: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Apply `kernel` along both axes of the grid to `unit_values` (unit_count, value_count)."""
    size = len(kernel)
    smoothed_columns = kernel @ unit_values.reshape(size, -1)
    return (kernel @ smoothed_columns.reshape(size, size, -1)).reshape(unit_values.shape)


def find_best_matching_units(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each point's nearest unit. float64 keeps BLAS's rounding from changing the result."""
    vectors = weights.reshape(-1, weights.shape[-1]).astype(np.float64)
    return _find_nearest(_append_ones(points.astype(np.float64)), vectors)


def compute_distances(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return Euclidean distances, of shape (row_count, unit_count)."""
    points = points.astype(np.float64)
    vectors = weights.reshape(-1, points.shape[1]).astype(np.float64)
    squared = (points**2).sum(axis=1)[:, None] - 2 * points @ vectors.T + (vectors**2).sum(axis=1)
    return np.sqrt(np.maximum(squared, 0))


def compute_errors(points: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Return the quantization error and the topographic error.

    The first is the mean distance from a point to its nearest unit. The second is the fraction of
    points whose two nearest units are not adjacent, diagonals included.
    """
    distance_sum = 0.0
    non_adjacent_count = 0
    for start in range(0, len(points), _POINTS_PER_BLOCK):
        distances = compute_distances(points[start : start + _POINTS_PER_BLOCK], weights)
        nearest_units = distances.argmin(axis=1)
        distance_sum += distances.min(axis=1).sum()
        distances[np.arange(len(distances)), nearest_units] = np.inf
        rows, columns = np.divmod([nearest_units, distances.argmin(axis=1)], weights.shape[1])
        grid_distances = np.maximum(np.ptp(rows, axis=0), np.ptp(columns, axis=0))
        non_adjacent_count += int((grid_distances > 1).sum())
    return float(distance_sum / len(points)), non_adjacent_count / len(points)


def compute_u_matrix(weights: np.ndarray) -> np.ndarray:
    """Return each unit's mean distance to its up to four neighbors, of shape (size, size)."""
    vertical = np.linalg.norm(np.diff(weights, axis=0), axis=2)
    horizontal = np.linalg.norm(np.diff(weights, axis=1), axis=2)
    # Up, down, left and right. NaN marks a neighbor beyond the edge.
    distances = np.full((4, *weights.shape[:2]), np.nan)
    distances[0, 1:] = distances[1, :-1] = vertical
    distances[2, :, 1:] = distances[3, :, :-1] = horizontal
    return np.nanmean(distances, axis=0)


def _append_ones(points: np.ndarray) -> np.ndarray:
    """Append the column that counts points in `_sum_by_unit` and adds a bias in `_find_nearest`."""
    return np.column_stack([points, np.ones(len(points), points.dtype)])


def _compute_means(sums: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    smoothed = smooth_over_grid(sums, kernel)
    return smoothed[:, :-1] / smoothed[:, -1:]


def _find_nearest(points: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    # Minimizing |x − w|² maximizes x·w − |w|²/2.
    coefficients = np.empty((len(vectors), points.shape[1]), points.dtype)
    coefficients[:, :-1] = vectors
    coefficients[:, -1] = -0.5 * np.einsum("ci,ci->c", vectors, vectors)
    starts = range(0, len(points), _POINTS_PER_BLOCK)
    blocks = (points[start : start + _POINTS_PER_BLOCK] for start in starts)
    return np.concatenate([(block @ coefficients.T).argmax(axis=1) for block in blocks])


def _sum_by_unit(points: np.ndarray, units: np.ndarray, unit_count: int) -> np.ndarray:
    column_count = points.shape[1]
    flat_indices = units[:, None] * column_count + np.arange(column_count)
    sums = np.bincount(flat_indices.ravel(), points.ravel(), unit_count * column_count)
    return sums.reshape(unit_count, column_count)
