"""The resampler interfaces and base classes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError, UserError
from fraudlab.models.inputs import Inputs
from fraudlab.models.sklearn_params import SklearnParamsMixin
from fraudlab.validation import check_integer, check_number

MAX_NEIGHBOR_COUNT = 1_000


@runtime_checkable
class Sampler(Protocol):
    """imbalanced-learn's interface: the minimum that `sampling._target_` must implement."""

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]: ...


@dataclass(frozen=True)
class NoSampling(SklearnParamsMixin):
    """Return the claims unchanged."""

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        return X, y


@dataclass(frozen=True, kw_only=True)
class Resampler(SklearnParamsMixin, ABC):
    """The base class of samplers that use the column roles. Subclasses implement `balance`."""

    @abstractmethod
    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        """Return the resampled claims, with the same columns.

        Args:
            claims: Labelled training claims with both classes. Label 1 is always the minority
                class: if frauds are the majority, the labels are swapped around this call.
                Categories are codes, and missing values are NaN. Do not modify the arrays.
            rng: The generator for all random choices, seeded by the run.
        """

    def resample_claims(self, claims: Claims, seed: int) -> Claims:
        """Call `balance` with the minority class as label 1."""
        rng = np.random.default_rng(seed)
        legitimate_count, fraud_count = count_classes(claims)
        if fraud_count <= legitimate_count:
            return self._call_balance(claims, rng)
        return _swap_classes(self._call_balance(_swap_classes(claims), rng))

    def _call_balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        resampled = self.balance(claims, rng)
        if not isinstance(resampled, Claims):
            raise UserError(
                f"{type(self).__name__}.balance must return Claims, not {type(resampled).__name__}."
            )
        return resampled

    def fit_resample(self, X: Any, y: Any, *, random_state: int = 0) -> tuple[Any, Any]:
        """Resample an array or a DataFrame, as an imbalanced-learn sampler does.

        Args:
            X: The features, of shape (row_count, column_count). Missing values are allowed, and
                a DataFrame may have string and categorical columns.
            y: A target with two classes, of shape (row_count,).
            random_state: The seed.

        Returns:
            The resampled `X` and `y`, with their types and dtypes.
        """
        from fraudlab.data.sklearn_input import SklearnInput

        encoded = SklearnInput.from_arrays(X, y)
        return encoded.decode_claims(self.resample_claims(encoded.claims, random_state))


@dataclass(frozen=True, kw_only=True)
class DistanceResampler(Resampler):
    """The base class of resamplers that compute pairwise distances, in quadratic time.

    Attributes:
        max_rows: The maximum number of claims to compare pairwise.
    """

    max_rows: int = 200_000

    def __post_init__(self) -> None:
        check_integer("sampling.max_rows", self.max_rows)

    def check_row_count(self, row_count: int) -> None:
        if row_count > self.max_rows:
            expected = (
                f"at least {row_count:,}, the number of claims that {type(self).__name__} compares "
                "pairwise (sampling=ros and sampling=rus have no limit)"
            )
            raise ParameterError("sampling.max_rows", self.max_rows, expected)

    def embed_claims(self, claims: Claims, *, reference: Claims | None = None) -> np.ndarray:
        """Return z-scores and one-hot categories: float32, of shape (row_count, input_count).

        Two levels are √2 apart, which is also the RMS distance of two claims on a z-scored column.
        The means and scales are those of `reference`, or by default of `claims`.
        """
        self.check_row_count(len(claims))
        inputs = Inputs.learn(claims if reference is None else reference)
        return inputs(claims).astype(np.float32, copy=False)


def count_classes(claims: Claims) -> tuple[int, int]:
    """Return the number of legitimate claims and the number of frauds."""
    fraud_count = int(np.count_nonzero(claims.known_labels))
    return len(claims) - fraud_count, fraud_count


def check_ratio(ratio: object) -> None:
    check_number("sampling.ratio", ratio, 0, 1, brackets="(]")


def count_required_samples(claims: Claims, ratio: float) -> int:
    """Return the number of frauds to add to reach `ratio` frauds per legitimate claim."""
    legitimate_count, fraud_count = count_classes(claims)
    required_count = round(ratio * legitimate_count) - fraud_count
    if required_count < 0:
        current_ratio = fraud_count / legitimate_count
        expected = f"at least {current_ratio:.3g}, the class ratio before resampling"
        raise ParameterError("sampling.ratio", ratio, expected)
    return required_count


def _swap_classes(claims: Claims) -> Claims:
    return replace(claims, labels=1 - claims.known_labels)
