"""The steps of `fraudlab.pipeline.fit_pipeline`, in the order in which it calls them."""

from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fraudlab.cache import Cache
from fraudlab.capabilities import get_capabilities
from fraudlab.data.claims import Claims, concatenate_claims
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.models.background import synthesize_background
from fraudlab.models.contract import InnerCrossValidation, Predictor, ProgressCallback, Training
from fraudlab.recipe import RunSpec
from fraudlab.sampling import apply_sampler
from fraudlab.seeding import SeedKey, derive_seed
from fraudlab.selection import Selection, apply_selector, is_selector_active


@dataclass(frozen=True, eq=False)
class FoldData:
    """One fold of a table, with what the steps need to turn its rows into claims.

    Attributes:
        spec: The run.
        table: All rows of the data set.
        fold: The row indices of this fit.
        preprocessor: Fitted on `fold.train`.
        cache: Stores the results of resampling and selection.
    """

    spec: RunSpec
    table: Table
    fold: Fold
    preprocessor: Preprocessor
    cache: Cache

    def get_seed(self, key: SeedKey) -> int:
        return derive_seed(self.spec.seed, self.fold.number, key)

    def transform_rows(self, row_indices: np.ndarray) -> Claims:
        return self.preprocessor.transform(self.table, row_indices)

    def resample_claims(self, claims: Claims) -> Claims:
        seed = self.get_seed(SeedKey.RESAMPLING)
        return apply_sampler(self.spec.sampling, claims, seed=seed, cache=self.cache)


@dataclass(frozen=True, eq=False)
class InnerSplit:
    """A split that is made before any resampling.

    Attributes:
        train_indices: The rows that a selector, or a model that stops early, is fitted on.
        early_stopping_set: The claims that score feature subsets and decide when to stop.
    """

    train_indices: np.ndarray
    early_stopping_set: Claims


def fit_preprocessor(spec: RunSpec, table: Table, train_indices: np.ndarray) -> Preprocessor:
    preprocessor = Preprocessor.fit(
        table,
        train_indices,
        coding=spec.protocol.coding,
        include_time_features=get_capabilities(spec.model).uses_time_features,
    )
    features = tuple(
        feature
        for feature in preprocessor.features
        if feature.column.name not in spec.excluded_features
    )
    return replace(preprocessor, features=features)


def split_early_stopping(data: FoldData) -> InnerSplit | None:
    """Hold out an early stopping set, if the selector or the model needs one."""
    spec, fold = data.spec, data.fold
    if not (is_selector_active(spec.selection) or get_capabilities(spec.model).stops_early):
        return None
    if spec.protocol.stop_on == "validation" and len(fold.validation):
        return InnerSplit(fold.train, data.transform_rows(fold.validation))
    seed = data.get_seed(SeedKey.EARLY_STOPPING_SPLIT)
    train_indices, held_out_indices = spec.split.split_early_stopping(data.table, fold.train, seed)
    return InnerSplit(train_indices, data.transform_rows(held_out_indices))


def select_features(data: FoldData, inner_split: InnerSplit | None) -> Selection | None:
    """Run the selector, if there is one; under `order=sample_first`, on resampled claims."""
    spec = data.spec
    if inner_split is None or not is_selector_active(spec.selection):
        return None
    claims = data.transform_rows(inner_split.train_indices)
    if spec.order == "sample_first":
        claims = data.resample_claims(claims)
    if spec.protocol.select_on == "all":
        claims = concatenate_claims([claims, data.transform_rows(data.fold.test)])
    seed = data.get_seed(SeedKey.SELECTION)
    return apply_selector(
        spec.selection, claims, inner_split.early_stopping_set, seed=seed, cache=data.cache
    )


def build_training(
    data: FoldData,
    inner_split: InnerSplit | None,
    selection: Selection | None,
    progress: ProgressCallback,
) -> Training:
    """Resample and select the model's training claims, in the order of `spec.order`."""
    spec = data.spec
    if selection is None:
        features = tuple(column.name for column in data.preprocessor.columns)
    else:
        features = selection.selected_features

    if inner_split is not None and get_capabilities(spec.model).stops_early:
        train_indices = inner_split.train_indices
        early_stopping_set = inner_split.early_stopping_set.select_columns(features)
    else:
        train_indices = data.fold.train
        early_stopping_set = None

    return Training(
        claims=_resample_and_select(data, train_indices, features),
        seed=data.get_seed(SeedKey.FIT),
        early_stopping_set=early_stopping_set,
        device=spec.device,
        progress=progress,
        inner_cv=InnerCrossValidation(
            make_folds=partial(_make_inner_folds, data, features),
            is_temporal=spec.split.is_temporal,
            seed=data.get_seed(SeedKey.SEARCH),
        ),
    )


def fit_predictor(spec: RunSpec, training: Training) -> Predictor:
    """Let the uncertainty method fit the model, since it decides on members and dropout.

    Both are copied, because `fit` may set attributes and return `self`, as in scikit-learn.
    """
    predictor = deepcopy(spec.uq).fit(deepcopy(spec.model), training)
    if not isinstance(predictor, Predictor):
        raise UserError(
            f"Fitting {type(spec.model).__name__} under {type(spec.uq).__name__} returned "
            f"{type(predictor).__name__}. `fit` must return an object with a `draws` method."
        )
    return predictor


def sample_background(data: FoldData, features: Collection[str], *, is_needed: bool) -> Claims:
    """Return synthetic rows as the baseline of explanations, or no rows unless `is_needed`."""
    if not is_needed:
        return data.transform_rows(data.fold.train[:0]).select_columns(features)
    claims = data.transform_rows(data.fold.train).select_columns(features)
    return synthesize_background(claims, seed=data.get_seed(SeedKey.BACKGROUND))


def _resample_and_select(
    data: FoldData, row_indices: np.ndarray, features: Collection[str]
) -> Claims:
    claims = data.transform_rows(row_indices)
    if data.spec.order == "sample_first":
        return data.resample_claims(claims).select_columns(features)
    return data.resample_claims(claims.select_columns(features))


def _make_inner_folds(
    data: FoldData, features: Collection[str], fold_count: int, repeat_count: int
) -> Iterator[tuple[Claims, Claims]]:
    inner_folds = data.spec.split.make_search_folds(
        data.table,
        data.fold.train,
        fold_count=fold_count,
        repeat_count=repeat_count,
        seed=data.get_seed(SeedKey.SEARCH_FOLDS),
    )
    for inner_fold in inner_folds:
        train_claims = _resample_and_select(data, inner_fold.train, features)
        yield train_claims, data.transform_rows(inner_fold.test).select_columns(features)
