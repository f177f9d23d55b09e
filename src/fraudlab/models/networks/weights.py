"""The weights of one network."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

# A matrix per layer, of shape (output_count, input_count + 1), with the biases in its last column.
# The last layer has one output: the log-odds of fraud.
Weights = list[np.ndarray]


def initialize_glorot(input_count: int, hidden: Sequence[int], rng: np.random.Generator) -> Weights:
    """Return uniform weights (Glorot and Bengio, 2010, eq. 16) and zero biases."""
    layers = []
    for fan_in, fan_out in pairwise([input_count, *hidden, 1]):
        bound = np.sqrt(6 / (fan_in + fan_out))
        layer = np.zeros((fan_out, fan_in + 1), np.float32)
        layer[:, :-1] = rng.uniform(-bound, bound, (fan_out, fan_in))
        layers.append(layer)
    return layers


def get_hidden_widths(weights: Weights) -> tuple[int, ...]:
    return tuple(len(layer) for layer in weights[:-1])
