"""Hashes of the rows of a feature matrix."""

import numpy as np


def hash_rows(values: np.ndarray) -> np.ndarray:
    """Return a uint32 per row of float32 `values`. 32 bits are too few to restore a claim."""
    # Adding zero maps -0.0 to 0.0, and all NaN payloads are mapped to one.
    bits = np.where(np.isnan(values), np.float32(np.nan), values + np.float32(0)).view(np.uint32)
    weights = np.random.PCG64(0).random_raw(values.shape[1]) | np.uint64(1)
    return ((bits @ weights) >> np.uint64(32)).astype(np.uint32)
