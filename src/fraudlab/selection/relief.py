"""The ReliefF filter, with skrebate's conventions for mixed categorical and numeric columns."""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError
from fraudlab.parallel import map_in_threads
from fraudlab.selection.base import Ranker
from fraudlab.validation import check_boolean, check_integer

_MAX_BLOCK_ELEMENTS = 2**20
_CPU_CACHE_ELEMENTS = 2**16
# Up to this many distinct values, a matrix product is faster than direct differences.
_MAX_ONE_HOT_VALUES = 16


@dataclass(kw_only=True)
class Relief(Ranker):
    """Score each column by ReliefF (Kononenko, 1994).

    The score is a column's mean difference to a claim's nearest misses (neighbours of the other
    class) minus its mean difference to the nearest hits (neighbours of the same class).

    Attributes:
        neighbours: The number of nearest hits, and of nearest misses, per claim.
        balanced: Whether both classes have equal weight. Otherwise every claim has, as in
            skrebate, which overrates high-cardinality columns if the classes are imbalanced.
        pairs: The maximum number of pairs of claims to compare. Above it, a random sample of the
            claims is compared with all claims.
        max_rows: The maximum number of training claims.
    """

    neighbours: int = 100
    balanced: bool = True
    pairs: int = 120_000_000
    max_rows: int = 200_000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("selection.neighbours", self.neighbours, maximum=10_000)
        check_boolean("selection.balanced", self.balanced)
        check_integer("selection.pairs", self.pairs)
        check_integer("selection.max_rows", self.max_rows)

    def score(self, claims: Claims, rng: np.random.Generator) -> np.ndarray:
        if len(claims) > self.max_rows:
            expected = (
                f"at least {len(claims):,}, the number of claims that Relief compares pairwise "
                "(raise selection.pairs with it; selection=cst and selection=gbmvi have no limit)"
            )
            raise ParameterError("selection.max_rows", self.max_rows, expected)
        shuffled = rng.permutation(len(claims))
        is_fraud = claims.known_labels[shuffled] == 1
        strata = [shuffled[is_fraud], shuffled[~is_fraud]] if self.balanced else [shuffled]
        max_query_count = max(1, self.pairs // len(claims) // len(strata))
        scores = [
            _compute_relief_scores(claims, np.sort(stratum[:max_query_count]), self.neighbours)
            for stratum in strata
        ]
        return np.mean(scores, axis=0)


def impute_missing_values(claims: Claims) -> np.ndarray:
    """Return the values with NaN replaced: by a new code in a category, else by the median."""
    imputed = claims.values.copy()
    for values, column in zip(imputed.T, claims.columns, strict=True):
        is_missing = np.isnan(values)
        if column.role == "category" or is_missing.all():
            values[is_missing] = len(column.levels)
        elif is_missing.any():
            values[is_missing] = np.median(values[~is_missing])
    return imputed


def _compute_relief_scores(
    claims: Claims, query_indices: np.ndarray, neighbor_count: int
) -> np.ndarray:
    """Return each column's score, averaged over the claims at `query_indices`."""
    # Sorting by label makes each class a contiguous slice.
    class_order = np.argsort(claims.known_labels, kind="stable")
    values = impute_missing_values(claims)[class_order]
    labels = claims.known_labels[class_order]
    query_indices = np.argsort(class_order)[query_indices]
    legitimate_count = int(np.count_nonzero(labels == 0))
    class_slices = (slice(legitimate_count), slice(legitimate_count, None))

    is_category = np.array([column.role == "category" for column in claims.columns])
    ranges = np.ptp(values, axis=0)
    ranges[ranges == 0] = 1
    # A difference above its column's limit counts as 1. Next to categories, whose limit is 0, a
    # numeric column's limit is its standard deviation, or it would always seem to differ less.
    numeric_limits = values.std(axis=0, dtype=float) if is_category.any() else ranges
    limits = np.where(is_category, 0, numeric_limits).astype(np.float32)
    metric = _ManhattanMetric((values - values.min(axis=0)) / ranges, is_category)

    def score_block(row_indices: np.ndarray) -> np.ndarray:
        distances = metric.compute_distances(row_indices)
        distances[np.arange(len(row_indices)), row_indices] = np.inf
        total = np.zeros(len(is_category))
        for label, class_slice in enumerate(class_slices):
            count = min(neighbor_count, len(labels[class_slice]))
            neighbor_indices = distances[:, class_slice].argpartition(count - 1, axis=1)[:, :count]
            # Shape (row_count, count, column_count); updated in place to avoid temporaries.
            differences = values[class_slice].take(neighbor_indices, axis=0)
            differences -= values[row_indices, None]
            np.abs(differences, out=differences)
            exceeds_limit = differences > limits
            differences /= ranges
            np.maximum(differences, exceeds_limit, out=differences)
            signs = np.where(labels[row_indices] == label, -1, 1)
            total += signs @ (np.ones(count, np.float32) @ differences) / count
        return total

    block_size = max(32, min(128, _MAX_BLOCK_ELEMENTS // len(values)))
    blocks = np.split(query_indices, range(block_size, len(query_indices), block_size))
    return np.sum(map_in_threads(score_block, blocks), axis=0) / len(query_indices)


class _ManhattanMetric:
    """Manhattan distances on columns scaled to [0, 1], up to an additive constant per query.

    A category mismatch has the weight column_count / category_count, as in skrebate. All
    low-cardinality columns share one matrix product of one-hot codes and per-value differences.
    """

    def __init__(self, scaled_values: np.ndarray, is_category: np.ndarray) -> None:
        row_count, column_count = scaled_values.shape
        mismatch_weight = np.float32(column_count / max(1, is_category.sum()))
        one_hot_codes = []
        difference_tables = []  # each of shape (distinct_count, row_count)
        continuous_columns = []
        for values, is_categorical in zip(scaled_values.T, is_category, strict=True):
            distinct = np.unique(values)[:, None]
            if is_categorical:
                difference_tables.append(mismatch_weight * (values != distinct))
            elif len(distinct) <= _MAX_ONE_HOT_VALUES:
                difference_tables.append(abs(values - distinct))
            else:
                continuous_columns.append(values)
                continue
            # The first value is the reference level: its differences go into the intercepts.
            one_hot_codes.append(values == distinct[1:])

        # |q - p| = 2 max(q, p) - q - p, where the term -q is constant for a query.
        self._doubled_columns = 2 * np.array(continuous_columns, np.float32).reshape(-1, row_count)
        reference_differences = sum(table[0] for table in difference_tables)
        intercepts = reference_differences - self._doubled_columns.sum(axis=0) / 2
        contrasts = [table[1:] - table[0] for table in difference_tables]
        self._design_matrix = np.vstack([np.ones(row_count, np.float32), *one_hot_codes]).T
        self._coefficients = np.vstack([intercepts, *contrasts])

    def compute_distances(self, query_indices: np.ndarray) -> np.ndarray:
        """Return the distances to all rows, of shape (query_count, row_count)."""
        distances = self._design_matrix[query_indices] @ self._coefficients
        # Each chunk of queries stays in the CPU cache through all the columns.
        chunk_size = max(1, _CPU_CACHE_ELEMENTS // distances.shape[1])
        buffer = np.empty_like(distances[:chunk_size])
        for start in range(0, len(query_indices), chunk_size):
            chunk = distances[start : start + chunk_size]
            chunk_indices = query_indices[start : start + chunk_size, None]
            for values in self._doubled_columns:
                chunk += np.maximum(values[chunk_indices], values, out=buffer[: len(chunk)])
        return distances
