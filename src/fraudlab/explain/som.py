"""The explainer of self-organizing maps.

A claim's best matching unit maximizes the activation x·w − |w|²/2. That is linear in the inputs, so
each step of a permutation adds only the term of the feature that it changes.
"""

from functools import cached_property

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.explain.base import Explainer
from fraudlab.explain.permutation_shap import Permutations
from fraudlab.models.som.predictor import SOMPredictor
from fraudlab.parallel import map_in_threads

_ACTIVATIONS_PER_BLOCK = 50_000  # so that they fit in a core's cache


class SOMExplainer(Explainer):
    """Gives the values of `Explainer`, at a cost per step independent of the feature count."""

    predictor: SOMPredictor

    def estimate_shap(self, values: np.ndarray, permutations: Permutations) -> np.ndarray:
        coefficients, intercepts = self._activation_parameters
        feature_count = self.feature_count
        baselines = self._encode_inputs(self.background.values[permutations.background_indices])
        source_indices = self.predictor.encoder.get_source_indices(self.background.names)
        input_indices = [np.flatnonzero(source_indices == index) for index in range(feature_count)]
        coefficients_by_feature = [coefficients[indices] for indices in input_indices]
        map_count = len(self.predictor.unit_scores)
        map_indices = np.arange(map_count)
        unit_scores = self.predictor.unit_scores.reshape(map_count, -1)
        block_size = max(1, _ACTIVATIONS_PER_BLOCK // len(intercepts))

        def find_best_units(
            inputs: np.ndarray, baseline: np.ndarray, feature_order: np.ndarray
        ) -> np.ndarray:
            """Return the best matching units along one permutation, as (step, row, map)."""
            offsets = inputs - baseline
            changed_input_counts = np.bincount(source_indices, offsets.any(axis=0), feature_count)
            activations = np.tile(baseline @ coefficients + intercepts, (len(inputs), 1))
            activations_by_map = activations.reshape(len(inputs), *unit_scores.shape)  # a view
            best_units = np.empty((feature_count + 1, len(inputs), map_count), np.intp)
            best_units[0] = activations_by_map[0].argmax(axis=1)
            for step, feature in enumerate(feature_order, start=1):
                if changed_input_counts[feature]:
                    feature_offsets = offsets[:, input_indices[feature]]
                    activations += np.dot(feature_offsets, coefficients_by_feature[feature])
                    best_units[step] = activations_by_map.argmax(axis=2)
                else:
                    best_units[step] = best_units[step - 1]
            return best_units

        def explain_block(start: int) -> np.ndarray:
            inputs = self._encode_inputs(values[start : start + block_size])
            totals = np.zeros((len(inputs), feature_count))
            for index, baseline in enumerate(baselines):
                permutation = permutations[index : index + 1]
                best_units = find_best_units(inputs, baseline, permutation.positions[0].argsort())
                scores = unit_scores[map_indices, best_units].mean(axis=2, dtype=np.float64)
                totals += permutation.sum_contributions(scores.T[:, None])
            return totals

        blocks = map_in_threads(explain_block, range(0, len(values), block_size))
        return np.concatenate(blocks) / len(permutations)

    @cached_property
    def _activation_parameters(self) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients, as (input, unit of any map), and each unit's intercept."""
        map_weights = self.predictor.weights
        weights = map_weights.reshape(-1, map_weights.shape[-1]).T.astype(float)
        intercepts = -0.5 * (weights**2).sum(axis=0)
        direction = self.predictor.encoder.direction
        if direction is None:
            return weights, intercepts
        # The last input is the projection of the others on `direction`.
        return weights[:-1] + np.outer(direction, weights[-1]), intercepts

    def _encode_inputs(self, values: np.ndarray) -> np.ndarray:
        claims = Claims(values, self.background.columns)
        return self.predictor.encoder.encode_features(claims).astype(float)
