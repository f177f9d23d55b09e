"""Training of several networks by batched matrix products, with an explicit backward pass.

Shapes: M members, B rows in a batch, H units in a layer. Activations are (M, H, B).
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from fraudlab.models.networks.backends.torch_internals import apply_adam_step, backpropagate_relu
from fraudlab.models.networks.weights import Weights

# Fills its argument with 1 for each unit to drop and 0 for each to keep.
MaskSampler = Callable[[Tensor], object]

# Added to a dropped unit's pre-activation, so that the ReLU zeroes it and neither the forward nor
# the backward pass has to multiply by the mask.
_DROPPED_OFFSET = -1e30


class BatchedMLP:
    """Independent networks of equal depth, with their Adam state.

    Narrow members are padded with units whose weights are all zero. Those get no gradient, so
    they stay zero.

    Args:
        members: The initial weights of each network.
        dropout: The rate at which `draw_mask` drops units.
        draw_mask: Samples one layer's dropout mask in each step.
        learning_rate: Adam's step size.
        device: "cpu" or "cuda".
    """

    def __init__(
        self,
        members: Sequence[Weights],
        *,
        dropout: float,
        draw_mask: MaskSampler,
        learning_rate: float,
        device: str = "cpu",
    ) -> None:
        self._member_shapes = [[layer.shape for layer in member] for member in members]
        self._dropout = dropout
        self._dropout_scale = 1 / (1 - dropout)
        self._draw_mask = draw_mask
        self._learning_rate = learning_rate

        first_layer, *later_layers = (
            _stack_layers(layers) for layers in zip(*members, strict=True)
        )
        # The first layer includes its biases, which multiply a column of ones in the inputs. It is
        # stored transposed, which halves the time of its gradient.
        arrays = [
            first_layer.mT,
            *(layer[..., :-1] for layer in later_layers),
            *(layer[..., -1:] for layer in later_layers),
        ]
        self._parameters = torch.tensor(np.concatenate(arrays, axis=None), device=device)
        self._gradient = torch.zeros_like(self._parameters)
        self._first_moment = torch.zeros_like(self._parameters)
        self._second_moment = torch.zeros_like(self._parameters)
        self._step_count = torch.zeros((), device=device)
        self._weights, self._biases = _split_into_layers(self._parameters, arrays)
        self._weight_gradients, self._bias_gradients = _split_into_layers(self._gradient, arrays)
        self._buffers: dict[int, tuple[list[Tensor], list[Tensor]]] = {}

    def train_step(self, inputs: Tensor, labels: Tensor) -> None:
        """Update on `inputs` (M, B, input_count + 1), ending in ones, and `labels` (M, 1, B)."""
        activations, errors = self._get_buffers(inputs.shape[1])
        self._run_forward(inputs, activations)
        # The gradient of the summed log-loss with respect to the log-odds.
        torch.sub(activations[-1].sigmoid_(), labels, out=errors[-1])
        self._run_backward(inputs, activations, errors)
        apply_adam_step(
            self._parameters,
            self._gradient,
            self._first_moment,
            self._second_moment,
            step_count=self._step_count.add_(1),
            learning_rate=self._learning_rate,
        )

    def get_weights(self) -> list[Weights]:
        return self._unstack_members(self._weights, self._biases)

    def get_gradients(self) -> list[Weights]:
        """Return the last step's gradients of the mean log-loss, laid out like the weights."""
        return self._unstack_members(self._weight_gradients, self._bias_gradients)

    def _run_forward(self, inputs: Tensor, activations: list[Tensor]) -> None:
        layer_inputs = inputs.mT
        input_scale = 1.0
        for layer, (weights, out) in enumerate(zip(self._weights, activations, strict=True)):
            is_hidden = out is not activations[-1]
            has_dropout = is_hidden and self._dropout > 0
            if has_dropout:
                self._draw_mask(out)
            mask_scale = _DROPPED_OFFSET if has_dropout else 0
            out.baddbmm_(weights, layer_inputs, beta=mask_scale, alpha=input_scale)
            if layer > 0:
                out.add_(self._biases[layer - 1])
            if is_hidden:
                layer_inputs = out.relu_()
                # The next matrix product applies dropout's 1 / (1 - rate) at no cost.
                input_scale = self._dropout_scale

    def _run_backward(
        self, inputs: Tensor, activations: list[Tensor], errors: list[Tensor]
    ) -> None:
        errors[-1].mul_(1 / inputs.shape[1])
        for layer in range(len(errors) - 1, 0, -1):
            error = errors[layer]
            layer_inputs = activations[layer - 1]
            torch.sum(error, dim=2, keepdim=True, out=self._bias_gradients[layer - 1])
            error.mul_(self._dropout_scale)
            torch.bmm(error, layer_inputs.mT, out=self._weight_gradients[layer])
            # With a single output this is an outer product, which broadcasting computes faster.
            multiply = torch.mul if error.shape[1] == 1 else torch.bmm
            multiply(self._weights[layer].mT, error, out=errors[layer - 1])
            backpropagate_relu(errors[layer - 1], layer_inputs)
        torch.bmm(inputs.mT, errors[0].mT, out=self._weight_gradients[0].mT)

    def _get_buffers(self, batch_size: int) -> tuple[list[Tensor], list[Tensor]]:
        """Return the activation and error tensors for `batch_size`, which are allocated once."""
        if batch_size not in self._buffers:
            activations = [layer.new_zeros(*layer.shape[:2], batch_size) for layer in self._weights]
            errors = [torch.zeros_like(layer) for layer in activations]
            self._buffers[batch_size] = activations, errors
        return self._buffers[batch_size]

    def _unstack_members(self, weights: list[Tensor], biases: list[Tensor]) -> list[Weights]:
        later_layers = [torch.cat(pair, dim=2) for pair in zip(weights[1:], biases, strict=True)]
        layers = [layer.cpu().numpy() for layer in (weights[0], *later_layers)]
        return [
            [
                layer[member_index, :row_count].take([*range(column_count - 1), -1], axis=1)
                for layer, (row_count, column_count) in zip(layers, shapes, strict=True)
            ]
            for member_index, shapes in enumerate(self._member_shapes)
        ]


