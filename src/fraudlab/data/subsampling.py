"""Class-aware subsampling and feature masking of `Claims`."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fraudlab.data.claims import Claims


def subsample_by_class(
    claims: Claims, max_rows: int, seed: int, fraction: float = 1.0
) -> tuple[Claims, float]:
    """Sample `fraction` of each class, then reduce the majority class to fit `max_rows`.

    Returns the sample, and the log-odds offset that restores the original class prior.
    """
    class_indices = [np.flatnonzero(claims.known_labels == label) for label in (0, 1)]
    class_sizes = np.array([len(indices) for indices in class_indices])
    sample_sizes = np.ceil(class_sizes * fraction).astype(int)
    max_sizes = np.maximum(max_rows - sample_sizes[::-1], max_rows // 2)
    sample_sizes = np.minimum(sample_sizes, max_sizes)
    if (sample_sizes == class_sizes).all():
        return claims, 0.0
    rng = np.random.default_rng(seed)
    sampled_indices = [
        rng.choice(indices, size, replace=False)
        for indices, size in zip(class_indices, sample_sizes, strict=True)
    ]
    legitimate_log_rate, fraud_log_rate = np.log(sample_sizes / class_sizes)
    sample = claims.take(np.sort(np.concatenate(sampled_indices)))
    return sample, float(legitimate_log_rate - fraud_log_rate)


def mask_features(claims: Claims, names: Collection[str]) -> Claims:
    """Zero every column that is not in `names`, so that a model ignores it but keeps its shape."""
    is_selected = np.array([name in names for name in claims.names])
    if is_selected.all():
        return claims
    return replace(claims, values=np.where(is_selected, claims.values, 0))
