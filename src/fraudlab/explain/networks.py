"""The explainer of MLP ensembles and MC dropout.

Shapley values are linear in the model, and the score is a mean over members and dropout passes.
Each permutation therefore uses one member with one dropout mask, so that draws, background rows
and feature orders are sampled jointly.
"""

import math
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy.special import expit

from fraudlab.data.claims import Claims
from fraudlab.explain.base import Explainer, Importance
from fraudlab.explain.contributions import Contributions, enforce_additivity
from fraudlab.explain.linear import sum_by_feature
from fraudlab.explain.permutation_shap import Permutations
from fraudlab.models.networks.predictor import MaskedNetwork, NetworkPredictor
from fraudlab.parallel import map_in_threads

_ROWS_PER_BLOCK = 1024  # so that the activations fit in a core's cache
_CLAIMS_PER_CHUNK = 256
_DROPPED_UNIT_BIAS = np.float32(-1e30)  # the ReLU then outputs 0, so no mask is applied
# The fraction of a pre-activation's variance that remains when half of the features are known.
_NOISE_VARIANCE_FRACTION = 0.75


class NetworkExplainer(Explainer):
    """Gives sampled SHAP values of the score, at a cost that is independent of the draw count."""

    predictor: NetworkPredictor

    def compute_shap(self, values: np.ndarray, permutation_count: int) -> Contributions:
        member_count = len(self.predictor.members)
        # Both permutations of an antithetic pair go to the same member.
        count_per_member = 2 * math.ceil(permutation_count / (2 * member_count))
        permutations = self._sample_permutations(count_per_member * member_count)

        def explain_member(chunk: np.ndarray, index: int) -> np.ndarray:
            batch = permutations[index * count_per_member : (index + 1) * count_per_member]
            return self._sum_member_contributions(self.predictor.members[index], chunk, batch)

        inputs = self._encode_inputs(values)
        chunk_totals = []
        for start in range(0, len(inputs), _CLAIMS_PER_CHUNK):
            explain_chunk = partial(explain_member, inputs[start : start + _CLAIMS_PER_CHUNK])
            chunk_totals.append(np.sum(map_in_threads(explain_chunk, range(member_count)), axis=0))
        estimates = np.concatenate(chunk_totals) / len(permutations)
        base = self.expected_score
        shap = enforce_additivity(estimates, self.compute_scores(values) - base)
        return Contributions(self.background.names, shap, base, "score", "sampled SHAP")

    def approximate_shap(self, values: np.ndarray) -> np.ndarray:
        """Multiply the offset from the background's mean by the gradient at the midpoint."""
        members = self.predictor.members
        mean_input = self._background_inputs.mean(axis=0)

        def explain_chunk(start: int) -> np.ndarray:
            offsets = self._encode_inputs(values[start : start + _ROWS_PER_BLOCK]) - mean_input
            midpoints = mean_input + offsets / 2
            gradients = np.zeros_like(offsets)
            for member, variances in zip(members, self._preactivation_variances, strict=True):
                gradients += _compute_smoothed_gradients(member, variances, midpoints)
            return sum_by_feature(self.predictor.inputs, offsets * gradients)

        chunks = map_in_threads(explain_chunk, range(0, len(values), _ROWS_PER_BLOCK))
        return np.concatenate(chunks) / len(members)

    def compute_importance(self) -> Importance:
        """Weight the SD of each first-layer term by the absolute weights on paths to the output."""
        totals = np.zeros(self.feature_count)
        for member in self.predictor.members:
            path_weights = np.ones(1)
            for layer in reversed(member.weights[1:]):
                path_weights = path_weights @ np.abs(layer[:, :-1])
            terms = self._compute_first_layer_terms(member, self._background_inputs)
            importances = terms.std(axis=0) @ path_weights
            totals += importances / max(importances.sum(), 1e-30)
        return Importance("connection weights", totals)

    def subsample_draws(self, max_draw_count: int) -> Explainer:
        pass_count = max(1, max_draw_count // len(self.predictor.members))
        if pass_count >= len(self.predictor.members[0].keep_masks[0]):
            return self
        members = [
            replace(member, keep_masks=[masks[:pass_count] for masks in member.keep_masks])
            for member in self.predictor.members
        ]
        return replace(self, predictor=replace(self.predictor, members=members))

    def estimate_score_cost(self) -> float:
        return 0.3 * len(self.predictor.members) + 0.06 * self.draw_count

    def estimate_shap_cost(self, permutation_count: int) -> float:
        step_cost = 0.2 + self.feature_count / 400
        return self.estimate_score_cost() + permutation_count * self.feature_count * step_cost

    @cached_property
    def _background_inputs(self) -> np.ndarray:
        return self._encode_inputs(self.background.values)

    @cached_property
    def _preactivation_variances(self) -> list[list[np.ndarray]]:
        """Each unit's variance over the background, by member and layer."""
        return [
            _compute_preactivation_variances(member, self._background_inputs)
            for member in self.predictor.members
        ]

    def _encode_inputs(self, values: np.ndarray) -> np.ndarray:
        return self.predictor.inputs(Claims(values, self.background.columns))

    def _compute_first_layer_terms(self, member: MaskedNetwork, inputs: np.ndarray) -> np.ndarray:
        """Return each feature's term of the first pre-activations, as (row, feature, unit)."""
        source_indices = self.predictor.inputs.source_indices
        weights = member.weights[0].T
        bounds = np.searchsorted(source_indices, range(source_indices[-1] + 2))
        terms = [
            np.dot(inputs[:, start:end], weights[start:end]) for start, end in pairwise(bounds)
        ]
        return np.stack(terms, axis=1)

    def _sum_member_contributions(
        self, member: MaskedNetwork, inputs: np.ndarray, permutations: Permutations
    ) -> np.ndarray:
        """Sum the marginal contributions over `permutations`, giving (row, feature)."""
        pass_indices = np.arange(len(permutations)) // 2 % len(member.keep_masks[0])
        used_rows, term_indices = np.unique(permutations.background_indices, return_inverse=True)
        baseline_terms = self._compute_first_layer_terms(member, self._background_inputs[used_rows])
        claim_terms = self._compute_first_layer_terms(member, inputs)

        totals = np.zeros((len(inputs), self.feature_count))
        block_size = max(1, _ROWS_PER_BLOCK // (self.feature_count + 1))
        for start in range(0, len(permutations), block_size):
            block = slice(start, start + block_size)
            totals += _sum_block_contributions(
                member,
                permutations[block],
                pass_indices[block],
                baseline_terms[term_indices[block]],
                claim_terms,
            )
        return totals


def _sum_block_contributions(
    member: MaskedNetwork,
    permutations: Permutations,
    pass_indices: np.ndarray,
    baseline_terms: np.ndarray,
    claim_terms: np.ndarray,
) -> np.ndarray:
    """Sum the marginal contributions over `permutations`, giving (row, feature).

    Args:
        member: The network.
        permutations: The feature orders.
        pass_indices: The dropout pass of each permutation.
        baseline_terms: The background rows' first-layer terms, as (permutation, feature, unit).
        claim_terms: The claims' first-layer terms, as (row, feature, unit).
    """
    coalitions = permutations.make_coalition_masks().astype(np.float32)
    step_count = coalitions.shape[1]
    biases = [
        np.where(masks[pass_indices], layer[:, -1], _DROPPED_UNIT_BIAS).repeat(step_count, axis=0)
        for layer, masks in zip(member.weights[:-1], member.keep_masks, strict=True)
    ]
    biases[0] += ((1 - coalitions) @ baseline_terms).reshape(biases[0].shape)
    coalitions = coalitions.reshape(len(biases[0]), -1)
    keep_rate = np.float32(1 - member.dropout)
    scaled_weights = [layer[:, :-1].T / keep_rate for layer in member.weights[1:]]
    output_bias = member.weights[-1][0, -1]

    totals = []
    claims_per_block = max(1, _ROWS_PER_BLOCK // len(coalitions))
    for start in range(0, len(claim_terms), claims_per_block):
        activations = coalitions @ claim_terms[start : start + claims_per_block]
        for bias, weights in zip(biases, scaled_weights, strict=True):
            activations += bias
            activations = np.maximum(activations, 0, out=activations) @ weights
        scores = expit(activations + output_bias).reshape(-1, len(permutations), step_count)
        totals.append(permutations.sum_contributions(scores))
    return np.concatenate(totals)


def _compute_preactivation_variances(member: MaskedNetwork, inputs: np.ndarray) -> list[np.ndarray]:
    variances = []
    activations = inputs
    for layer in member.weights:
        preactivations = activations @ layer[:, :-1].T + layer[:, -1]
        variances.append(preactivations.var(axis=0) + 1e-12)
        activations = np.maximum(preactivations, 0)
    return variances


def _compute_smoothed_gradients(
    member: MaskedNetwork, variances: list[np.ndarray], inputs: np.ndarray
) -> np.ndarray:
    """Return the gradient of the expected score under Gaussian noise, in the shape of `inputs`.

    The expected ReLU is close to the hyperbola (x + sqrt(x² + 2v/π)) / 2, and the expected sigmoid
    to a sigmoid of x / sqrt(1 + πv/8), where v is the noise variance.
    """
    first_layer, *later_layers = member.weights
    activations = inputs @ first_layer[:, :-1].T + first_layer[:, -1]
    derivatives = []
    # The hyperbola's factor of 1/2 is applied to the weights, which are the smaller array.
    for layer, variance in zip(later_layers, variances[:-1], strict=True):
        root = np.sqrt(activations * activations + _NOISE_VARIANCE_FRACTION * 2 / np.pi * variance)
        activations += root
        derivatives.append(np.divide(activations, root, out=root))
        activations = activations @ (layer[:, :-1].T / 2) + layer[:, -1]
    output_scale = (1 + _NOISE_VARIANCE_FRACTION * np.pi / 8 * variances[-1]) ** -0.5
    scores = expit(activations * output_scale)
    gradients = scores * (1 - scores) * output_scale
    for layer, derivative in zip(reversed(later_layers), reversed(derivatives), strict=True):
        gradients = np.dot(gradients, layer[:, :-1] / 2) * derivative
    return gradients @ first_layer[:, :-1]
