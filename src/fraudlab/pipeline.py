"""The one path from training rows to a scorer: features → resample ⇄ select → fit.

`spec.order` says whether resampling or selection comes first.
"""

from dataclasses import dataclass, replace

from fraudlab.cache import Cache
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.contract import (
    FitMetadata,
    ProgressCallback,
    get_fit_metadata,
    ignore_progress,
)
from fraudlab.pipeline_steps import (
    FoldData,
    build_training,
    fit_predictor,
    fit_preprocessor,
    sample_background,
    select_features,
    split_early_stopping,
)
from fraudlab.recipe import RunSpec


@dataclass(frozen=True)
class FitContext:
    """How a fit is executed. It never changes the predictions.

    Attributes:
        cache: Stores the results of resampling and selection.
        progress: Receives the completed fraction of the fit.
        needs_background: False for a scorer that is never saved or explained, as in tuning.
    """

    cache: Cache
    progress: ProgressCallback = ignore_progress
    needs_background: bool = True


@dataclass(frozen=True, eq=False)
class FitResult:
    """The result of `fit_pipeline`.

    Attributes:
        scorer: The fitted pipeline. Its `selection` is the selector's ranking.
        metadata: The preprocessor's and the predictor's notes, and the record of any search.
    """

    scorer: Scorer
    metadata: FitMetadata


def fit_pipeline(spec: RunSpec, table: Table, fold: Fold, context: FitContext) -> FitResult:
    """Fit every stage of `spec` on the training rows of `fold`."""
    preprocessor = fit_preprocessor(spec, table, fold.train)
    data = FoldData(spec, table, fold, preprocessor, context.cache)

    inner_split = split_early_stopping(data)
    selection = select_features(data, inner_split)
    training = build_training(data, inner_split, selection, context.progress)
    predictor = fit_predictor(spec, training)

    metadata = get_fit_metadata(predictor)
    features = metadata.required_features or training.claims.names
    background = sample_background(data, features, is_needed=context.needs_background)
    ranking = None if selection is None else selection.to_json()
    scorer = Scorer(preprocessor, background.names, predictor, background, ranking)
    return FitResult(scorer, replace(metadata, notes=preprocessor.notes + metadata.notes))
