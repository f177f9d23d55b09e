"""The paper's four suspicion levels, and the score thresholds between them."""

import numpy as np

SUSPICION_LEVELS = ("not", "slightly", "moderately", "strongly")

_HISTOGRAM_BIN_COUNT = 256
# Scores within this range differ by rounding only.
_MIN_SCORE_RANGE = 1e-5


def compute_natural_breaks(scores: np.ndarray) -> np.ndarray:
    """Return up to three thresholds that minimize the variance within levels (Jenks).

    Scores with fewer than four distinct values fill only the lower levels.
    """
    if np.ptp(scores) < _MIN_SCORE_RANGE:
        return np.empty(0)
    sorted_scores = np.sort(scores).astype(np.float64)
    edges = np.linspace(scores.min(), scores.max(), _HISTOGRAM_BIN_COUNT + 1)[1:-1]
    # The indices into `sorted_scores` at which a level may start or end.
    bounds = np.unique(np.r_[0, np.searchsorted(sorted_scores, edges), len(scores)])
    prefix_sums = np.r_[0, np.cumsum(sorted_scores)][bounds]

    # Minimizing the variance maximizes the levels' total of sum² / count. Axes: (start, end).
    counts = bounds - bounds[:, None]
    sums = prefix_sums - prefix_sums[:, None]
    gains = np.where(counts > 0, sums**2 / np.maximum(counts, 1), -np.inf)

    best_gains = gains[0]
    best_starts = []
    for _ in range(min(len(SUSPICION_LEVELS), len(bounds) - 1) - 1):
        extended_gains = best_gains[:, None] + gains
        best_gains = extended_gains.max(axis=0)
        best_starts.append(extended_gains.argmax(axis=0))

    bound_index = len(bounds) - 1
    thresholds = []
    for starts in reversed(best_starts):
        bound_index = starts[bound_index]
        bound = bounds[bound_index]
        thresholds.append(sorted_scores[bound - 1 : bound + 1].mean())
    return np.array(thresholds[::-1])


def convert_ratings_to_levels(ratings: np.ndarray) -> np.ndarray:
    """Group an assessor's ratings as the paper does: 0, 1–3, 4–6 and 7–10."""
    return np.searchsorted([0.5, 3.5, 6.5], ratings, side="right")
