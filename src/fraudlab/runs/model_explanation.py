"""Saving the explanation of a run's tested model in its sweep directory."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fraudlab.atomic_io import read_json, write_json
from fraudlab.cache import Cache
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.explain.records import ModelRecord, explain_model
from fraudlab.fitted_pipeline import Scorer
from fraudlab.persistence.model_format import load_scorer
from fraudlab.pipeline import FitContext, fit_pipeline
from fraudlab.recipe import RunSpec
from fraudlab.runs.fold_cache import fit_fold
from fraudlab.runs.loader import EXPLANATION_FILE_NAME, StoredRun
from fraudlab.search.space import replace_hyperparameters


def save_model_explanation(
    run: StoredRun, spec: RunSpec, table: Table, first_fold: Fold, cache: Cache
) -> None:
    """Explain the model of `first_fold` on that fold's test rows."""

    def compute_record() -> ModelRecord:
        scorer = _load_tested_scorer(run, spec, table, first_fold, cache)
        return explain_model(scorer, scorer.preprocessor.transform(table, first_fold.test))

    record = cache.get_or_compute(
        "explanation",
        (spec.get_fit_key(), table.fingerprint, first_fold),
        compute_record,
        save=lambda record, directory: write_json(directory / EXPLANATION_FILE_NAME, record),
        load=lambda directory: read_json(directory / EXPLANATION_FILE_NAME),
    )
    example_indices = first_fold.test[[record["example_row"]]]
    if table.id_column:
        example_name = f"claim {table.get_texts(table.id_column, example_indices)[0]}"
    else:
        example_name = f"row {table.source_indices[example_indices[0]]}"
    stored = {
        **dict.fromkeys(run.result.caveats, True),
        "run": run.result.name,
        "example": example_name,
        "model": record,
    }
    write_json(run.directory.parent / EXPLANATION_FILE_NAME, stored)


def _load_tested_scorer(
    run: StoredRun, spec: RunSpec, table: Table, first_fold: Fold, cache: Cache
) -> Scorer:
    """Load the model of `first_fold` from the run or the cache, or else fit it again."""
    trusted_classes = spec.get_trusted_classes()
    fold_records = run.record["folds"]
    try:
        if len(fold_records) == 1 and not run.has_final_fit:
            return load_scorer(run.directory / "model", trusted_classes)
        # The saved model is the last fold's or a final fit, so it was trained on these test rows.
        fold_fit = fit_fold(spec, table, first_fold, cache)
        with TemporaryDirectory() as temporary_directory:
            model_directory = Path(temporary_directory) / "model"
            fold_fit.save_scorer(model_directory)
            return load_scorer(model_directory, trusted_classes)
    except UserError:  # the predictor does not support saving
        if tuning_record := fold_records[0].get("tuned"):
            tuned_model = replace_hyperparameters(spec.model, tuning_record["settings"])
            spec = replace(spec, model=tuned_model)
        return fit_pipeline(spec, table, first_fold, FitContext(cache)).scorer
