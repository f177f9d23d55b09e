import numpy as np
import pytest
import torch
from torch import nn

from fraudlab.models.networks.backends.batched import BatchedMLP
from fraudlab.models.networks.weights import get_hidden_widths, initialize_glorot

INPUT_COUNT = 7


class FixedDropout(nn.Module):
    """Dropout with a mask that the test sets."""

    def __init__(self, rate):
        super().__init__()
        self.rate = rate
        self.drop_mask = 0

    def forward(self, units):
        return units * (1 - self.drop_mask) / (1 - self.rate)


def build_sequential(weights, rate):
    modules = []
    for layer in weights:
        linear = nn.Linear(layer.shape[1] - 1, len(layer))
        linear.weight.data = torch.tensor(layer[:, :-1])
        linear.bias.data = torch.tensor(layer[:, -1])
        modules += [linear, nn.ReLU(), FixedDropout(rate)]
    return nn.Sequential(*modules[:-2])


def get_gradients_and_weights(network):
    linears = network[::3]
    gradients = [np.c_[linear.weight.grad, linear.bias.grad] for linear in linears]
    return gradients + [np.c_[linear.weight.data, linear.bias.data] for linear in linears]


@pytest.mark.parametrize("rate", [0, 0.25])
@pytest.mark.parametrize(
    "shapes", [[(9,), (4,), (6,)], [(9, 3), (4, 5)], [(5, 4, 3), (6, 1, 2)]], ids=str
)
def test_train_step_equals_autograd_and_adam(shapes, rate):
    rng = np.random.default_rng(0)
    members = [initialize_glorot(INPUT_COUNT, shape, rng) for shape in shapes]
    for member in members:
        for layer in member:
            layer[:, -1] = rng.normal(0, 0.1, len(layer))
    masks = []

    def draw_mask(out):
        masks.append(torch.tensor(rng.random(out.shape) < rate).float())
        out.copy_(masks[-1])

    batched = BatchedMLP(members, dropout=rate, draw_mask=draw_mask, learning_rate=0.01)
    networks = [build_sequential(member, rate) for member in members]
    optimizers = [torch.optim.Adam(network.parameters(), lr=0.01) for network in networks]

    for batch_size in (32, 32, 11, 32, 11):
        inputs = torch.tensor(rng.normal(size=(len(members), batch_size, INPUT_COUNT))).float()
        labels = torch.tensor(rng.random((len(members), 1, batch_size)) < 0.4).float()
        masks.clear()
        batched.train_step(nn.functional.pad(inputs, (0, 1), value=1), labels)
        for index, (network, optimizer) in enumerate(zip(networks, optimizers, strict=True)):
            for dropout, mask, width in zip(network[2::3], masks, shapes[index], strict=False):
                dropout.drop_mask = mask[index, :width].T
            optimizer.zero_grad()
            log_odds = network(inputs[index])
            nn.functional.binary_cross_entropy_with_logits(log_odds, labels[index].T).backward()
            optimizer.step()
            arrays = batched.get_gradients()[index] + batched.get_weights()[index]
            for actual, expected in zip(arrays, get_gradients_and_weights(network), strict=True):
                np.testing.assert_allclose(actual, expected, atol=2e-6)
    assert [get_hidden_widths(member) for member in batched.get_weights()] == shapes
