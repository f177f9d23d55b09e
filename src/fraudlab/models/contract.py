"""The interfaces of models, predictors and uncertainty methods.

A model needs only `fit`, and its predictor only `draws`. One class can be both: `fit` is called on
a copy, and may return `self`. Everything else is optional: the `Supports...` protocols here, the
attributes of `FitMetadata`, and the flags of `fraudlab.capabilities.Capabilities`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from fraudlab.data.claims import Claims

# Receives the completed fraction of a task, in [0, 1].
ProgressCallback = Callable[[float], None]


def ignore_progress(fraction: float) -> None:
    pass


@dataclass(frozen=True)
class InnerCrossValidation:
    """Cross-validation within the training rows, of the same kind as the run's split.

    Attributes:
        make_folds: Maps a fold count and a repeat count to pairs of training and validation claims.
        is_temporal: Whether each fold's validation claims are later than its training claims.
        seed: A seed for the search, independent of `Training.seed`.
    """

    make_folds: Callable[[int, int], Iterator[tuple[Claims, Claims]]]
    is_temporal: bool
    seed: int


@dataclass(frozen=True)
class Training:
    """The input of a fit.

    Attributes:
        claims: The training claims, after resampling and feature selection.
        seed: The seed of every random choice in the fit.
        early_stopping_set: Claims held out before resampling, if the model has `stops_early`.
        device: "auto", "cpu" or "cuda".
        progress: Receives the completed fraction of the fit.
        inner_cv: The source of `make_inner_folds`. The pipeline always sets it.
    """

    claims: Claims
    seed: int
    early_stopping_set: Claims | None = None
    device: str = "cpu"
    progress: ProgressCallback = ignore_progress
    inner_cv: InnerCrossValidation | None = None

    def get_inner_cv(self) -> InnerCrossValidation:
        if self.inner_cv is None:
            raise ValueError("This model searches on inner folds, but Training.inner_cv is None.")
        return self.inner_cv

    def make_inner_folds(
        self, fold_count: int, repeat_count: int = 1
    ) -> Iterator[tuple[Claims, Claims]]:
        """Yield pairs of training and validation claims, with the columns of `claims`.

        Each training part is resampled after the split, so no copy of a row is validated on.
        A temporal split ignores `repeat_count`.

        Raises:
            UserError: A fold lacks one of the classes.
        """
        return self.get_inner_cv().make_folds(fold_count, repeat_count)


@runtime_checkable
class Predictor(Protocol):
    """A fitted model."""

    def draws(self, claims: Claims) -> np.ndarray:
        """Return fraud scores in [0, 1], of shape (draw_count, row_count).

        Callers pass claims in chunks, so a claim's draws must not depend on the other claims.
        """
        ...


class Model(Protocol):
    """The hyperparameters of a model."""

    def fit(self, training: Training) -> Predictor: ...


class UncertaintyMethod(Protocol):
    """A method that obtains several draws from a model."""

    def fit(self, model: Model, training: Training) -> Predictor: ...


@runtime_checkable
class SupportsEnsemble(Protocol):
    """A model that fits its own ensemble under `uq=ensemble`. Any other model is bagged."""

    def fit_ensemble(self, training: Training, *, member_count: int) -> Predictor:
        """Return a predictor with `member_count` draws."""
        ...


@runtime_checkable
class SupportsDropout(Protocol):
    """A model that can be used under `uq=mcd` and `uq=emcd`."""

    def fit_with_dropout(
        self, training: Training, *, member_count: int | None, pass_count: int
    ) -> Predictor:
        """Return a predictor with `pass_count` draws per member; None means a single network."""
        ...


@runtime_checkable
class SupportsDrawCounts(Protocol):
    """A model whose limits and hyperparameters depend on `uq.members` and `uq.passes`.

    A count is None if the uncertainty method does not use it.
    """

    def check_draw_counts(self, *, member_count: int | None, pass_count: int | None) -> None:
        """Raise `UserError` if the model cannot be fitted with these counts."""
        ...

    def find_unused_keys(
        self, *, member_count: int | None, pass_count: int | None
    ) -> tuple[str, ...]:
        """Return the config keys, such as "model.hidden", that then have no effect."""
        ...


@runtime_checkable
class SupportsCheck(Protocol):
    """An uncertainty method that can reject a model before any fit."""

    def check(self, model: Model) -> None:
        """Raise `UserError` if `model` is unsupported."""
        ...


@runtime_checkable
class SupportsIgnores(Protocol):
    """An uncertainty method that leaves some config keys unused."""

    def ignores(self, model: Model) -> Sequence[str]:
        """Return the unused keys, such as "uq.passes"."""
        ...


@runtime_checkable
class SupportsDiagnostics(Protocol):
    """A predictor with metrics of its own."""

    def diagnose(self, claims: Claims) -> Mapping[str, float]:
        """Return metrics on the test `claims`, which are added to metrics.json."""
        ...


@runtime_checkable
class SupportsOutputColumns(Protocol):
    """A predictor that adds columns to the output of `fraudlab score`."""

    def own_columns(self, claims: Claims) -> Mapping[str, np.ndarray]:
        """Return arrays of shape (row_count,), by column name."""
        ...


@runtime_checkable
class SupportsImportance(Protocol):
    """A predictor with a feature importance of its own."""

    def importance(self) -> np.ndarray:
        """Return an array of shape (feature_count,)."""
        ...


@runtime_checkable
class SupportsSaving(Protocol):
    """A predictor that is saved with its run."""

    def save(self, directory: Path, /) -> None:
        """Write files into `directory`, which exists."""
        ...

    @classmethod
    def load(cls, directory: Path, /) -> Self: ...


@runtime_checkable
class EstimatorWrapper(Protocol):
    """A model that wraps an estimator. Its run trusts the classes of that estimator's module."""

    @property
    def estimator(self) -> object: ...


@runtime_checkable
class CompositePredictor(Protocol):
    """A predictor that is saved as its `parts`, and rebuilt by calling its class on their tuple."""

    @property
    def parts(self) -> Sequence[Predictor]: ...


@dataclass(frozen=True)
class FitMetadata:
    """What a predictor reports about its fit, as optional attributes of the same names.

    Attributes:
        notes: Sentences for the user.
        search: The JSON record of a search within the training rows, for run.json.
        required_features: The features that the predictor reads, if not all that it was fitted on.
    """

    notes: tuple[str, ...] = ()
    search: Mapping[str, Any] | None = None
    required_features: tuple[str, ...] | None = None


def get_fit_metadata(predictor: Predictor) -> FitMetadata:
    return FitMetadata(
        notes=tuple(getattr(predictor, "notes", ())),
        search=getattr(predictor, "search", None),
        required_features=getattr(predictor, "required_features", None),
    )
