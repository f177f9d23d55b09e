"""Inter-rater agreement on the suspicion levels."""

from typing import NamedTuple

import numpy as np

from fraudlab.models.som.levels import SUSPICION_LEVELS

UNRATED = -1  # the level of a claim without a rating


class Agreement(NamedTuple):
    """The agreement of two raters. Every value is NaN if they rated no claim in common.

    Attributes:
        exact_fraction: The fraction of claims with equal levels.
        adjacent_fraction: The fraction of claims whose levels differ by at most one.
        kappa: Cohen's kappa with linear weights. NaN if both raters use one and the same level.
    """

    exact_fraction: float
    adjacent_fraction: float
    kappa: float


def count_levels(levels: np.ndarray) -> np.ndarray:
    """Return the number of claims at each of `SUSPICION_LEVELS`."""
    return np.bincount(levels[levels != UNRATED], minlength=len(SUSPICION_LEVELS))


def compute_agreement(first: np.ndarray, second: np.ndarray) -> Agreement:
    """Compare two arrays of level indices, on the claims that both have rated."""
    is_rated = (first != UNRATED) & (second != UNRATED)
    if not is_rated.any():
        return Agreement(np.nan, np.nan, np.nan)
    first, second = first[is_rated], second[is_rated]
    distances = np.abs(first - second)

    level_indices = np.arange(len(SUSPICION_LEVELS))
    level_distances = np.abs(level_indices[:, None] - level_indices)
    first_fractions = count_levels(first) / len(first)
    second_fractions = count_levels(second) / len(second)
    chance_distance = first_fractions @ level_distances @ second_fractions
    kappa = 1 - distances.mean() / chance_distance if chance_distance else np.nan
    return Agreement(float(np.mean(distances == 0)), float(np.mean(distances <= 1)), float(kappa))
