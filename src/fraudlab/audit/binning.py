"""Unsupervised binning of a feature, and smoothed fraud rates per bin."""

import numpy as np

from fraudlab.data.claims import Column


def bin_values(values: np.ndarray, column: Column, quantile_count: int) -> np.ndarray:
    """Return each value's bin index.

    Bin 0 holds the missing values. Each level, and each value frequent enough to fill a quantile,
    has its own bin.
    """
    is_known = ~np.isnan(values)
    bins = np.zeros(len(values), np.intp)
    distinct, inverse, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    if column.role == "category" or len(distinct) <= quantile_count:
        bins[is_known] = 1 + inverse
        return bins
    quantiles = (np.cumsum(counts) - counts) * quantile_count // counts.sum()
    is_frequent = counts * quantile_count >= counts.sum()
    starts_bin = np.r_[True, (np.diff(quantiles) > 0) | is_frequent[1:] | is_frequent[:-1]]
    bins[is_known] = np.cumsum(starts_bin)[inverse]
    return bins


def compute_fraud_rates(
    bins: np.ndarray, labels: np.ndarray, bin_count: int, prior_weight: float
) -> np.ndarray:
    """Return each bin's fraud rate, smoothed by `prior_weight` claims at the overall rate."""
    fraud_counts = np.bincount(bins, labels, bin_count)
    claim_counts = np.bincount(bins, minlength=bin_count)
    return (fraud_counts + prior_weight * labels.mean()) / (claim_counts + prior_weight)
