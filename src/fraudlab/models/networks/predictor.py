"""Scoring with trained networks. It does not import torch, so a saved model loads quickly."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fraudlab.array_io import load_arrays, save_arrays
from fraudlab.atomic_io import read_json
from fraudlab.data.claims import Claims
from fraudlab.models.inputs import Inputs
from fraudlab.models.networks.weights import Weights, get_hidden_widths

# Passes are computed in blocks of about this many activations, which fit in a core's L2 cache.
_ACTIVATIONS_PER_BLOCK = 100_000


@dataclass(frozen=True, eq=False)
class MaskedNetwork:
    """A network with fixed dropout masks, so that a claim's draws do not depend on its batch.

    Attributes:
        weights: The trained layers.
        keep_masks: Per hidden layer, True for each active unit, of shape (pass_count, width).
        dropout: The rate at which the masks were drawn.
    """

    weights: Weights
    keep_masks: list[np.ndarray]
    dropout: float

    @classmethod
    def from_weights(
        cls, weights: Weights, *, pass_count: int | None, dropout: float, rng: np.random.Generator
    ) -> Self:
        """Draw `pass_count` masks or, if it is None, one that keeps every unit."""
        rate = dropout if pass_count else 0.0
        shapes = [(pass_count or 1, width) for width in get_hidden_widths(weights)]
        return cls(weights, [rng.random(shape) >= rate for shape in shapes], rate)

    def get_masked_layers(self) -> list[np.ndarray]:
        """Return each layer after the first, without biases and multiplied by its inputs' masks.

        The shapes are (pass_count, output_count, input_count).
        """
        scale = np.float32(1 / (1 - self.dropout))
        return [
            (mask * scale)[:, None, :] * layer[:, :-1]
            for layer, mask in zip(self.weights[1:], self.keep_masks, strict=True)
        ]

    def compute_log_odds(self, inputs: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` (pass_count, row_count) from `inputs` (row_count, input_count)."""
        first_layer, *later_layers = self.weights
        # Dropout applies after the first layer, so its activations are the same in every pass.
        first_activations = np.maximum(first_layer[:, :-1] @ inputs.T + first_layer[:, -1:], 0)
        masked_second, *masked_later = self.get_masked_layers()
        _, second_width, first_width = masked_second.shape
        block_size = max(1, _ACTIVATIONS_PER_BLOCK // (second_width * len(inputs)))
        for start in range(0, len(out), block_size):
            block = slice(start, start + block_size)
            units = masked_second[block].reshape(-1, first_width) @ first_activations
            units = units.reshape(-1, second_width, len(inputs))
            for layer, masked_next in zip(later_layers[:-1], masked_later, strict=True):
                units += layer[:, -1:]
                units = masked_next[block] @ np.maximum(units, 0, out=units)
            output_bias = later_layers[-1][0, -1]
            np.add(units[:, 0], output_bias, out=out[block])


@dataclass(frozen=True, eq=False)
class NetworkPredictor:
    """Networks with member_count × pass_count draws, ordered by member and then by pass.

    Attributes:
        inputs: The encoding of claims.
        members: The networks, which all have the same number of masks.
    """

    inputs: Inputs
    members: Sequence[MaskedNetwork]

    thread_safe = True

    def draws(self, claims: Claims) -> np.ndarray:
        inputs = self.inputs(claims)
        pass_count = len(self.members[0].keep_masks[0])
        draws = np.empty((len(self.members), pass_count, len(claims)), np.float32)
        for member, member_draws in zip(self.members, draws, strict=True):
            member.compute_log_odds(inputs, member_draws)
            _apply_sigmoid_in_place(member_draws)
        return draws.reshape(-1, len(claims))

    def save(self, directory: Path) -> None:
        arrays = self.inputs.to_arrays()
        for member_index, member in enumerate(self.members):
            for layer_index, layer in enumerate(member.weights):
                arrays[f"{member_index}.weights.{layer_index}"] = layer
            for layer_index, mask in enumerate(member.keep_masks):
                arrays[f"{member_index}.kept.{layer_index}"] = mask
        save_arrays(directory / "networks.npz", arrays)
        stored = [
            {"hidden": get_hidden_widths(member.weights), "dropout": member.dropout}
            for member in self.members
        ]
        (directory / "networks.json").write_text(json.dumps(stored))

    @classmethod
    def load(cls, directory: Path) -> Self:
        arrays = load_arrays(directory / "networks.npz")
        members = []
        for member_index, stored in enumerate(read_json(directory / "networks.json")):
            depth = len(stored["hidden"])
            weights = [arrays[f"{member_index}.weights.{index}"] for index in range(depth + 1)]
            keep_masks = [arrays[f"{member_index}.kept.{index}"] for index in range(depth)]
            members.append(MaskedNetwork(weights, keep_masks, stored["dropout"]))
        return cls(Inputs.from_arrays(arrays), members)


def _apply_sigmoid_in_place(values: np.ndarray) -> None:
    # On float32, NumPy's SIMD exp makes this twice as fast as scipy.special.expit.
    with np.errstate(over="ignore"):
        np.exp(np.negative(values, out=values), out=values)
    np.reciprocal(np.add(values, 1, out=values), out=values)
