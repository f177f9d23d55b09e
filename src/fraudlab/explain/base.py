"""The model-agnostic explainer. Its subclasses are faster or exact for one type of predictor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fraudlab.capabilities import get_capabilities
from fraudlab.data.claims import Claims
from fraudlab.explain.contributions import Contributions, enforce_additivity
from fraudlab.explain.permutation_shap import (
    MAX_VALUES_PER_BLOCK,
    Permutations,
    compute_exact_shapley_values,
    estimate_shapley_values,
    forward_fill,
    mask_differences,
)
from fraudlab.models.contract import Predictor, SupportsImportance
from fraudlab.parallel import map_in_threads

APPROXIMATION_PERMUTATION_COUNT = 32
_MAX_DRAWS_PER_CHUNK = 2_000_000
_MAX_ROWS_PER_CHUNK = 2048


@dataclass(frozen=True, eq=False)
class Importance:
    """A model-specific feature importance.

    Attributes:
        measure: Its name for display, such as "split gain".
        values: Non-negative values of shape (feature_count,), on any scale.
    """

    measure: str
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Explainer:
    """Explains a predictor through its `draws` alone.

    Arguments named `values` have the shape (row_count, feature_count), and those named `claim` the
    shape (feature_count,). Both have the columns of `background`.

    Attributes:
        predictor: The fitted model.
        background: The rows that stand for absent features.
        seed: The seed of the sampled permutations.
        approximation_permutation_count: The number of permutations of `approximate_shap`.
    """

    predictor: Predictor
    background: Claims
    seed: int = 0
    approximation_permutation_count: int = APPROXIMATION_PERMUTATION_COUNT

    @property
    def feature_count(self) -> int:
        return len(self.background.columns)

    @cached_property
    def draw_count(self) -> int:
        return len(self.predictor.draws(self.background.take(slice(1))))

    @property
    def expected_score(self) -> float:
        """The mean score of the background."""
        return float(self._background_scores.mean())

    def compute_scores(self, values: np.ndarray) -> np.ndarray:
        """Return the mean of each row's draws."""
        chunk_size = min(_MAX_ROWS_PER_CHUNK, max(1, _MAX_DRAWS_PER_CHUNK // self.draw_count))

        def score_chunk(start: int) -> np.ndarray:
            chunk = Claims(values[start : start + chunk_size], self.background.columns)
            return np.asarray(self.predictor.draws(chunk)).mean(axis=0, dtype=np.float64)

        map_chunks = map_in_threads if get_capabilities(self.predictor).thread_safe else map
        chunks = map_chunks(score_chunk, range(0, len(values), chunk_size))
        return np.concatenate([np.empty(0), *chunks])

    def compute_shap(self, values: np.ndarray, permutation_count: int) -> Contributions:
        """Compute SHAP values, exactly if that costs no more than `permutation_count` samples."""
        enumeration_row_count = 2**self.feature_count * len(self.background)
        if enumeration_row_count <= permutation_count * self.feature_count:
            method = "exact SHAP"
            shap = compute_exact_shapley_values(self.compute_scores, values, self.background.values)
        else:
            method = "sampled SHAP"
            estimates = self.estimate_shap(values, self._sample_permutations(permutation_count))
            shap = enforce_additivity(estimates, self.compute_scores(values) - self.expected_score)
        return Contributions(self.background.names, shap, self.expected_score, "score", method)

    def approximate_shap(self, values: np.ndarray) -> np.ndarray:
        """Return cheap values that rank features like SHAP values, but need not be additive."""
        permutations = self._sample_permutations(self.approximation_permutation_count)
        return self.estimate_shap(values, permutations)

    def estimate_shap(self, values: np.ndarray, permutations: Permutations) -> np.ndarray:
        """Average the marginal contributions over `permutations`, in the shape of `values`."""
        background = self.background.values
        return estimate_shapley_values(self.compute_scores, values, background, permutations)

    def score_single_features(self, claim: np.ndarray) -> np.ndarray:
        """Return, per feature, the background's mean score with that feature set from `claim`."""
        row_indices, feature_indices = np.nonzero(mask_differences(self.background.values, claim))
        coalitions = np.eye(self.feature_count, dtype=bool)
        scores = self._score_mixed_rows(claim, row_indices, coalitions, feature_indices)
        changes = scores - self._background_scores[row_indices]
        total_changes = np.bincount(feature_indices, changes, self.feature_count)
        return self.expected_score + total_changes / len(self.background)

    def score_cumulative_features(self, claim: np.ndarray, order: np.ndarray) -> np.ndarray:
        """Return the background's mean score after each feature in `order` is set from `claim`."""
        is_scored = np.ones((len(self.background), self.feature_count + 1), bool)
        is_scored[:, 1:] = mask_differences(self.background.values, claim)[:, order]
        row_indices, steps = np.nonzero(is_scored)
        coalitions = order.argsort() < np.arange(self.feature_count + 1)[:, None]
        scores = self._score_mixed_rows(claim, row_indices, coalitions, steps)
        return forward_fill(scores, is_scored).mean(axis=0)[1:]

    def compute_importance(self) -> Importance | None:
        """Return the model-specific feature importance, if there is one."""
        if not isinstance(self.predictor, SupportsImportance):
            return None
        return Importance("predictor importance", np.asarray(self.predictor.importance(), float))

    def subsample_draws(self, max_draw_count: int) -> "Explainer":
        """Return an explainer of about `max_draw_count` draws, or `self` if that is no faster."""
        return self

    def estimate_score_cost(self) -> float:
        """Estimate the CPU microseconds to score one row.

        Costs set sample sizes. They come from the model's shape, since timings would make results
        irreproducible.
        """
        return 5 + self.draw_count

    def estimate_shap_cost(self, permutation_count: int) -> float:
        """Estimate the CPU microseconds of `compute_shap` for one row."""
        return self.estimate_score_cost() * permutation_count * self.feature_count / 2

    @cached_property
    def _background_scores(self) -> np.ndarray:
        return self.compute_scores(self.background.values)

    def _sample_permutations(self, min_count: int) -> Permutations:
        return Permutations.from_seed(
            self.seed,
            min_count=min_count,
            background_size=len(self.background),
            feature_count=self.feature_count,
        )

    def _score_mixed_rows(
        self,
        claim: np.ndarray,
        row_indices: np.ndarray,
        coalitions: np.ndarray,
        coalition_indices: np.ndarray,
    ) -> np.ndarray:
        """Score background rows with the features of `coalitions[coalition_indices]` replaced."""
        block_size = max(1, MAX_VALUES_PER_BLOCK // self.feature_count)
        scores = np.empty(len(row_indices))
        for start in range(0, len(row_indices), block_size):
            block = slice(start, start + block_size)
            is_replaced = coalitions[coalition_indices[block]]
            mixed_rows = np.where(is_replaced, claim, self.background.values[row_indices[block]])
            scores[block] = self.compute_scores(mixed_rows)
        return scores
