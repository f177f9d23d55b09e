"""Model-agnostic Shapley values, by permutation sampling or by enumeration of coalitions.

Along a permutation, the features of a background row take the claim's values one at a time. A
feature's Shapley value is the mean change of the score at its step (Štrumbelj and Kononenko, 2010).
Step 0 is the background row, and step `feature_count` is the claim.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

# Maps values of shape (row_count, feature_count) to scores of shape (row_count,).
ScoreFunction = Callable[[np.ndarray], np.ndarray]

MAX_VALUES_PER_BLOCK = 2_000_000


@dataclass(frozen=True, eq=False)
class Permutations:
    """Feature orders. All claims use the same ones, so no result depends on the batch.

    Attributes:
        background_indices: The background row that each permutation starts from, of shape
            (permutation_count,).
        positions: Each feature's position in each order, of shape
            (permutation_count, feature_count).
    """

    background_indices: np.ndarray
    positions: np.ndarray

    @classmethod
    def from_seed(
        cls, seed: int, *, min_count: int, background_size: int, feature_count: int
    ) -> Self:
        """Sample at least `min_count` permutations, which use the background rows evenly.

        They form antithetic pairs of opposite order, whose mean is exact for pairwise interactions.
        """
        rng = np.random.default_rng(seed)
        pair_count = math.ceil(min_count / 2)
        shuffles = [rng.permutation(background_size) for _ in range(0, pair_count, background_size)]
        forward = rng.random((pair_count, feature_count)).argsort(axis=1)
        backward = feature_count - 1 - forward
        return cls(
            background_indices=np.concatenate(shuffles)[:pair_count].repeat(2),
            positions=np.stack([forward, backward], axis=1).reshape(-1, feature_count),
        )

    def __len__(self) -> int:
        return len(self.background_indices)

    def __getitem__(self, indices: slice) -> Self:
        return type(self)(self.background_indices[indices], self.positions[indices])

    def make_coalition_masks(self) -> np.ndarray:
        """Mark the features that have the claim's value, as (permutation, step, feature)."""
        steps = np.arange(self.positions.shape[1] + 1)
        return self.positions[:, None, :] < steps[:, None]

    def sum_contributions(self, scores: np.ndarray) -> np.ndarray:
        """Sum the changes in `scores` (claim, permutation, step), giving (claim, feature)."""
        changes = np.take_along_axis(np.diff(scores, axis=2), self.positions[None], axis=2)
        return changes.sum(axis=1, dtype=np.float64)


def mask_differences(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return `left != right`, with NaN equal to NaN."""
    return (left != right) & ~(np.isnan(left) & np.isnan(right))


def forward_fill(scores: np.ndarray, is_scored: np.ndarray) -> np.ndarray:
    """Expand `scores`, one per true element of `is_scored`, to the shape of that mask.

    The first element along the last axis of `is_scored` must be true.
    """
    return scores[np.cumsum(is_scored).reshape(is_scored.shape) - 1]


def estimate_shapley_values(
    score: ScoreFunction, values: np.ndarray, background: np.ndarray, permutations: Permutations
) -> np.ndarray:
    """Average the marginal contributions over `permutations`, in the shape of `values`."""
    feature_count = values.shape[1]
    paths_per_block = max(1, MAX_VALUES_PER_BLOCK // (feature_count * (feature_count + 1)))
    totals = np.zeros(values.shape)
    for batch_start in range(0, len(permutations), paths_per_block):
        batch = permutations[batch_start : batch_start + paths_per_block]
        baselines = background[batch.background_indices]
        coalitions = batch.make_coalition_masks()
        feature_orders = batch.positions.argsort(axis=1)
        block_size = paths_per_block // len(batch)
        for start in range(0, len(values), block_size):
            block = values[start : start + block_size]
            # About half of the steps replace a value by an equal one, and need no prediction.
            is_different = mask_differences(block[:, None], baselines)
            is_scored = np.ones((len(block), len(batch), feature_count + 1), bool)
            is_scored[..., 1:] = np.take_along_axis(is_different, feature_orders[None], axis=2)
            row, permutation, step = np.nonzero(is_scored)
            mixed_rows = np.where(coalitions[permutation, step], block[row], baselines[permutation])
            scores = forward_fill(score(mixed_rows), is_scored)
            totals[start : start + block_size] += batch.sum_contributions(scores)
    return totals / len(permutations)


def compute_exact_shapley_values(
    score: ScoreFunction, values: np.ndarray, background: np.ndarray
) -> np.ndarray:
    """Score all 2**feature_count coalitions. The result has the shape of `values`."""
    feature_count = values.shape[1]
    coalitions = (np.arange(2**feature_count)[:, None] >> np.arange(feature_count)) % 2 == 1
    other_member_counts = coalitions.sum(axis=1, keepdims=True) - coalitions
    weights_by_size = np.array(
        [1 / (feature_count * math.comb(feature_count - 1, size)) for size in range(feature_count)]
    )
    weights = np.where(coalitions, 1, -1) * weights_by_size[other_member_counts]

    def score_coalitions(claim: np.ndarray) -> np.ndarray:
        mixed_rows = np.where(coalitions[:, None], claim, background).reshape(-1, feature_count)
        return score(mixed_rows).reshape(len(coalitions), -1).mean(axis=1)

    return np.array([score_coalitions(claim) @ weights for claim in values])
