"""The selection of members from the evaluated candidates, and their fit on all training rows."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.data.claims import Claims
from fraudlab.data.subsampling import mask_features, subsample_by_class
from fraudlab.formatting import format_list
from fraudlab.models.bagging import BaggingPredictor
from fraudlab.models.contract import Predictor, Training
from fraudlab.models.sparse_logistic import SparseLogistic
from fraudlab.parallel import map_in_threads
from fraudlab.search.blend.candidates import BoostingConfig, IncrementalBooster
from fraudlab.search.blend.cross_validation import CandidateResult, CrossValidator
from fraudlab.seeding import SeedKey, derive_seed

MIN_MEMBER_COUNT = 2
# Each member is fitted on its own subsample, so that the draws vary.
MEMBER_ROW_FRACTION = 0.85

TIMEOUT_NOTE = (
    "The time budget ended the search early, so a rerun with cache=false may give another model. "
    "A larger budget_seconds (outside `study best`, model.budget_seconds) may give a better one."
)
SKIPPED_SEARCH_NOTE = (
    "The training rows have too few frauds to compare candidates, so the blend is the default "
    "ensemble of small trees and a sparse logistic regression."
)


@dataclass(frozen=True)
class MemberSpec:
    """An unfitted member.

    Attributes:
        model: The hyperparameters of boosted trees, or a linear model.
        features: The features that it may use. The others are masked.
        tree_count: Its number of trees; 0 for a linear model.
    """

    model: BoostingConfig | SparseLogistic
    features: frozenset[str]
    tree_count: int

    def fit(self, claims: Claims, max_rows: int, seed: int, deadline: float) -> Predictor:
        """Fit on a subsample of at most `max_rows`, and restore the class prior of `claims`."""
        if isinstance(self.model, SparseLogistic):
            max_rows = min(max_rows, self.model.get_max_row_count(claims))
        sample, offset = subsample_by_class(
            claims, max_rows=max_rows, seed=seed, fraction=MEMBER_ROW_FRACTION
        )
        sample = mask_features(sample, self.features)
        if isinstance(self.model, SparseLogistic):
            predictor = self.model.fit(sample)
            return replace(predictor, intercept=predictor.intercept + offset)
        booster = IncrementalBooster(self.model, sample, seed)
        for _ in range(self.tree_count):
            booster.add_trees(1)
            if time.monotonic() > deadline:
                break
        return booster.build_predictor(offset)


@dataclass(frozen=True)
class SelectedEnsemble:
    """The model that a search selected.

    Attributes:
        members: One per draw, so a candidate's weight is its fraction of the members.
        max_rows: The maximum number of training rows of a member.
        timeout_seconds: The time limit of `fit`, which fits at least `MIN_MEMBER_COUNT` members.
        record: The "search" entry of run.json, which `fit` completes.
    """

    members: tuple[MemberSpec, ...]
    max_rows: int
    timeout_seconds: float
    record: Mapping[str, Any]

    @property
    def required_features(self) -> tuple[str, ...]:
        return tuple(sorted(frozenset().union(*(member.features for member in self.members))))

    def fit(self, training: Training) -> BaggingPredictor:
        deadline = time.monotonic() + self.timeout_seconds
        claims = training.claims.select_columns(self.required_features)
        durations: list[float] = []

        def fit_member(index: int) -> Predictor | None:
            start_time = time.monotonic()
            if index >= MIN_MEMBER_COUNT and start_time + max(durations, default=0) > deadline:
                return None
            seed = derive_seed(training.seed, SeedKey.ENSEMBLE_MEMBER, index)
            predictor = self.members[index].fit(claims, self.max_rows, seed, deadline)
            durations.append(time.monotonic() - start_time)
            return predictor

        with threadpool_limits(1, "blas"):
            results = map_in_threads(fit_member, range(len(self.members)))
        predictors = tuple(predictor for predictor in results if predictor is not None)
        training.progress(1)
        record = {**self.record, "fitted": len(predictors)}
        record["cut_short"] |= len(predictors) < len(self.members) or time.monotonic() > deadline
        return BaggingPredictor(predictors, _format_notes(record), record, self.required_features)


def select_members(
    validator: CrossValidator, results: Sequence[CandidateResult], member_count: int
) -> list[CandidateResult]:
    """Select greedily, with replacement, by the loss of the mean score (Caruana et al., 2004)."""
    selected: list[CandidateResult] = []
    score_sum = np.zeros(len(validator.labels))
    for size in range(1, member_count + 1):
        losses = [validator.compute_loss((score_sum + result.scores) / size) for result in results]
        selected.append(results[int(np.argmin(losses))])
        score_sum += selected[-1].scores
    return selected


def _format_notes(record: Mapping[str, Any]) -> tuple[str, ...]:
    notes = [TIMEOUT_NOTE] if record["cut_short"] else []
    if not record["trials"]:
        note = SKIPPED_SEARCH_NOTE
        if record["left_out"]:
            note += f" It omits features that shift over time: {format_list(record['left_out'])}."
        notes.append(note)
    return tuple(notes)
