"""Hyperparameter tuning by cross-validated AUROC within the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.atomic_io import read_json, write_json
from fraudlab.cache import Cache
from fraudlab.capabilities import get_capabilities
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.models.contract import Model, ProgressCallback, ignore_progress
from fraudlab.parallel import map_in_threads
from fraudlab.pipeline import FitContext, fit_pipeline
from fraudlab.recipe import RunSpec, TuningResult
from fraudlab.search.space import parse_space, replace_hyperparameters
from fraudlab.seeding import SeedKey, derive_seed
from fraudlab.validation import check_integer

_FOLDS_BEFORE_PRUNING = 3
_RANDOM_TRIAL_COUNT = 6


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """A search by Optuna's TPE sampler. Each inner fold repeats resampling and selection.

    Attributes:
        trials: The number of trials, besides the model's own hyperparameters.
        folds: The number of inner folds. A trial is pruned after three of them if its AUROC is
            below the untuned model's or the median of the completed trials'.
        space: For each hyperparameter, a list of values or a range {low, high, step, log}.
    """

    trials: int = 20
    folds: int = 10
    space: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_integer("tuning.trials", self.trials, maximum=10_000)
        check_integer("tuning.folds", self.folds, minimum=2, maximum=100)
        parse_space(self.space)

    def check(self, model: Model) -> None:
        """Reject a space that is empty, or that contains values which `model` rejects."""
        space = parse_space(self.space)
        if not space:
            raise UserError(
                f"tune=true has nothing to tune for {type(model).__name__}. List hyperparameters "
                "under tuning.space, as in '+tuning.space.NAME=[1,2,3]', or set tune=false."
            )
        for name, dimension in space.items():
            for value in dimension.boundary_values:
                try:
                    replace_hyperparameters(model, {name: value})
                except UserError as error:
                    raise UserError(f"Cannot tune over tuning.space.{name}: {error}") from None

    def search(
        self,
        spec: RunSpec,
        table: Table,
        fold: Fold,
        cache: Cache,
        progress: ProgressCallback = ignore_progress,
    ) -> TuningResult:
        """Return the best hyperparameters for `spec.model` on the training rows of `fold`."""
        self.check(spec.model)
        if table.labels is None:
            raise UserError("tune=true needs labelled claims. Set dataset.target, or tune=false.")
        seed = derive_seed(spec.seed, fold.number, SeedKey.TUNING)

        def compute_result() -> TuningResult:
            folds = spec.split.make_inner_folds(table, fold.train, fold_count=self.folds, seed=seed)
            with TemporaryDirectory() as temporary_directory, threadpool_limits(1, "blas"):
                # Trials reuse each fold's resampling and selection, even under cache=false.
                stage_cache = cache if cache.directory else Cache(Path(temporary_directory))
                objective = _Objective(spec, table, FitContext(stage_cache, needs_background=False))
                return self._run_trials(objective, folds, seed, progress)

        return cache.get_or_compute(
            "tune",
            (self, spec.get_fit_key(), table.fingerprint, fold.train, seed),
            compute_result,
            save=_save_result,
            load=_load_result,
        )

    def _run_trials(
        self, objective: "_Objective", folds: Sequence[Fold], seed: int, progress: ProgressCallback
    ) -> TuningResult:
        """Run one trial at a time, so that Optuna's samples never depend on timing."""
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(
            direction="maximize",
            sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIAL_COUNT, seed=seed),
            pruner=optuna.pruners.MedianPruner(n_startup_trials=1),
        )
        space = parse_space(self.space)
        distributions = {name: dimension.distribution for name, dimension in space.items()}
        first_folds = folds[:_FOLDS_BEFORE_PRUNING]
        remaining_folds = folds[_FOLDS_BEFORE_PRUNING:]

        # The untuned model is no Optuna trial, since its values may lie outside the space.
        untuned_aurocs = objective.compute_aurocs({}, folds)
        untuned_auroc = float(np.mean(untuned_aurocs))
        untuned_partial_auroc = np.mean(untuned_aurocs[: len(first_folds)])
        best = TuningResult({}, untuned_auroc, untuned_auroc)
        for trial_index in range(self.trials):
            progress((trial_index + 1) / (self.trials + 1))
            trial = study.ask(distributions)
            values = {name: space[name].decode_sample(trial.params[name]) for name in space}
            aurocs = objective.compute_aurocs(values, first_folds)
            partial_auroc = float(np.mean(aurocs))
            trial.report(partial_auroc, step=0)
            if remaining_folds and (partial_auroc < untuned_partial_auroc or trial.should_prune()):
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                continue
            auroc = float(np.mean(aurocs + objective.compute_aurocs(values, remaining_folds)))
            study.tell(trial, auroc)
            if auroc > best.auroc:
                best = TuningResult(values, auroc, untuned_auroc)
        progress(1)
        return best


@dataclass(frozen=True)
class _Objective:
    spec: RunSpec
    table: Table
    context: FitContext

    def compute_aurocs(
        self, hyperparameters: Mapping[str, Any], folds: Sequence[Fold]
    ) -> list[float]:
        spec = replace(self.spec, model=replace_hyperparameters(self.spec.model, hyperparameters))

        def evaluate_fold(fold: Fold) -> float:
            scorer = fit_pipeline(spec, self.table, fold, self.context).scorer
            claims = scorer.preprocessor.transform(self.table, fold.test)
            auroc = compute_auroc(claims.known_labels, scorer.predict_claims(claims).score)
            assert auroc is not None, "every inner fold has both classes"
            return auroc

        if get_capabilities(spec.model).thread_safe:
            return map_in_threads(evaluate_fold, folds)
        return [evaluate_fold(fold) for fold in folds]


def serialize_tuning_result(result: TuningResult) -> dict[str, Any]:
    """Return the "tuned" entry of run.json."""
    return {
        "settings": dict(result.settings),
        "auroc": result.auroc,
        "untuned_auroc": result.untuned_auroc,
    }


def _save_result(result: TuningResult, directory: Path) -> None:
    write_json(directory / "tuned.json", serialize_tuning_result(result))


def _load_result(directory: Path) -> TuningResult:
    stored = read_json(directory / "tuned.json")
    return TuningResult(stored["settings"], stored["auroc"], stored["untuned_auroc"])
