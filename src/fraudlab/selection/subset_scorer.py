"""Scoring of feature subsets with a small LightGBM model, independent of the run's model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.models.openmp import limit_openmp_threads
from fraudlab.parallel import map_in_threads

if TYPE_CHECKING:
    from lightgbm import Booster

Subset = frozenset[int]  # column indices

_TREE_COUNT = 25
_BOOSTER_PARAMS = {"learning_rate": 0.25, "num_leaves": 6, "lambda_l2": 10, "max_bin": 31}


@dataclass(frozen=True, eq=False)
class SubsetResult:
    """The validation result of one feature subset.

    A claim's placement value (DeLong et al., 1988) is the fraction of the other class against which
    it is ranked correctly. Its mean over either class is the AUROC.

    Attributes:
        subset: The column indices.
        gains: Each column's split gain, of shape (column_count,); 0 outside the subset.
        fraud_placements: The placement values of the validation frauds.
        legitimate_placements: The placement values of the legitimate validation claims.
    """

    subset: Subset
    gains: np.ndarray
    fraud_placements: np.ndarray
    legitimate_placements: np.ndarray

    @property
    def auroc(self) -> float:
        return float(self.fraud_placements.mean())

    def is_better_than(self, other: "SubsetResult") -> bool:
        """Return whether the AUROC is higher by more than the standard error of the difference."""
        class_differences = (
            self.fraud_placements - other.fraud_placements,
            self.legitimate_placements - other.legitimate_placements,
        )
        variance = sum(differences.var() / len(differences) for differences in class_differences)
        return self.auroc - other.auroc > np.sqrt(variance)


class SubsetScorer:
    """Fit a model on each feature subset once, and evaluate it on the validation set.

    Args:
        claims: The training claims.
        validation_set: Claims that are neither in `claims` nor resampled.
        max_rows: The size to which each of the two sets is subsampled.
        rng: The generator for that subsampling.

    Attributes:
        results: The result of every subset scored so far.
    """

    def __init__(
        self, claims: Claims, validation_set: Claims, max_rows: int, rng: np.random.Generator
    ) -> None:
        self._training_set = subsample_claims(claims, max_rows, rng)
        self._validation_set = subsample_claims(validation_set, max_rows, rng)
        self.results: dict[Subset, SubsetResult] = {}

    def score_subsets(self, subsets: Iterable[Iterable[int]]) -> list[SubsetResult]:
        """Return the result of each subset, fitting the new ones in parallel."""
        requested = [frozenset(map(int, subset)) for subset in subsets]
        unscored = [subset for subset in dict.fromkeys(requested) if subset not in self.results]
        for result in map_in_threads(self._score_subset, unscored):
            self.results[result.subset] = result
        return [self.results[subset] for subset in requested]

    def _score_subset(self, subset: Subset) -> SubsetResult:
        column_indices = sorted(subset)
        booster = fit_booster(self._training_set, column_indices, _TREE_COUNT, _BOOSTER_PARAMS)
        gains = np.zeros(len(self._training_set.columns))
        gains[column_indices] = booster.feature_importance("gain")

        values = self._validation_set.values[:, column_indices]
        scores = np.asarray(booster.predict(values, raw_score=True, num_threads=1))
        is_fraud = self._validation_set.known_labels == 1
        fraud_scores, legitimate_scores = scores[is_fraud], scores[~is_fraud]
        return SubsetResult(
            subset,
            gains,
            fraud_placements=_compute_fraction_below(fraud_scores, legitimate_scores),
            legitimate_placements=1 - _compute_fraction_below(legitimate_scores, fraud_scores),
        )


def find_best(results: Iterable[SubsetResult]) -> SubsetResult:
    """Return the result with the highest AUROC. The smaller subset wins a tie."""
    return max(results, key=lambda result: (result.auroc, -len(result.subset)))


def find_near_best(results: Iterable[SubsetResult]) -> list[SubsetResult]:
    """Return the results within one standard error of the best, in their given order."""
    results = list(results)
    best_result = find_best(results)
    return [result for result in results if not best_result.is_better_than(result)]


def fit_booster(
    claims: Claims, column_indices: Sequence[int], tree_count: int, params: Mapping[str, Any]
) -> "Booster":
    """Fit a single-threaded LightGBM model on the given columns. `params` override the defaults."""
    import lightgbm

    limit_openmp_threads()
    minority_count = int(np.bincount(claims.known_labels).min())
    merged_params = {
        "objective": "binary",
        "num_threads": 1,
        "force_col_wise": True,
        "deterministic": True,
        "verbosity": -1,
        "feature_pre_filter": False,
        # A leaf must be able to isolate the minority class, however small the table.
        "min_data_in_leaf": min(20, max(1, minority_count // 2)),
        "min_data_per_group": min(50, minority_count),
        **params,
    }
    columns = [claims.columns[index] for index in column_indices]
    dataset = lightgbm.Dataset(
        claims.values[:, column_indices],
        claims.known_labels.astype(np.float32),
        categorical_feature=[i for i, column in enumerate(columns) if column.role == "category"],
        params=merged_params,
    )
    # Without `keep_training_booster`, LightGBM serializes the trees to text and parses them again.
    return lightgbm.train(merged_params, dataset, tree_count, keep_training_booster=True)


def subsample_claims(claims: Claims, max_rows: int, rng: np.random.Generator) -> Claims:
    """Sample at most `max_rows` claims, of which the minority class may fill up to half."""
    if len(claims) <= max_rows:
        return claims
    class_indices = [np.flatnonzero(claims.known_labels == label) for label in (0, 1)]
    minority_indices, majority_indices = sorted(class_indices, key=len)
    minority_indices = rng.permutation(minority_indices)[: max_rows // 2]
    majority_indices = rng.permutation(majority_indices)[: max_rows - len(minority_indices)]
    return claims.take(np.concatenate([minority_indices, majority_indices]))


def _compute_fraction_below(scores: np.ndarray, other_scores: np.ndarray) -> np.ndarray:
    """Return, for each score, the fraction of `other_scores` below it. A tie counts as half."""
    sorted_scores = np.sort(other_scores)
    below_counts = sorted_scores.searchsorted(scores)
    below_or_tied_counts = sorted_scores.searchsorted(scores, "right")
    return (below_counts + below_or_tied_counts) / (2 * len(sorted_scores))
