"""The search space of `tuning.space`, and the substitution of its values into a model."""

import math
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any

from fraudlab.errors import ParameterError, UserError
from fraudlab.models.estimator import SupportsParams

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

_RANGE_KEYS = {"low", "high", "step", "log"}


@dataclass(frozen=True)
class Dimension:
    """The values that one hyperparameter may take.

    Attributes:
        distribution: What Optuna samples: a number, or an index into `boundary_values`, since a
            categorical distribution accepts no lists as values.
        boundary_values: Every choice of a list, or both ends of a range.
        is_categorical: Whether the entry is a list.
    """

    distribution: "BaseDistribution"
    boundary_values: tuple[Any, ...]
    is_categorical: bool = False

    def decode_sample(self, sample: Any) -> Any:
        if self.is_categorical:
            return self.boundary_values[sample]
        # Rounding gives 0.57, not 0.5700000000000001.
        return float(f"{sample:.12g}") if isinstance(sample, float) else sample


def parse_space(space: object) -> dict[str, Dimension]:
    """Parse `tuning.space`, omitting its null entries."""
    if not isinstance(space, Mapping | None):
        raise ParameterError("tuning.space", space, "a mapping from hyperparameters to values")
    entries = sorted((space or {}).items())
    return {name: _parse_dimension(name, entry) for name, entry in entries if entry is not None}


def replace_hyperparameters(model: Any, hyperparameters: Mapping[str, Any]) -> Any:
    """Return a copy of `model`. A dotted name, such as `estimator.C`, sets a nested value."""
    for dotted_name, value in hyperparameters.items():
        name, _, nested_name = dotted_name.partition(".")
        current = _get_hyperparameters(model)
        if name not in current:
            raise UserError(
                f"tuning.space names {name}, which is not a hyperparameter of "
                f"{type(model).__name__}. Its hyperparameters are: {', '.join(current) or 'none'}."
            )
        if nested_name:
            changes = {name: replace_hyperparameters(current[name], {nested_name: value})}
        else:
            changes = {name: value}
        if isinstance(model, SupportsParams):
            from sklearn.base import clone

            model = clone(model).set_params(**changes)
        else:
            model = replace(model, **changes)
    return model


def _get_hyperparameters(model: Any) -> Mapping[str, Any]:
    if is_dataclass(model):
        return {field.name: getattr(model, field.name) for field in fields(model) if field.init}
    return model.get_params() if isinstance(model, SupportsParams) else {}


def _parse_dimension(name: str, entry: object) -> Dimension:
    from optuna.distributions import CategoricalDistribution

    if isinstance(entry, list | tuple) and entry:
        indices = CategoricalDistribution(range(len(entry)))
        return Dimension(indices, tuple(entry), is_categorical=True)
    if isinstance(entry, Mapping) and {"low", "high"} <= entry.keys() <= _RANGE_KEYS:
        with suppress(ValueError):
            return Dimension(_make_range_distribution(**entry), (entry["low"], entry["high"]))
    expected = (
        "a list of values, or {low: 1, high: 9} with an optional positive step or, for a low "
        "above 0, log: true"
    )
    raise ParameterError(f"tuning.space.{name}", entry, expected)


def _make_range_distribution(
    low: Any, high: Any, step: Any = None, log: bool = False
) -> "BaseDistribution":
    """Return a distribution of integers if every number is one. Raise ValueError if invalid."""
    from optuna.distributions import FloatDistribution, IntDistribution

    numbers = (low, high) if step is None else (low, high, step)
    if not all(type(number) in (int, float) and math.isfinite(number) for number in numbers):
        raise ValueError(f"Not all of {numbers} are finite numbers.")
    # Optuna warns when it shortens a range to a multiple of its step.
    with warnings.catch_warnings(action="ignore"):
        if all(isinstance(number, int) for number in numbers):
            return IntDistribution(low, high, log=log, step=1 if step is None else step)
        return FloatDistribution(low, high, log=log, step=step)
