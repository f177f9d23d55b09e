"""The evaluation of a candidate on folds within the training rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

from fraudlab.data.claims import Claims
from fraudlab.data.subsampling import mask_features, subsample_by_class
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.models.sparse_logistic import SparseLogistic
from fraudlab.parallel import map_in_threads
from fraudlab.search.blend.candidates import BoostingConfig, IncrementalBooster
from fraudlab.seeding import derive_seed

if TYPE_CHECKING:
    from lightgbm import Booster

MAX_TREE_COUNT = 400  # per candidate, so that scoring stays fast
_TREES_PER_STEP = 10
_MIN_TREES_WITHOUT_IMPROVEMENT = 20
_MIN_RELATIVE_IMPROVEMENT = 2e-4
_MIN_SCORE = 1e-7


@dataclass(frozen=True)
class FeatureSet:
    """The features that a candidate may use.

    Attributes:
        name: The set's identifier in run.json.
        by_fold: The features of each fold. A selection that reads labels is made per fold, or its
            loss would be optimistic.
        final: The features of a member that is fitted on all training rows.
    """

    name: str
    by_fold: tuple[frozenset[str], ...]
    final: frozenset[str]


@dataclass(frozen=True)
class Candidate:
    """One point of the search space.

    Attributes:
        model: The hyperparameters of boosted trees, or a linear model.
        features: The features that it may use.
    """

    model: BoostingConfig | SparseLogistic
    features: FeatureSet


@dataclass(frozen=True, eq=False)
class CandidateResult:
    """The cross-validation of one candidate.

    Attributes:
        candidate: The evaluated model and features.
        scores: The out-of-fold scores, concatenated like `CrossValidator.labels`.
        loss: Their mean log-loss.
        tree_count: The number of trees with the lowest loss; 0 for a linear model.
        seconds: The wall-clock time of all folds.
        boosters: One per fold, if they were requested.
    """

    candidate: Candidate
    scores: np.ndarray
    loss: float
    tree_count: int
    seconds: float
    boosters: Sequence["Booster"] = field(default=(), repr=False)


class CrossValidator:
    """Evaluates candidates on fixed folds.

    Args:
        folds: Pairs of training and validation claims.
        seed: The seed from which each fold's is derived.

    Attributes:
        labels: The validation labels of all folds, concatenated.
    """

    def __init__(self, folds: Sequence[tuple[Claims, Claims]], seed: int) -> None:
        self.train_sets = [train for train, _ in folds]
        self.validation_sets = [validation for _, validation in folds]
        self.feature_names = self.train_sets[0].names
        self.labels = np.concatenate([claims.known_labels for claims in self.validation_sets])
        self._fold_starts = np.cumsum([len(claims) for claims in self.validation_sets])[:-1]
        self._seed = seed

    def __len__(self) -> int:
        return len(self.train_sets)

    def compute_loss(self, scores: np.ndarray) -> float:
        return float(compute_log_losses(self.labels, scores).mean())

    def compute_auroc(self, scores: np.ndarray) -> float:
        """Return the mean of the folds' AUROCs."""
        pairs = zip(self.validation_sets, np.split(scores, self._fold_starts), strict=True)
        aurocs = [compute_auroc(claims.known_labels, values) or 0 for claims, values in pairs]
        return float(np.mean(aurocs))

    def compute_z_score(self, result: CandidateResult, baseline: CandidateResult) -> float:
        """Return the reduction in loss from `baseline` to `result`, in standard errors."""
        baseline_losses = compute_log_losses(self.labels, baseline.scores)
        reductions = baseline_losses - compute_log_losses(self.labels, result.scores)
        return float(reductions.mean() * np.sqrt(len(reductions)) / (reductions.std() or np.inf))

    def evaluate_candidate(
        self, candidate: Candidate, deadline: float, *, keep_boosters: bool = False
    ) -> CandidateResult:
        """Cross-validate `candidate`. Boosting stops at `deadline`, a `time.monotonic` value."""
        start_time = time.monotonic()
        if isinstance(candidate.model, BoostingConfig):
            boosters = self._create_boosters(candidate.model, candidate.features)
            scores, tree_count = self._train_boosters(boosters, deadline)
        else:
            boosters = []
            scores = self._predict_linear(candidate.model, candidate.features)
            tree_count = 0
        return CandidateResult(
            candidate=candidate,
            scores=scores,
            loss=self.compute_loss(scores),
            tree_count=tree_count,
            seconds=time.monotonic() - start_time,
            boosters=[booster.booster for booster in boosters] if keep_boosters else [],
        )

    def _predict_linear(self, model: SparseLogistic, features: FeatureSet) -> np.ndarray:
        def predict_fold(fold_index: int) -> np.ndarray:
            claims = mask_features(self.train_sets[fold_index], features.by_fold[fold_index])
            max_rows = model.get_max_row_count(claims)
            sample, _ = subsample_by_class(claims, max_rows=max_rows, seed=fold_index)
            return model.fit(sample).draws(self.validation_sets[fold_index])[0]

        return self._concatenate_scores(map_in_threads(predict_fold, range(len(self))))

    def _create_boosters(
        self, config: BoostingConfig, features: FeatureSet
    ) -> list[IncrementalBooster]:
        def create_booster(fold_index: int) -> IncrementalBooster:
            claims = mask_features(self.train_sets[fold_index], features.by_fold[fold_index])
            seed = derive_seed(self._seed, fold_index)
            return IncrementalBooster(config, claims, seed, self.validation_sets[fold_index])

        return map_in_threads(create_booster, range(len(self)))

    def _train_boosters(
        self, boosters: Sequence[IncrementalBooster], deadline: float
    ) -> tuple[np.ndarray, int]:
        """Return the best scores and tree count. One count for all folds has a lower variance."""

        def run_step(booster: IncrementalBooster) -> np.ndarray:
            booster.add_trees(_TREES_PER_STEP)
            return booster.get_validation_scores()

        best_loss, best_scores, best_count = np.inf, np.empty(0), 0
        for tree_count in range(_TREES_PER_STEP, MAX_TREE_COUNT + 1, _TREES_PER_STEP):
            scores = self._concatenate_scores(map_in_threads(run_step, boosters))
            loss = self.compute_loss(scores)
            if loss < best_loss * (1 - _MIN_RELATIVE_IMPROVEMENT):
                best_loss, best_scores, best_count = loss, scores, tree_count
            max_extra_trees = max(_MIN_TREES_WITHOUT_IMPROVEMENT, best_count // 4)
            if tree_count - best_count >= max_extra_trees or time.monotonic() > deadline:
                break
        return best_scores, best_count

    def _concatenate_scores(self, fold_scores: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(fold_scores, self.validation_sets, strict=True)
        return np.concatenate(
            [match_base_rate(scores, claims.known_labels) for scores, claims in pairs]
        )


def match_base_rate(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Shift the log-odds of `scores` until their mean is about the mean of `labels`.

    No candidate predicts a change in the base rate, whose loss would dominate that of the ranking.
    """
    scores = np.clip(scores.astype(np.float64), _MIN_SCORE, 1 - _MIN_SCORE)
    odds = scores / (1 - scores)
    for _ in range(3):
        odds *= np.exp(logit(labels.mean()) - logit(scores.mean()))
        scores = odds / (1 + odds)
    return scores


def compute_log_losses(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return -np.log(np.where(labels == 1, scores, 1 - scores).clip(_MIN_SCORE))
