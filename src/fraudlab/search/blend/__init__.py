"""`model=blend`: a search within the training rows, and an ensemble of its best candidates."""

import math
import time
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.data.claims import Claims
from fraudlab.data.subsampling import subsample_by_class
from fraudlab.errors import UserError
from fraudlab.models.bagging import BaggingPredictor
from fraudlab.models.contract import Training
from fraudlab.models.sparse_logistic import SparseLogistic
from fraudlab.search.blend.budget import SearchBudget
from fraudlab.search.blend.candidates import BoostingConfig
from fraudlab.search.blend.coordinate_search import CoordinateSearch
from fraudlab.search.blend.cross_validation import CrossValidator
from fraudlab.search.blend.ensemble_selection import (
    MIN_MEMBER_COUNT,
    MemberSpec,
    SelectedEnsemble,
    select_members,
)
from fraudlab.search.blend.feature_sets import drop_shifted_features, get_all_features
from fraudlab.search.blend.record import serialize_search, serialize_skipped_search
from fraudlab.seeding import SeedKey, derive_seed
from fraudlab.validation import check_integer, check_number

# Sample sizes follow from the budget and not from timings, so that they are reproducible.
_CELLS_PER_SECOND = 50_000  # rows × columns of one fit, per second of the budget
_MIN_SAMPLE_ROWS = 2_000
_MAX_SEARCH_ROWS = 100_000
# Few frauds rank candidates poorly, so cross-validation is repeated until it has scored this many.
_TARGET_FRAUD_COUNT = 500
_MAX_REPEAT_COUNT = 3
# With fewer frauds a search fits noise, and the default ensemble is more accurate.
_MIN_FRAUD_COUNT = 50
_DEFAULT_TREE_COUNT = 30
_SEARCH_PROGRESS_FRACTION = 0.8


@dataclass(frozen=True, kw_only=True)
class Blend:
    """An ensemble of boosted trees and sparse logistic regressions, chosen by cross-validation.

    Attributes:
        budget_seconds: The time limit of one fit, for the search and the members together.
        members: The maximum number of members, each of which gives a draw.
        folds: The number of inner folds. Fewer are used if a fold would lack a class.
    """

    budget_seconds: float = 300.0
    members: int = 10
    folds: int = 4

    uses_time_features = True

    def __post_init__(self) -> None:
        check_number("model.budget_seconds", self.budget_seconds, 0, math.inf, brackets="()")
        check_integer("model.members", self.members, minimum=MIN_MEMBER_COUNT, maximum=1_000)
        check_integer("model.folds", self.folds, minimum=2, maximum=100)

    def fit(self, training: Training) -> BaggingPredictor:
        return self._select_ensemble(training).fit(training)

    def fit_ensemble(self, training: Training, *, member_count: int) -> BaggingPredictor:
        """Search once, and fit the selected ensemble on `member_count` bootstrap samples."""
        ensemble = self._select_ensemble(training)
        predictor = BaggingPredictor.fit(ensemble, training, member_count=member_count)
        return replace(predictor, required_features=ensemble.required_features)

    def _select_ensemble(self, training: Training) -> SelectedEnsemble:
        import lightgbm  # noqa: F401 - imported first, so that the budget does not pay for it

        deadline = time.monotonic() + self.budget_seconds
        claims = training.claims
        is_temporal = training.get_inner_cv().is_temporal
        fraud_count = int(np.bincount(claims.known_labels, minlength=2).min())
        cell_count = self.budget_seconds * _CELLS_PER_SECOND
        max_rows = max(_MIN_SAMPLE_ROWS, int(cell_count / len(claims.columns)))

        validator = self._build_validator(training, min(max_rows, _MAX_SEARCH_ROWS), fraud_count)
        if validator is None or fraud_count < _MIN_FRAUD_COUNT:
            features = frozenset(claims.names)
            if validator is not None and is_temporal:
                stable_features = drop_shifted_features(validator, get_all_features(validator))
                features = stable_features.final if stable_features else features
            return self._build_default_ensemble(claims, features, max_rows)

        def report_progress(fraction: float) -> None:
            training.progress(_SEARCH_PROGRESS_FRACTION * fraction)

        budget = SearchBudget.from_validator(
            validator,
            seconds=self.budget_seconds,
            deadline=deadline,
            max_member_count=self.members,
            row_count=len(claims),
            max_rows=max_rows,
        )
        search = CoordinateSearch(validator, budget.get_search_deadline, report_progress)
        with threadpool_limits(1, "blas"):
            search.evaluate_candidates(is_temporal=is_temporal)
        best = min(search.eligible_results, key=lambda result: result.loss)
        selected = select_members(validator, search.eligible_results, budget.get_member_count(best))
        members = tuple(
            MemberSpec(
                result.candidate.model,
                result.candidate.features.final,
                budget.get_tree_count(result),
            )
            for result in selected
        )
        record = serialize_search(validator, search, selected)
        return SelectedEnsemble(members, max_rows, budget.get_fit_seconds(), record)

    def _build_validator(
        self, training: Training, max_rows: int, fraud_count: int
    ) -> CrossValidator | None:
        """Use the largest fold count at which every fold has both classes, if there is one."""
        seed = training.get_inner_cv().seed

        def subsample_claims(claims: Claims, row_count: int) -> Claims:
            sample_seed = derive_seed(seed, SeedKey.SEARCH_SUBSAMPLE, len(claims))
            sample, _ = subsample_by_class(claims, max_rows=row_count, seed=sample_seed)
            return sample

        repeat_count = min(math.ceil(_TARGET_FRAUD_COUNT / max(fraud_count, 1)), _MAX_REPEAT_COUNT)
        for fold_count in range(self.folds, 1, -1):
            try:
                folds = [
                    (subsample_claims(train, max_rows), subsample_claims(validation, max_rows // 2))
                    for train, validation in training.make_inner_folds(fold_count, repeat_count)
                ]
            except UserError:
                continue
            return CrossValidator(folds, seed)
        return None

    def _build_default_ensemble(
        self, claims: Claims, features: frozenset[str], max_rows: int
    ) -> SelectedEnsemble:
        specs = [MemberSpec(BoostingConfig(depth=2), features, _DEFAULT_TREE_COUNT)]
        if SparseLogistic().is_tractable(claims):
            specs.append(MemberSpec(SparseLogistic(), features, tree_count=0))
        members = tuple(specs[index % len(specs)] for index in range(self.members))
        record = serialize_skipped_search([name for name in claims.names if name not in features])
        return SelectedEnsemble(members, max_rows, self.budget_seconds, record)
