"""Synthetic background rows for explanations, so that a saved model holds no real claim.

The rows are sampled from a tree of pairwise dependences (Chow and Liu, 1968), after each rare
number is replaced by the mean of its neighbors (microaggregation). This is not differential
privacy.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import xlogy

from fraudlab.data.claims import Claims, Column
from fraudlab.data.row_hashes import hash_rows
from fraudlab.models.microaggregation import DiscreteColumn, discretize_column

BACKGROUND_ROW_COUNT = 256
# A background row may equal real claims only if at least this many are identical.
MIN_IDENTICAL_CLAIMS = 5

_MAX_SAMPLE_ROWS = 8192
# A dependence that this many rows do not show would not be visible in the background either.
_MAX_DEPENDENCE_ROWS = 2048
# Each block of columns has its own tree, so that time is linear in the number of columns.
_COLUMNS_PER_BLOCK = 64
_CELLS_PER_CHUNK = 1_000_000
_MAX_SWAP_ROUNDS = 100


def synthesize_background(claims: Claims, *, seed: int) -> Claims:
    """Return `BACKGROUND_ROW_COUNT` unlabelled rows that are distributed like `claims`.

    `claims` are the preprocessed training claims, not resampled, with exactly the columns that
    will be stored: a subset of a synthetic row's columns may equal a real claim's. The distribution
    is estimated on a sample of bounded size, and all of `claims` are read once, to be hashed.
    """
    rng = np.random.default_rng(seed)
    sample_indices = rng.choice(len(claims), min(len(claims), _MAX_SAMPLE_ROWS), replace=False)
    sample = claims.values[sample_indices]
    synthetic = np.empty((BACKGROUND_ROW_COUNT, len(claims.columns)), np.float32)
    for start in range(0, len(claims.columns), _COLUMNS_PER_BLOCK):
        block = slice(start, start + _COLUMNS_PER_BLOCK)
        synthetic[:, block] = _sample_tree(sample[:, block], claims.columns[block], rng)
    return Claims(_remove_real_rows(synthetic, claims.values, rng), claims.columns)


def _sample_tree(
    sample: np.ndarray, columns: Sequence[Column], rng: np.random.Generator
) -> np.ndarray:
    discrete = list(map(discretize_column, np.ascontiguousarray(sample.T), columns))
    real_bins = np.array([column.bins[column.codes] for column in discrete])
    gains = _compute_likelihood_gains(real_bins[:, :_MAX_DEPENDENCE_ROWS])

    synthetic = np.empty((BACKGROUND_ROW_COUNT, len(columns)), np.float32)
    synthetic_bins = np.empty((len(columns), BACKGROUND_ROW_COUNT), np.intp)
    root_bins = np.zeros_like(real_bins[0]), np.zeros_like(synthetic_bins[0])
    for child, parent in _build_spanning_forest(gains):
        parent_bins = root_bins if parent is None else (real_bins[parent], synthetic_bins[parent])
        codes = _sample_conditional(discrete[child], *parent_bins, rng)
        synthetic[:, child] = discrete[child].values[codes]
        synthetic_bins[child] = discrete[child].bins[codes]
    return synthetic


def _sample_conditional(
    column: DiscreteColumn,
    real_parent_bins: np.ndarray,
    synthetic_parent_bins: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return a code per synthetic row, from a real row whose parent column is in the same bin."""
    code_count = len(column.values)
    # Sorted by parent bin, and then by code.
    donor_keys = np.sort(real_parent_bins * code_count + column.codes)
    donor_counts = np.bincount(real_parent_bins)
    donor_starts = np.cumsum(donor_counts) - donor_counts

    # Evenly spaced quantiles match the marginal more closely than independent draws do.
    row_indices = np.lexsort((rng.random(BACKGROUND_ROW_COUNT), synthetic_parent_bins))
    bins = synthetic_parent_bins[row_indices]
    ranks = np.arange(BACKGROUND_ROW_COUNT) - np.searchsorted(bins, bins)
    quantiles = (ranks + rng.random(len(donor_counts))[bins]) / np.bincount(bins)[bins]
    donor_indices = donor_starts[bins] + (quantiles * donor_counts[bins]).astype(np.intp)

    codes = np.empty(BACKGROUND_ROW_COUNT, np.intp)
    codes[row_indices] = donor_keys[donor_indices] % code_count
    return codes


