"""Exact nearest-neighbour search by blocked float32 matrix products.

All distances and radii are squared Euclidean distances.
"""

from collections.abc import Callable

import numpy as np

from fraudlab.errors import UserError
from fraudlab.parallel import map_in_threads

_BLOCK_SIZE = 1024
_MAX_BLOCK_ELEMENTS = 2**20
# Covers float32 rounding, so that equal distances compare as ties.
_TIE_TOLERANCE = np.float32(1e-5)


def compute_squared_distances(queries: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the distance matrix, of shape (query_count, point_count)."""
    return _augment_queries(queries) @ _augment_points(points)


def find_nearest(
    queries: np.ndarray,
    points: np.ndarray,
    neighbor_count: int,
    *,
    excluded_indices: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest points' indices and distances, each (query_count, neighbor_count).

    `excluded_indices` holds each query's own index in `points`. If there are too few points, the
    remaining distances are infinite.
    """
    augmented_queries = _augment_queries(queries)
    augmented_points = _augment_points(points)
    indices = np.empty((len(queries), neighbor_count), np.intp)
    distances = np.empty((len(queries), neighbor_count), np.float32)

    def search_block(block: slice) -> None:
        block_distances = augmented_queries[block] @ augmented_points
        query_indices = np.arange(len(block_distances))
        if excluded_indices is not None:
            block_distances[query_indices, excluded_indices[block]] = np.inf
        # A few argmin passes are faster than one argpartition, and break ties by index.
        for rank in range(neighbor_count):
            nearest_indices = block_distances.argmin(axis=1)
            indices[block, rank] = nearest_indices
            distances[block, rank] = block_distances[query_indices, nearest_indices]
            block_distances[query_indices, nearest_indices] = np.inf

    _map_blocks(search_block, len(queries), max(64, _MAX_BLOCK_ELEMENTS // len(points)))
    return indices, distances


def find_neighbors(points: np.ndarray, row_indices: np.ndarray, neighbor_count: int) -> np.ndarray:
    """Return the nearest other points of `points[row_indices]`: (row_count, neighbor_count)."""
    check_neighbor_count(points, neighbor_count)
    queries = points[row_indices]
    indices, _ = find_nearest(queries, points, neighbor_count, excluded_indices=row_indices)
    return indices


def check_neighbor_count(points: np.ndarray, neighbor_count: int) -> None:
    if len(points) <= neighbor_count:
        raise UserError(
            f"{len(points)} training claims are too few to find {neighbor_count} neighbours each. "
            "Lower sampling.neighbours, or use sampling=none."
        )


def compute_radii(queries: np.ndarray, points: np.ndarray, rank: int = 1) -> np.ndarray:
    """Return each query's distance to its `rank`-th nearest point, widened to include ties."""
    _, distances = find_nearest(queries, points, rank)
    return distances[:, -1] + _TIE_TOLERANCE * (1 + np.square(queries).sum(axis=1))


def has_neighbors_within(points: np.ndarray, radii: np.ndarray, neighbor_count: int) -> np.ndarray:
    """Return a mask of the points with at least `neighbor_count` others within their radius.

    The search for a point stops once the count is reached, usually in the first block.
    """
    augmented_queries = _augment_queries(points)
    augmented_points = _augment_points(points)
    counts = np.zeros(len(points), np.intp)  # includes the point itself

    def search_block(block: slice) -> None:
        active_indices = np.arange(len(points))[block]
        starts = np.arange(0, len(points), _BLOCK_SIZE)
        # The query block is searched first, so that every point counts itself before it can stop.
        for start in np.roll(starts, -(block.start // _BLOCK_SIZE)):
            candidates = augmented_points[:, start : start + _BLOCK_SIZE]
            distances = augmented_queries[active_indices] @ candidates
            is_within = distances <= radii[active_indices, None]
            counts[active_indices] += is_within.sum(axis=1, dtype=np.int16)
            active_indices = active_indices[counts[active_indices] <= neighbor_count]

    _map_blocks(search_block, len(points), _BLOCK_SIZE)
    return counts > neighbor_count


def _map_blocks(function: Callable[[slice], None], row_count: int, block_size: int) -> None:
    blocks = [slice(start, start + block_size) for start in range(0, row_count, block_size)]
    map_in_threads(function, blocks)


# |q - p|² is the dot product of (q, |q|², 1) and (-2p, 1, |p|²).
def _augment_queries(queries: np.ndarray) -> np.ndarray:
    norms = np.square(queries).sum(axis=1, keepdims=True)
    return np.hstack([queries, norms, np.ones_like(norms)])


def _augment_points(points: np.ndarray) -> np.ndarray:
    norms = np.square(points).sum(axis=1, keepdims=True)
    return np.hstack([-2 * points, np.ones_like(norms), norms]).T
