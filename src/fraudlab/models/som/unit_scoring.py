"""The suspicion score of a map's units, from red flags alone or from training labels."""

from collections.abc import Callable
from itertools import compress
from typing import Protocol

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.errors import UserError
from fraudlab.formatting import format_count, format_list
from fraudlab.models.som.encoding import PatternEncoder
from fraudlab.models.som.training import make_neighborhood_kernel, smooth_over_grid

_SMOOTHING_RADIUS_FRACTION = 1 / 12  # of the map's side
_PRIOR_WEIGHT = 1  # claims at the overall fraud rate, added to each unit
_MAX_CORRELATION_ROWS = 5000


class UnitScorer(Protocol):
    """One option of `model.ordering`.

    Attributes:
        name: The option.
        uses_only_flags: Whether the features that are not red flags are omitted from the map.
    """

    name: str
    uses_only_flags: bool

    def compute_direction(self, points: np.ndarray) -> np.ndarray:
        """Return the direction in which suspicion rises among the training `points`."""
        ...

    def score_units(self, weights: np.ndarray, best_units: np.ndarray) -> np.ndarray:
        """Return scores of shape (size, size), given each training claim's best matching unit."""
        ...

    def format_notes(self) -> tuple[str, ...]: ...


class FlagScorer:
    """Scores a unit by the fraction of the red flags that its weight vector raises."""

    name = "flags"
    uses_only_flags = True

    def __init__(self, claims: Claims) -> None:
        self._flags = {column.name: column.flag for column in claims.columns if column.flag}
        self._other_features = [name for name in claims.names if name not in self._flags]
        if not self._flags:
            raise UserError(
                "The map ranks claims by their red flags, and none of "
                f"{format_list(self._other_features, 4)} is a column of 0 and 1 or of yes and no. "
                "Declare the suspicious values, as in dataset.flags.COLUMN=VALUE or "
                "dataset.flags.COLUMN=high."
            )
        sample = claims.take(slice(None, None, len(claims) // _MAX_CORRELATION_ROWS + 1))
        flag_values = PatternEncoder.from_claims(sample, only_flags=True)(sample)
        self._inverted_flags = list(compress(self._flags, _find_inverted_flags(flag_values)))

    def compute_direction(self, points: np.ndarray) -> np.ndarray:
        return np.ones(points.shape[1])

    def score_units(self, weights: np.ndarray, best_units: np.ndarray) -> np.ndarray:
        return weights[..., : len(self._flags)].mean(axis=2).clip(0, 1)

    def format_notes(self) -> tuple[str, ...]:
        meanings = (f"{name} = {flag.meaning}" for name, flag in self._flags.items())
        notes = [
            "The map's units are scored by their red flags alone, without labels. "
            f"Suspicious values: {format_list(meanings, 4)}."
        ]
        if self._other_features:
            notes.append(
                f"The map omits {format_count(len(self._other_features), 'column')} with no known "
                f"suspicious value: {format_list(self._other_features, 4)}. To add one, set "
                "dataset.flags.COLUMN."
            )
        if self._inverted_flags:
            notes.append(
                "These flags are negatively correlated with the others: "
                f"{format_list(self._inverted_flags)}. If the opposite value is the suspicious "
                "one, set dataset.flags.COLUMN."
            )
        return tuple(notes)


class LabelScorer:
    """Scores a unit by the smoothed fraud rate of the training claims in and around it."""

    name = "labels"
    uses_only_flags = False

    def __init__(self, claims: Claims) -> None:
        self._labels = claims.known_labels.astype(np.float64)

    def compute_direction(self, points: np.ndarray) -> np.ndarray:
        """Return a multiple of the mean fraud less the mean legitimate claim."""
        return np.einsum("c,ci->i", self._labels - self._labels.mean(), points)

    def score_units(self, weights: np.ndarray, best_units: np.ndarray) -> np.ndarray:
        size = len(weights)
        fraud_counts = np.bincount(best_units, self._labels, minlength=size**2)
        hit_counts = np.bincount(best_units, minlength=size**2)
        kernel = make_neighborhood_kernel(size, size * _SMOOTHING_RADIUS_FRACTION)
        smoothed = smooth_over_grid(np.column_stack([fraud_counts, hit_counts]), kernel)
        prior_frauds = _PRIOR_WEIGHT * self._labels.mean()
        fraud_rates = (smoothed[:, 0] + prior_frauds) / (smoothed[:, 1] + _PRIOR_WEIGHT)
        return fraud_rates.reshape(size, size)

    def format_notes(self) -> tuple[str, ...]:
        return (
            "The map's units are scored by training labels. To score them by red flags alone, set "
            "model.ordering=flags.",
        )


UNIT_SCORERS: dict[str, Callable[[Claims], UnitScorer]] = {
    "flags": FlagScorer,
    "labels": LabelScorer,
}


def _find_inverted_flags(flag_values: np.ndarray) -> np.ndarray:
    """Mark each flag that correlates negatively with the rest of the first principal component."""
    centered = flag_values - flag_values.mean(axis=0, dtype=np.float64)
    normalized = centered / np.maximum(np.linalg.norm(centered, axis=0), 1e-9)
    loadings = np.linalg.svd(normalized, full_matrices=False).Vh[0]
    loadings *= np.sign(loadings.sum())
    # The component without each flag's own term, of shape (row_count, flag_count).
    rest = (normalized @ loadings)[:, None] - normalized * loadings
    correlations = (normalized * rest).sum(axis=0) / np.maximum(np.linalg.norm(rest, axis=0), 1e-9)
    return correlations < -max(0.2, 4 / np.sqrt(len(flag_values)))