def _compute_likelihood_gains(bins: np.ndarray) -> np.ndarray:
    """Return each pair's log-likelihood over independence, less one per added parameter (AIC).

    `bins` has the shape (column_count, row_count), and the result (column_count, column_count).
    """
    column_count, row_count = bins.shape
    bin_counts = bins.max(axis=1) + 1
    table_width = bin_counts.max()
    table_size = table_width**2
    n_log_n = xlogy(np.arange(row_count + 1), np.arange(row_count + 1))

    # One bincount fills the contingency tables of a column with itself and all earlier ones.
    table_rows = table_size * np.arange(column_count)[:, None] + table_width * bins
    joint = np.empty((column_count, column_count))
    for index in range(column_count):
        stop = index + 1
        counts = np.bincount((table_rows[:stop] + bins[index]).ravel(), minlength=stop * table_size)
        joint[index, :stop] = joint[:stop, index] = n_log_n[counts].reshape(stop, -1).sum(axis=1)

    marginal = joint.diagonal()
    log_likelihood_ratios = joint - marginal[:, None] - marginal + n_log_n[row_count]
    return log_likelihood_ratios - np.outer(bin_counts - 1, bin_counts - 1)


def _build_spanning_forest(gains: np.ndarray) -> Iterator[tuple[int, int | None]]:
    """Yield (column, parent) of a maximum spanning forest, parents first, by Prim's algorithm."""
    best_gains = dict.fromkeys(range(len(gains)), 0.0)
    parents: dict[int, int] = {}
    while best_gains:
        column = max(best_gains, key=best_gains.__getitem__)
        del best_gains[column]
        yield column, parents.get(column)
        for other, best_gain in best_gains.items():
            if gains[column, other] > best_gain:
                best_gains[other] = gains[column, other]
                parents[other] = column


def _remove_real_rows(
    synthetic: np.ndarray, real: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Change each row that equals at least one but fewer than `MIN_IDENTICAL_CLAIMS` real rows."""
    row_count, column_count = synthetic.shape
    chunk_size = max(1, _CELLS_PER_CHUNK // column_count)
    chunks = (real[start : start + chunk_size] for start in range(0, len(real), chunk_size))
    real_hashes = np.sort(np.concatenate([hash_rows(chunk) for chunk in chunks]))

    def find_real_rows(rows: np.ndarray) -> np.ndarray:
        hashes = hash_rows(rows)
        counts = real_hashes.searchsorted(hashes, "right") - real_hashes.searchsorted(hashes)
        return (counts > 0) & (counts < MIN_IDENTICAL_CLAIMS)

    # Swapping a cell between two rows leaves every marginal distribution unchanged.
    for _ in range(_MAX_SWAP_ROUNDS):
        is_real = find_real_rows(synthetic)
        if not is_real.any():
            return synthetic
        pairs = rng.permutation(row_count).reshape(2, -1)
        columns = rng.integers(column_count, size=pairs.shape[1])
        swapped = synthetic.copy()
        swapped[pairs, columns] = synthetic[pairs[::-1], columns]
        is_improved = find_real_rows(swapped)[pairs].sum(axis=0) < is_real[pairs].sum(axis=0)
        synthetic[pairs[:, is_improved]] = swapped[pairs[:, is_improved]]

    # If every combination of values is a rare claim, only missing values can make a row differ.
    is_real = find_real_rows(synthetic)
    while is_real.all() and not np.isnan(synthetic).all():
        synthetic[np.arange(row_count), rng.integers(column_count, size=row_count)] = np.nan
        is_real = find_real_rows(synthetic)
    if not is_real.all():
        synthetic[is_real] = rng.choice(synthetic[~is_real], is_real.sum())
    return synthetic
