"""The pipeline's resampling stage, which applies any sampler to `Claims`."""

import warnings
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.cache import Cache
from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError, UserError
from fraudlab.models.estimator import copy_with_seed
from fraudlab.models.inputs import Inputs
from fraudlab.sampling.base import NoSampling, Resampler, Sampler, count_classes
from fraudlab.sampling.smote import round_to_observed


@runtime_checkable
class _SupportsCategories(Protocol):
    """A sampler such as `SMOTENC`, which takes category codes instead of one-hot inputs."""

    categorical_features: Any


def apply_sampler(sampler: object, claims: Claims, *, seed: int, cache: Cache) -> Claims:
    """Resample the training `claims` with a `Resampler` or any other `Sampler`."""
    if isinstance(sampler, NoSampling):
        return claims
    name = type(sampler).__name__
    if not isinstance(sampler, Sampler):
        raise ParameterError("sampling._target_", name, "a class with fit_resample(X, y)")
    if 0 in count_classes(claims):
        raise UserError(f"{name} needs both classes among the training claims. Use sampling=none.")

    def compute_arrays() -> dict[str, np.ndarray]:
        # `map_in_threads` occupies every core, so BLAS threads would oversubscribe them.
        with threadpool_limits(1, "blas"):
            if isinstance(sampler, Resampler):
                resampled = sampler.resample_claims(claims, seed)
            else:
                resampled = _apply_external_sampler(sampler, claims, seed)
        legitimate_count, fraud_count = count_classes(resampled)
        if not legitimate_count or not fraud_count:
            raise UserError(
                f"{name} left {legitimate_count:,} legitimate claims and {fraud_count:,} frauds, "
                "but a model needs both classes. They overlap too much for this method: choose "
                "another sampling option."
            )
        return {"values": resampled.values, "labels": resampled.known_labels}

    arrays = cache.get_or_compute_arrays("resample", (sampler, claims, seed), compute_arrays)
    return Claims(arrays["values"], claims.columns, arrays["labels"])


def _apply_external_sampler(sampler: Sampler, claims: Claims, seed: int) -> Claims:
    """Call `fit_resample` on scaled, imputed points, and decode its result to claims."""
    sampler = copy_with_seed(sampler, seed)
    if isinstance(sampler, _SupportsCategories):
        inputs = _fit_ordinal_inputs(claims)
        if isinstance(sampler.categorical_features, str):
            is_category = [column.role == "category" for column in claims.columns]
            # Plain assignment would fail on a frozen dataclass.
            object.__setattr__(sampler, "categorical_features", is_category)
    else:
        inputs = Inputs.learn(claims)
    points = inputs(claims)
    try:
        with warnings.catch_warnings(action="ignore"):
            new_points, labels = sampler.fit_resample(points.copy(), claims.known_labels.copy())
    except (ValueError, RuntimeError) as error:
        # imbalanced-learn raises these two for invalid parameters or data.
        raise UserError(
            f"{type(sampler).__name__} cannot resample the training claims: {error} "
            "Change its parameters, or choose another sampling option."
        ) from error
    new_points = np.asarray(new_points, np.float32)
    values = round_to_observed(_decode_points(new_points, inputs, claims), claims)

    # Original rows are copied, since scaling and unscaling adds rounding error.
    index_by_point = {point.tobytes(): index for index, point in enumerate(points)}
    source_indices = np.array(
        [index_by_point.get(point.tobytes(), -1) for point in new_points], np.intp
    )
    is_original = source_indices >= 0
    values[is_original] = claims.values[source_indices[is_original]]
    return Claims(values, claims.columns, np.asarray(labels, np.int8))


def _fit_ordinal_inputs(claims: Claims) -> Inputs:
    """Fit exactly one input per column, so that column indices mean the same to the sampler."""
    numeric_columns = tuple(replace(column, role="number") for column in claims.columns)
    inputs = Inputs.learn(replace(claims, columns=numeric_columns))
    _, first_indices = np.unique(inputs.source_indices, return_index=True)
    arrays = {name: array[first_indices] for name, array in inputs.to_arrays().items()}
    return Inputs.from_arrays(arrays)


def _decode_points(points: np.ndarray, inputs: Inputs, claims: Claims) -> np.ndarray:
    """Invert `inputs`. A category takes the level with the highest one-hot value."""
    values = np.full((len(points), len(claims.columns)), np.nan, np.float32)
    for column_index, column in enumerate(claims.columns):
        input_indices = np.flatnonzero(inputs.source_indices == column_index)
        if column.role == "category" and len(input_indices) > 1:
            values[:, column_index] = points[:, input_indices].argmax(axis=1)
        elif len(input_indices):
            value_index, indicator_indices = input_indices[0], input_indices[1:]
            scale, center = inputs.scales[value_index], inputs.centers[value_index]
            unscaled = points[:, value_index] * scale + center
            is_missing = (points[:, indicator_indices] > 0.5).any(axis=1)
            values[:, column_index] = np.where(is_missing, np.nan, unscaled)
    return values
