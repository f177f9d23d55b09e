"""The distance between a feature's distributions in two sets of claims."""

import numpy as np

_BIN_COUNT = 10
_MAX_SAMPLE_SIZE = 5000


def measure_shift(before: np.ndarray, after: np.ndarray) -> float:
    """Return the total variation distance of two samples, less its expected value by chance."""
    samples = [
        np.nan_to_num(values[:: 1 + len(values) // _MAX_SAMPLE_SIZE], nan=-np.inf)
        for values in (before, after)
    ]
    pooled = np.sort(np.concatenate(samples))
    edges = np.unique(pooled[np.arange(1, _BIN_COUNT) * len(pooled) // _BIN_COUNT])
    first, second = (_compute_bin_fractions(edges, values) for values in samples)
    chance = np.sqrt((first + second) / np.pi * (1 / len(samples[0]) + 1 / len(samples[1])))
    return float((np.abs(first - second) - chance).sum() / 2)


def _compute_bin_fractions(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    # Each edge is a bin of its own, so that a feature with few values keeps them apart.
    bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
    return np.bincount(bins, minlength=2 * _BIN_COUNT) / len(values)
