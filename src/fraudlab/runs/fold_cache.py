"""The fit and predictions of one fold, cached so that a new threshold rule retrains nothing."""

import logging
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fraudlab.array_io import load_arrays, save_arrays
from fraudlab.atomic_io import read_json, write_json
from fraudlab.cache import Cache
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.evaluation.uncertainty import PredictiveSummary
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.contract import ProgressCallback, SupportsDiagnostics, ignore_progress
from fraudlab.models.round_trip import check_round_trip
from fraudlab.monitoring.profile import Profile
from fraudlab.monitoring.provenance import Provenance
from fraudlab.persistence.model_format import save_training_state
from fraudlab.pipeline import FitContext, fit_pipeline
from fraudlab.recipe import RunSpec
from fraudlab.search.space import replace_hyperparameters
from fraudlab.search.tuning import serialize_tuning_result

_ROUND_TRIP_ROW_COUNT = 16

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class FoldFit:
    """A pipeline fitted on a fold's training rows, with its predictions for the other rows.

    Attributes:
        fold: The row indices of the fold.
        summary: The predictions for the validation rows, followed by those for the test rows.
        is_outlier: Whether each row of `summary` is unlike the training rows.
        save_scorer: Writes the fitted pipeline to a new directory. A cached pipeline is copied,
            which needs neither its libraries nor its classes.
        metadata: The fold's entries in run.json: `notes` and, where they apply, `tuned`,
            `selection`, `search` and `diagnostics`.
        feature_names: The features that the predictor uses.
        fit_seconds: The wall time of tuning and fitting.
        predict_seconds: The wall time of predicting `summary`.
    """

    fold: Fold
    summary: PredictiveSummary
    is_outlier: np.ndarray
    save_scorer: Callable[[Path], object]
    metadata: Mapping[str, Any]
    feature_names: list[str]
    fit_seconds: float
    predict_seconds: float

    def get_part_slice(self, part: str) -> slice:
        """Return the rows of `summary` that belong to `part`, "validation" or "test"."""
        validation_count = len(self.fold.validation)
        return slice(validation_count, None) if part == "test" else slice(validation_count)

    def get_summary(self, part: str) -> PredictiveSummary:
        return self.summary.take(self.get_part_slice(part))


def fit_fold(
    spec: RunSpec,
    table: Table,
    fold: Fold,
    cache: Cache,
    progress: ProgressCallback = ignore_progress,
) -> FoldFit:
    """Load the fit of `fold` from `cache`, or compute and store it."""
    return cache.get_or_compute(
        "fit",
        (spec.get_fit_key(), table.fingerprint, fold),
        partial(_fit_and_predict, spec, table, fold, FitContext(cache, progress)),
        save=_save_fit,
        load=partial(_load_fit, fold),
    )


def _fit_and_predict(spec: RunSpec, table: Table, fold: Fold, context: FitContext) -> FoldFit:
    start_time = time.perf_counter()
    scorer, metadata = _tune_and_fit(spec, table, fold, context)
    fit_seconds = time.perf_counter() - start_time

    start_time = time.perf_counter()
    row_indices = np.concatenate([fold.validation, fold.test])
    preprocessor = scorer.preprocessor.select_features(scorer.selected_features)
    claims = preprocessor.transform(table, row_indices)
    summary = scorer.predict_claims(claims)
    predict_seconds = time.perf_counter() - start_time
    logger.info("Fold %d: fit %.2f s, prediction %.2f s", fold.number, fit_seconds, predict_seconds)

    profile = Profile.from_table(preprocessor, table, fold.train)
    has_invalid_value = profile.find_invalid_rows(preprocessor, table)[row_indices]
    provenance = Provenance.from_table(preprocessor, table, fold.train)
    return FoldFit(
        fold=fold,
        summary=summary,
        is_outlier=profile.flag_outliers(claims.values, has_invalid_value).is_outlier,
        save_scorer=lambda directory: save_training_state(directory, scorer, profile, provenance),
        metadata=metadata,
        feature_names=list(scorer.selected_features),
        fit_seconds=fit_seconds,
        predict_seconds=predict_seconds,
    )


def _tune_and_fit(
    spec: RunSpec, table: Table, fold: Fold, context: FitContext
) -> tuple[Scorer, dict[str, Any]]:
    """Return the fitted pipeline and `FoldFit.metadata`."""
    metadata: dict[str, Any] = {}
    if spec.tuning is not None:
        tuning_result = spec.tuning.search(spec, table, fold, context.cache, context.progress)
        metadata["tuned"] = serialize_tuning_result(tuning_result)
        spec = replace(spec, model=replace_hyperparameters(spec.model, tuning_result.settings))
        # The search has reported all of the progress; the last fit is short in comparison.
        context = FitContext(context.cache)

    result = fit_pipeline(spec, table, fold, context)
    scorer = result.scorer
    if scorer.selection is not None:
        metadata["selection"] = scorer.selection
    if result.metadata.search:
        metadata["search"] = result.metadata.search
    sample_claims = scorer.background.take(slice(_ROUND_TRIP_ROW_COUNT))
    metadata["notes"] = [*result.metadata.notes, *check_round_trip(scorer.predictor, sample_claims)]
    if isinstance(scorer.predictor, SupportsDiagnostics) and len(fold.test):
        test_claims = scorer.preprocessor.transform(table, fold.test)
        metadata["diagnostics"] = scorer.predictor.diagnose(
            test_claims.select_columns(scorer.selected_features)
        )
    return scorer, metadata


def _save_fit(fit: FoldFit, directory: Path) -> None:
    # The cache key includes the source hash, so these files are read only by the same code.
    fit.save_scorer(directory / "model")
    save_arrays(directory / "scores.npz", vars(fit.summary) | {"is_outlier": fit.is_outlier})
    stored = {
        "metadata": fit.metadata,
        "feature_names": fit.feature_names,
        "fit_seconds": fit.fit_seconds,
        "predict_seconds": fit.predict_seconds,
    }
    write_json(directory / "fit.json", stored)


def _load_fit(fold: Fold, directory: Path) -> FoldFit:
    arrays = load_arrays(directory / "scores.npz")
    is_outlier = arrays.pop("is_outlier")
    return FoldFit(
        fold=fold,
        summary=PredictiveSummary(**arrays),
        is_outlier=is_outlier,
        save_scorer=partial(shutil.copytree, directory / "model"),
        **read_json(directory / "fit.json"),
    )
