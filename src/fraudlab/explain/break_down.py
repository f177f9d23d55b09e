"""The break-down of one score (Staniak and Biecek, 2018).

The features of the background rows take the claim's values one at a time. A feature's contribution
is the change of the mean score at its step.
"""

import numpy as np

from fraudlab.explain.base import Explainer
from fraudlab.explain.contributions import Contributions, enforce_additivity

_MAX_DRAW_COUNT = 1000


def compute_break_down(explainer: Explainer, claim: np.ndarray) -> Contributions:
    """Return the contributions in step order, which is that of decreasing single-feature effect."""
    subsampled = explainer.subsample_draws(_MAX_DRAW_COUNT)
    effects = np.abs(subsampled.score_single_features(claim) - subsampled.expected_score)
    # Rounding and a stable sort break ties by column order.
    order = np.argsort(-effects.round(7), kind="stable")
    mean_scores = subsampled.score_cumulative_features(claim, order)
    steps = np.diff(mean_scores, prepend=subsampled.expected_score)
    totals = explainer.compute_scores(claim[None]) - explainer.expected_score

    method = "exact"
    if subsampled is not explainer:
        method = f"steps from {subsampled.draw_count:,} of {explainer.draw_count:,} draws"
    return Contributions(
        names=tuple(explainer.background.columns[index].name for index in order),
        values=enforce_additivity(steps[None], totals),
        base=explainer.expected_score,
        units="score",
        method=method,
    )
