"""The pipeline's feature selection stage, which applies any selector to `Claims`."""

import warnings
from typing import Any, Protocol, runtime_checkable

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.cache import Cache
from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError, UserError
from fraudlab.models.estimator import copy_with_seed
from fraudlab.selection.base import NoSelection, Selector
from fraudlab.selection.relief import impute_missing_values
from fraudlab.selection.result import Selection


@runtime_checkable
class SklearnSelector(Protocol):
    """scikit-learn's interface: the minimum that `selection._target_` must implement."""

    def fit(self, X: Any, y: Any) -> Any: ...

    def get_support(self) -> np.ndarray: ...


@runtime_checkable
class _HasScores(Protocol):
    """A fitted univariate selector, such as `SelectKBest`."""

    scores_: np.ndarray


@runtime_checkable
class _HasRanking(Protocol):
    """A fitted selector with ranks from 1 upwards, such as `RFE`."""

    ranking_: np.ndarray


@runtime_checkable
class _HasEstimator(Protocol):
    """A fitted meta-estimator, such as `SelectFromModel`."""

    estimator_: object


@runtime_checkable
class _HasImportances(Protocol):
    """A fitted estimator with feature importances, such as a tree ensemble."""

    feature_importances_: np.ndarray


def is_selector_active(selector: object) -> bool:
    """Return whether `selector` can drop columns, and therefore needs a validation set."""
    return not isinstance(selector, NoSelection)


def apply_selector(
    selector: object, claims: Claims, validation_set: Claims, *, seed: int, cache: Cache
) -> Selection:
    """Select columns of `claims` with a `Selector` or any other `SklearnSelector`.

    `claims` may be resampled. Subsets are scored on `validation_set` only, which must not be.
    """
    if not is_selector_active(selector):
        return Selection(claims.names, tuple((name, None) for name in claims.names))
    name = type(selector).__name__
    if not isinstance(selector, SklearnSelector):
        raise ParameterError("selection._target_", name, "a class with fit and get_support")
    if len(np.unique(claims.known_labels)) < 2:
        raise UserError(f"{name} needs both classes among the training claims. Use selection=none.")

    def compute_arrays() -> dict[str, np.ndarray]:
        # `map_in_threads` occupies every core, so BLAS threads would oversubscribe them.
        with threadpool_limits(1, "blas"):
            if isinstance(selector, Selector):
                scores, support = selector.select_columns(claims, validation_set, seed)
            else:
                scores, support = _apply_external_selector(selector, claims, seed)
        if not support.any():
            raise UserError(
                f"{name} selected 0 columns. Change its parameters, or use selection=none."
            )
        return {"scores": scores, "support": support}

    key = (selector, claims, validation_set, seed)
    arrays = cache.get_or_compute_arrays("select", key, compute_arrays)
    return Selection.from_scores(claims.names, arrays["scores"], arrays["support"])


def _apply_external_selector(
    selector: SklearnSelector, claims: Claims, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    selector = copy_with_seed(selector, seed)
    try:
        with warnings.catch_warnings(action="ignore"):
            selector.fit(impute_missing_values(claims).astype(float), claims.known_labels.copy())
            support = np.asarray(selector.get_support(), bool)
    except ValueError as error:
        # scikit-learn raises ValueError for invalid parameters or data.
        raise UserError(
            f"{type(selector).__name__} cannot be fitted on the training claims: {error} "
            "Change its parameters, or choose another selection option."
        ) from error
    return np.asarray(_get_column_scores(selector, support), float), support


def _get_column_scores(selector: object, support: np.ndarray) -> np.ndarray:
    """Return the scores of a fitted selector, or `support` if it has none."""
    if isinstance(selector, _HasScores):
        return selector.scores_
    if isinstance(selector, _HasRanking):
        return -np.asarray(selector.ranking_)
    estimator = selector.estimator_ if isinstance(selector, _HasEstimator) else selector
    return estimator.feature_importances_ if isinstance(estimator, _HasImportances) else support
