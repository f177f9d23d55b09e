"""The loss of effective sample size when the frauds of one entity have similar scores."""

import numpy as np
from scipy.special import fdtrc, ndtri

_SIGNIFICANCE_LEVEL = 0.05


def estimate_design_effect(score: np.ndarray, entity_codes: np.ndarray) -> float:
    """Return Kish's design effect, at least 1: n scores carry the information of n / effect.

    The intraclass correlation is estimated by one-way ANOVA on the normal scores of the ranks.
    Both arguments have the shape (fraud_count,).
    """
    _, cluster_indices, sizes = np.unique(entity_codes, return_inverse=True, return_counts=True)
    count, cluster_count = len(score), len(sizes)
    if cluster_count in (1, count):
        return 1.0
    weighted_mean_size = float(sizes @ sizes / count)
    sorted_score = np.sort(score)
    ranks = np.searchsorted(sorted_score, score) + np.searchsorted(sorted_score, score, "right")
    normal_scores = ndtri(ranks / (2 * count))
    cluster_means = np.bincount(cluster_indices, normal_scores) / sizes
    within_squares = np.sum((normal_scores - cluster_means[cluster_indices]) ** 2)
    if within_squares < 1e-12:
        return weighted_mean_size
    within_variance = within_squares / (count - cluster_count)
    between_variance = sizes @ (cluster_means - normal_scores.mean()) ** 2 / (cluster_count - 1)
    p_value = fdtrc(cluster_count - 1, count - cluster_count, between_variance / within_variance)
    if p_value > _SIGNIFICANCE_LEVEL:
        return 1.0
    correlation = max(1 - within_variance / normal_scores.var(ddof=1), 0)
    return float(1 + (weighted_mean_size - 1) * correlation)
