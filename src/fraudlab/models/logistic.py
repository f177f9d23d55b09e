"""Logistic regression, the baseline model."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from fraudlab.array_io import load_arrays, save_arrays
from fraudlab.data.claims import Claims
from fraudlab.models.contract import Training
from fraudlab.models.inputs import Inputs
from fraudlab.validation import check_number


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """One draw, whose log-odds are linear in the inputs.

    Attributes:
        inputs: The encoding of claims.
        weights: Log-odds per unit of each input, of shape (input_count,).
        intercept: The log-odds where every input is 0.
    """

    inputs: Inputs
    weights: np.ndarray
    intercept: float

    thread_safe = True

    def draws(self, claims: Claims) -> np.ndarray:
        # Unlike BLAS, einsum sums each row in the same order at any position in the matrix.
        log_odds = np.einsum("ci,i->c", self.inputs(claims), self.weights) + self.intercept
        return expit(log_odds).astype(np.float32)[None]

    def save(self, directory: Path) -> None:
        arrays = {"weights": self.weights, "intercept": np.array(self.intercept)}
        save_arrays(directory / "linear.npz", arrays | self.inputs.to_arrays())

    @classmethod
    def load(cls, directory: Path) -> Self:
        arrays = load_arrays(directory / "linear.npz")
        return cls(Inputs.from_arrays(arrays), arrays["weights"], float(arrays["intercept"]))


@dataclass(frozen=True)
class Logistic:
    """Logistic regression with a ridge penalty.

    Attributes:
        l2: The penalty on the squared weights, which is scikit-learn's 1 / C.
    """

    l2: float = 10.0

    def __post_init__(self) -> None:
        check_number("model.l2", self.l2, 0, np.inf, brackets="()")

    def fit(self, training: Training) -> LinearPredictor:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        inputs = Inputs.learn(training.claims)
        regression = LogisticRegression(C=1 / self.l2, max_iter=1000)
        # BLAS's order of summation, and so the weights, would depend on the thread count.
        with threadpool_limits(1), warnings.catch_warnings():
            # The line search fails at the precision of float32, after the weights have converged.
            warnings.simplefilter("ignore", ConvergenceWarning)
            regression.fit(inputs(training.claims), training.claims.known_labels)
        training.progress(1)
        weights = regression.coef_[0].astype(np.float64)
        return LinearPredictor(inputs, weights, float(regression.intercept_[0]))
