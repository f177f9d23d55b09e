"""Trained maps, which score a claim by its best matching unit in each."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fraudlab.array_io import load_arrays, save_arrays
from fraudlab.atomic_io import read_json
from fraudlab.data.claims import Claims
from fraudlab.models.som.encoding import PatternEncoder
from fraudlab.models.som.levels import SUSPICION_LEVELS
from fraudlab.models.som.training import compute_distances, compute_errors, find_best_matching_units


@dataclass(frozen=True, eq=False)
class SOMPredictor:
    """One draw per map. Figures show the first map.

    Attributes:
        encoder: Maps claims to pattern vectors.
        weights: The weight vectors, of shape (map_count, size, size, input_count).
        unit_scores: The score of a claim in each unit, of shape (map_count, size, size).
        hit_counts: The number of training claims in each unit, of the same shape.
        training_errors: The quantization and topographic errors, of shape (map_count, 2).
        level_thresholds: The ascending scores above which each higher suspicion level starts.
        ordering: The source of `unit_scores`: "flags" or "labels".
        notes: Sentences for the user.
    """

    encoder: PatternEncoder
    weights: np.ndarray
    unit_scores: np.ndarray
    hit_counts: np.ndarray
    training_errors: np.ndarray
    level_thresholds: np.ndarray
    ordering: str
    notes: Sequence[str] = ()

    thread_safe = True

    def draws(self, claims: Claims) -> np.ndarray:
        points = self.encoder(claims)
        return np.stack(
            [
                unit_scores.take(find_best_matching_units(points, weights))
                for weights, unit_scores in zip(self.weights, self.unit_scores, strict=True)
            ]
        )

    def convert_scores_to_levels(self, scores: np.ndarray) -> np.ndarray:
        """Return indices into `SUSPICION_LEVELS`."""
        return np.searchsorted(self.level_thresholds, scores)

    def predict_levels(self, claims: Claims) -> np.ndarray:
        return self.convert_scores_to_levels(self.draws(claims).mean(axis=0, dtype=np.float64))

    def own_columns(self, claims: Claims) -> dict[str, np.ndarray]:
        return {"suspicion": np.array(SUSPICION_LEVELS)[self.predict_levels(claims)]}

    def compute_similarity(self, claims: Claims) -> np.ndarray:
        """Return each claim's maximum distance to a unit of the first map, less that to each unit.

        The shape is (row_count, size, size). The paper plots this as a claim's landscape.
        """
        distances = compute_distances(self.encoder(claims), self.weights[0])
        similarities = distances.max(axis=1, keepdims=True) - distances
        return similarities.reshape(-1, *self.weights.shape[1:3])

    def diagnose(self, claims: Claims) -> dict[str, float]:
        """Return both errors, on `claims` and on the training claims, as means over the maps."""
        points = self.encoder(claims)
        errors = [compute_errors(points, weights) for weights in self.weights]
        quantization_error, topographic_error = np.mean(errors, axis=0)
        training_quantization_error, training_topographic_error = self.training_errors.mean(axis=0)
        return {
            "quantisation_error": float(quantization_error),
            "topographic_error": float(topographic_error),
            "training_quantisation_error": float(training_quantization_error),
            "training_topographic_error": float(training_topographic_error),
        }

    def save(self, directory: Path) -> None:
        arrays = {
            "weights": self.weights,
            "suspicion": self.unit_scores,
            "counts": self.hit_counts,
            "training_errors": self.training_errors,
            "cuts": self.level_thresholds,
        }
        save_arrays(directory / "maps.npz", arrays | self.encoder.to_arrays())
        stored = {"ordering": self.ordering, "notes": self.notes, **self.encoder.to_json()}
        (directory / "maps.json").write_text(json.dumps(stored))

    @classmethod
    def load(cls, directory: Path) -> Self:
        arrays = load_arrays(directory / "maps.npz")
        stored = read_json(directory / "maps.json")
        return cls(
            encoder=PatternEncoder.from_stored(stored, arrays),
            weights=arrays["weights"],
            unit_scores=arrays["suspicion"],
            hit_counts=arrays["counts"],
            training_errors=arrays["training_errors"],
            level_thresholds=arrays["cuts"],
            ordering=stored["ordering"],
            notes=tuple(stored["notes"]),
        )
