"""The adapter that makes a model of any estimator with `fit` and `predict_proba`."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar, runtime_checkable

import numpy as np

from fraudlab.array_io import load_arrays, save_arrays
from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError, UserError
from fraudlab.models.contract import Training
from fraudlab.models.inputs import Inputs
from fraudlab.skops_io import load_object, save_object

EstimatorT = TypeVar("EstimatorT")


@runtime_checkable
class Classifier(Protocol):
    """The part of scikit-learn's classifier interface that `Estimator` uses."""

    def fit(self, inputs: np.ndarray, labels: np.ndarray, /) -> object: ...

    def predict_proba(self, inputs: np.ndarray, /) -> np.ndarray: ...


@runtime_checkable
class SupportsParams(Protocol):
    """scikit-learn's interface to hyperparameters."""

    def get_params(self) -> dict[str, Any]: ...

    def set_params(self, **params: Any) -> Self: ...


@dataclass(frozen=True, eq=False)
class EstimatorPredictor:
    """A fitted classifier, with one draw.

    Attributes:
        inputs: The encoding of claims that `estimator` was fitted on.
        estimator: Saved with all its fitted state. For nearest neighbors, kernel machines and
            Gaussian processes, that state includes encoded training rows.
    """

    inputs: Inputs
    estimator: Classifier

    def draws(self, claims: Claims) -> np.ndarray:
        probabilities = np.asarray(self.estimator.predict_proba(self.inputs(claims)), np.float32)
        return probabilities[None, :, 1]

    def save(self, directory: Path) -> None:
        save_arrays(directory / "inputs.npz", self.inputs.to_arrays())
        save_object(self.estimator, directory / "estimator.skops")

    @classmethod
    def load(cls, directory: Path, classes: Sequence[type] = ()) -> Self:
        inputs = Inputs.from_arrays(load_arrays(directory / "inputs.npz"))
        return cls(inputs, load_object(directory / "estimator.skops", classes))


@dataclass(frozen=True)
class Estimator:
    """A model that fits a copy of a scikit-learn classifier.

    Attributes:
        estimator: Receives the matrix of `Inputs`, which has no missing values, and 0/1 labels.
    """

    estimator: Classifier

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, Classifier):
            expected = "the _target_ of a classifier with fit and predict_proba"
            raise ParameterError("model.estimator", type(self.estimator).__name__, expected)

    def fit(self, training: Training) -> EstimatorPredictor:
        inputs = Inputs.learn(training.claims)
        estimator = copy_with_seed(self.estimator, training.seed)
        try:
            estimator.fit(inputs(training.claims), training.claims.known_labels)
        except ValueError as error:
            raise UserError(
                f"{type(estimator).__name__} could not be fitted; check model.estimator. {error}"
            ) from error
        training.progress(1)
        return EstimatorPredictor(inputs, estimator)


def copy_with_seed(estimator: EstimatorT, seed: int) -> EstimatorT:
    """Return a deep copy in which each `random_state` of None, nested ones too, is `seed`."""
    estimator = copy.deepcopy(estimator)
    nested = estimator.get_params().values() if isinstance(estimator, SupportsParams) else ()
    for component in (estimator, *nested):
        if getattr(component, "random_state", seed) is None:
            vars(component)["random_state"] = seed
    return estimator