class BatchedBackend:
    """The `TrainingBackend` that calls `BatchedMLP.train_step` on each batch.

    Args:
        networks: The networks, which are updated in place.
        inputs: All training rows, of shape (row_count, input_count + 1), ending in ones.
        labels: Their labels as float32, of shape (row_count,).
        batch_size: The number of rows per member and step.
    """

    def __init__(
        self, networks: BatchedMLP, inputs: Tensor, labels: Tensor, batch_size: int
    ) -> None:
        def train_on_rows(row_indices: Tensor) -> None:
            batch_labels = labels.take(row_indices).unsqueeze(1)
            networks.train_step(torch.embedding(inputs, row_indices), batch_labels)

        self._networks = networks
        self._batch_size = batch_size
        self._train_on_rows: Callable[[Tensor], None] = train_on_rows

    def run_epoch(self, permutations: Tensor) -> None:
        for row_indices in permutations.split(self._batch_size, dim=1):
            self._train_on_rows(row_indices)

    def get_weights(self) -> list[Weights]:
        return self._networks.get_weights()


def _stack_layers(layers: Sequence[np.ndarray]) -> np.ndarray:
    """Stack one layer of every member, padding with zeros and keeping the biases last."""
    max_shape = np.max([layer.shape for layer in layers], axis=0)
    stacked = np.zeros((len(layers), *max_shape), np.float32)
    for padded, layer in zip(stacked, layers, strict=True):
        padded[: len(layer), : layer.shape[1] - 1] = layer[:, :-1]
        padded[: len(layer), -1] = layer[:, -1]
    return stacked


def _split_into_layers(flat: Tensor, arrays: list[np.ndarray]) -> tuple[list[Tensor], list[Tensor]]:
    """Return views of `flat`: every layer's weights, and the biases of all but the first layer."""
    chunks = flat.split([array.size for array in arrays])
    views = [chunk.view(array.shape) for chunk, array in zip(chunks, arrays, strict=True)]
    depth = (len(views) + 1) // 2
    return [views[0].mT, *views[1:depth]], views[depth:]
