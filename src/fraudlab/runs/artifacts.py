"""Saving the report's inputs that need the data or a model, so that rendering needs neither."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fraudlab.array_io import save_arrays
from fraudlab.atomic_io import create_file_atomically
from fraudlab.cache import Cache
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.contract import Predictor
from fraudlab.models.som.predictor import SOMPredictor
from fraudlab.persistence.model_format import load_scorer
from fraudlab.recipe import RunSpec
from fraudlab.runs.comparison import (
    build_comparison_groups,
    get_baseline_path,
    get_groups_path,
    get_primary_configuration,
)
from fraudlab.runs.fold_cache import fit_fold
from fraudlab.runs.loader import StoredRun, SweepResults
from fraudlab.runs.model_explanation import save_model_explanation
from fraudlab.runs.som_artifacts import save_som_artifacts
from fraudlab.runs.sweep import Sweep


def save_report_artifacts(sweep: Sweep, results: SweepResults) -> None:
    """Save the group codes, the logistic baseline's predictions and the winner's explanation."""
    groups = build_comparison_groups(results)
    for group in groups:
        _save_group_codes(sweep, group.winner.first_run)
        if group.logistic_baseline is None:
            _save_baseline_predictions(sweep, group.winner.runs)

    configuration = get_primary_configuration(results, groups)
    if configuration is None:
        return
    runs_by_name = {run.result.name: run for run in configuration.runs}
    run = runs_by_name.get(results.read_study().get("winner", ""), configuration.first_run)
    planned_run = sweep.planned_runs[run.result.name]
    save_winner_artifacts(run, planned_run.spec, sweep.load_table(planned_run), sweep.cache)


def save_winner_artifacts(run: StoredRun, spec: RunSpec, table: Table, cache: Cache) -> None:
    """Save the explanation of `run`, and whatever is registered for its type of predictor."""
    first_fold = spec.split.make_folds(table, spec.seed)[0]
    save_model_explanation(run, spec, table, first_fold, cache)
    try:
        scorer = load_scorer(run.directory / "model", spec.get_trusted_classes())
    except UserError:
        return  # the predictor does not support saving
    save_predictor_artifacts(scorer.predictor, scorer, table, first_fold, run.directory.parent)


@singledispatch
def save_predictor_artifacts(
    predictor: Predictor, scorer: Scorer, table: Table, fold: Fold, sweep_directory: Path
) -> None:
    """Save the inputs of a model-specific report section. Most predictors have none."""


save_predictor_artifacts.register(SOMPredictor, save_som_artifacts)


def _save_group_codes(sweep: Sweep, run: StoredRun) -> None:
    table = sweep.load_table(sweep.planned_runs[run.result.name])
    if table.groups is not None:
        path = get_groups_path(run)
        path.parent.mkdir(exist_ok=True)
        save_arrays(path, {"rows": table.source_indices, "groups": table.groups})


def _save_baseline_predictions(sweep: Sweep, runs: Sequence[StoredRun]) -> None:
    """Fit `model=logistic` with its default settings on the folds of each run."""
    (baseline_run,) = plan_sweep(["model=logistic"])
    for run in runs:
        planned_run = sweep.planned_runs[run.result.name]
        table = sweep.load_table(planned_run)
        spec = replace(baseline_run.spec, split=planned_run.spec.split, seed=run.random_seed)
        predictions = [
            _predict_test_rows(spec, table, fold, sweep.cache)
            for fold in spec.split.make_folds(table, spec.seed)
        ]
        path = get_baseline_path(run)
        path.parent.mkdir(exist_ok=True)
        with create_file_atomically(path) as temporary_path:
            pq.write_table(pa.concat_tables(predictions), temporary_path)


def _predict_test_rows(spec: RunSpec, table: Table, fold: Fold, cache: Cache) -> pa.Table:
    """Return the columns of predictions.parquet that a comparison reads."""
    assert table.labels is not None
    fold_fit = fit_fold(spec, table, fold, cache)
    return pa.table(
        {
            "row": table.source_indices[fold.test],
            "fold": np.full(len(fold.test), fold.number),
            "part": np.full(len(fold.test), "test"),
            "label": table.labels[fold.test],
            "score": fold_fit.get_summary("test").score,
        }
    )
