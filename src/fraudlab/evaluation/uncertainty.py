"""The score and the uncertainty measures of each claim, computed from a predictor's draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

UNCERTAINTY_MEASURES = ("entropy", "sd", "mutual_information")

# Draws are reduced in blocks of this size, so that temporaries stay in the CPU cache.
_MAX_BLOCK_ELEMENTS = 65_536


@dataclass(frozen=True, eq=False)
class PredictiveSummary:
    """Summary statistics of each claim's draws. Every array is float64, of shape (row_count,).

    Attributes:
        score: The mean of the draws, in [0, 1].
        entropy: The binary entropy of `score`, in bits: the total uncertainty.
        sd: The standard deviation of the draws; NaN for a single draw.
        mutual_information: `entropy` minus the mean entropy of the draws, in bits: the epistemic
            uncertainty. NaN for a single draw.
    """

    score: np.ndarray
    entropy: np.ndarray
    sd: np.ndarray
    mutual_information: np.ndarray

    @classmethod
    def from_draws(cls, draws: np.ndarray) -> Self:
        """Summarize `draws`, of shape (draw_count, row_count)."""
        draw_count, row_count = draws.shape
        score = draws.mean(axis=0, dtype=np.float64)
        entropy = compute_entropy(score)
        if draw_count == 1:
            return cls(score, entropy, np.full(row_count, np.nan), np.full(row_count, np.nan))
        mean = score.astype(draws.dtype)
        squared_deviation_sum = np.zeros(row_count)
        entropy_sum = np.zeros(row_count)
        block_size = max(1, _MAX_BLOCK_ELEMENTS // row_count)
        for start in range(0, draw_count, block_size):
            block = draws[start : start + block_size]
            squared_deviation_sum += np.square(block - mean).sum(axis=0)
            entropy_sum += compute_entropy(block).sum(axis=0)
        sd = np.sqrt(squared_deviation_sum / draw_count)
        mutual_information = np.maximum(entropy - entropy_sum / draw_count, 0)
        return cls(score, entropy, sd, mutual_information)

    @classmethod
    def concatenate(cls, summaries: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([summary.score for summary in summaries]),
            np.concatenate([summary.entropy for summary in summaries]),
            np.concatenate([summary.sd for summary in summaries]),
            np.concatenate([summary.mutual_information for summary in summaries]),
        )

    def take(self, row_indices: np.ndarray | slice) -> Self:
        return type(self)(
            self.score[row_indices],
            self.entropy[row_indices],
            self.sd[row_indices],
            self.mutual_information[row_indices],
        )

    @property
    def uncertainty_columns(self) -> dict[str, np.ndarray]:
        """The uncertainty measures, by their stored column names."""
        return {
            "entropy": self.entropy,
            "sd": self.sd,
            "mutual_information": self.mutual_information,
        }


def compute_entropy(score: np.ndarray) -> np.ndarray:
    """Return the binary entropy in bits: 0 at scores of 0 and 1, and 1 at 0.5."""
    tiny = np.finfo(score.dtype).tiny
    complement = 1 - score
    # The leading 0 turns a result of -0.0 into 0.0.
    return 0 - score * np.log2(score + tiny) - complement * np.log2(complement + tiny)
