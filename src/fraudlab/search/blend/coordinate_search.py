"""The order in which candidates are evaluated: feature sets, then one hyperparameter at a time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from fraudlab.models.contract import ProgressCallback
from fraudlab.models.sparse_logistic import SparseLogistic
from fraudlab.search.blend import feature_sets
from fraudlab.search.blend.candidates import DEPTHS, BoostingConfig
from fraudlab.search.blend.cross_validation import (
    MAX_TREE_COUNT,
    Candidate,
    CandidateResult,
    CrossValidator,
    FeatureSet,
)

_REGULARIZATION_GRIDS: dict[str, Sequence[object]] = {
    "column_share": (0.15, 0.35, 0.7, 1.0),
    "l2": (0.2, 1.0, 5.0, 25.0, 125.0),
    "min_rows": (5, 20, 80, 320),
}
_MIN_GAIN_RATIOS = (0.3, 0.7, 1.5, 3.0)  # for `select_important_features`
_MIN_RELATIVE_IMPROVEMENT = 0.001
_MAX_RELATIVE_DEGRADATION = 0.01
# Temporal folds overlap, which makes a standard error about a third too small.
_MIN_Z_SCORE = 4.0
_TYPICAL_CANDIDATE_COUNT = 16


class _SearchTimeoutError(Exception):
    pass


class CoordinateSearch:
    """A greedy search. Elapsed time can end it, but never changes the order of its candidates.

    Args:
        validator: Evaluates each candidate.
        get_deadline: Maps the best result so far to the `time.monotonic` value at which to stop.
        progress: Receives the estimated completed fraction, in [0, 1].

    Attributes:
        results: Every evaluated candidate, in order.
        has_timed_out: Whether the deadline ended the search.
    """

    def __init__(
        self,
        validator: CrossValidator,
        get_deadline: Callable[[CandidateResult | None], float],
        progress: ProgressCallback,
    ) -> None:
        self.results: dict[Candidate, CandidateResult] = {}
        self.has_timed_out = False
        self._validator = validator
        self._get_deadline = get_deadline
        self._progress = progress
        self._best: CandidateResult  # always of boosted trees
        self._rejected: set[Candidate] = set()

    @property
    def eligible_results(self) -> list[CandidateResult]:
        """The results whose features were not rejected as shifted or harmful."""
        return [
            result for result in self.results.values() if result.candidate not in self._rejected
        ]

    def evaluate_candidates(self, *, is_temporal: bool) -> None:
        validator = self._validator
        all_features = feature_sets.get_all_features(validator)
        stable_features = None
        if is_temporal:
            stable_features = feature_sets.drop_shifted_features(validator, all_features)
        first = Candidate(BoostingConfig(), stable_features or all_features)
        self._best = validator.evaluate_candidate(
            first, self._get_deadline(None), keep_boosters=True
        )
        self.results[first] = self._best
        try:
            if stable_features:
                self._try_shifted_features(replace(first, features=all_features))
            importance_source = self._best
            if is_temporal:
                self._try_dropping_harmful_features()
            features = self._best.candidate.features
            if SparseLogistic().is_tractable(validator.train_sets[0]):
                self._get_result(Candidate(SparseLogistic(), features))
            if self._best.tree_count > 0.8 * MAX_TREE_COUNT:
                self._search_coordinate("learning_rate", (0.1, 0.2, 0.4))
            self._search_coordinate("depth", DEPTHS)
            self._try_dropping_weak_features(importance_source, features)
            self._refine_hyperparameters()
            self._check_deadline(0)
        except _SearchTimeoutError:
            self.has_timed_out = True

    def _try_shifted_features(self, candidate: Candidate) -> None:
        """Accept features that shift over time only if they significantly reduce the loss."""
        result = self._get_result(candidate, keep_boosters=True)
        if self._validator.compute_z_score(result, self._best) > _MIN_Z_SCORE:
            self._best = result
        else:
            self._rejected.add(candidate)

    def _try_dropping_harmful_features(self) -> None:
        self._check_deadline(self._best.seconds)
        features = feature_sets.drop_harmful_features(self._validator, self._best)
        if features is None:
            return
        earlier_candidates = set(self.results)
        if self._try_candidate(replace(self._best.candidate, features=features)):
            self._rejected |= earlier_candidates

    def _try_dropping_weak_features(
        self, importance_source: CandidateResult, features: FeatureSet
    ) -> None:
        for min_gain_ratio in _MIN_GAIN_RATIOS:
            subset = feature_sets.select_important_features(
                self._validator, importance_source, features, min_gain_ratio
            )
            result = self._get_result(replace(self._best.candidate, features=subset))
            if result.loss <= self._best.loss:
                self._best = result
            elif result.loss > self._best.loss * (1 + _MAX_RELATIVE_DEGRADATION):
                break

    def _refine_hyperparameters(self) -> None:
        used_features = self._best.candidate.features.final
        has_large_category = any(
            column.name in used_features and column.role == "category" and len(column.levels) > 4
            for column in self._validator.train_sets[0].columns
        )
        if has_large_category:
            self._search_coordinate("level_sets", (False, True))
        for name, grid in _REGULARIZATION_GRIDS.items():
            self._search_coordinate(name, grid)
        self._search_coordinate("depth", DEPTHS)

    def _search_coordinate(self, name: str, grid: Sequence[Any]) -> None:
        """Step up `grid` while the loss improves or, if the first step does not, down."""
        start = self._best.candidate
        start_index = grid.index(getattr(start.model, name))
        for values in (grid[start_index + 1 :], grid[:start_index][::-1]):
            for value in values:
                model = replace(start.model, **{name: value})
                if not self._try_candidate(replace(start, model=model)):
                    break
            if self._best.candidate != start:
                return

    def _try_candidate(self, candidate: Candidate) -> bool:
        """Make `candidate` the best if it reduces the loss, and return whether it does."""
        result = self._get_result(candidate)
        is_better = result.loss < self._best.loss * (1 - _MIN_RELATIVE_IMPROVEMENT)
        if is_better:
            self._best = result
        return is_better

    def _get_result(self, candidate: Candidate, *, keep_boosters: bool = False) -> CandidateResult:
        if candidate not in self.results:
            self._check_deadline(self._best.seconds / 2)
            self.results[candidate] = self._validator.evaluate_candidate(
                candidate, self._get_deadline(self._best), keep_boosters=keep_boosters
            )
            self._progress(min(len(self.results) / _TYPICAL_CANDIDATE_COUNT, 1))
        return self.results[candidate]

    def _check_deadline(self, required_seconds: float) -> None:
        if time.monotonic() + required_seconds > self._get_deadline(self._best):
            raise _SearchTimeoutError
