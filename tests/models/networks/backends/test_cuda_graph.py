import numpy as np
import pytest
import torch

from fraudlab.models.networks.backends import cuda_graph
from fraudlab.models.networks.backends.cuda_graph import CudaGraphStep
from fraudlab.models.networks.trainer import TrainingSchedule, train_networks
from fraudlab.models.networks.weights import initialize_glorot

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(300, 5)).astype(np.float32)
LABELS = (INPUTS[:, 0] > 0).astype(np.int8)
MEMBERS = [initialize_glorot(5, shape, RNG) for shape in [(8, 4), (6,), (7, 3), (9,)]]


def flatten_weights(members):
    return np.concatenate([layer.ravel() for member in members for layer in member])


def train_members(device, dropout):
    schedule = TrainingSchedule(epochs=3, batch_size=64, learning_rate=0.01, dropout=dropout)
    return flatten_weights(train_networks(MEMBERS, INPUTS, LABELS, schedule, seed=0, device=device))


def test_train_networks_on_cuda_equals_cpu_without_dropout():
    expected = train_members("cpu", dropout=0)
    assert np.abs(expected - flatten_weights(MEMBERS)).max() > 0.1
    np.testing.assert_allclose(train_members("cuda", dropout=0), expected, atol=1e-5)


def test_train_networks_with_graphs_equals_eager_steps(monkeypatch):
    replayed = train_members("cuda", dropout=0.25)
    np.testing.assert_array_equal(train_members("cuda", dropout=0.25), replayed)
    monkeypatch.setattr(cuda_graph, "CudaGraphStep", lambda step, generator: step)
    np.testing.assert_allclose(train_members("cuda", dropout=0.25), replayed, atol=1e-6)


def test_cuda_graph_step_draws_new_masks_on_each_replay():
    generator = torch.Generator("cuda").manual_seed(0)
    mask = torch.empty(5000, device="cuda")
    step = CudaGraphStep(lambda row_indices: mask.bernoulli_(0.25, generator=generator), generator)
    masks = []
    for _ in range(4):
        step(torch.zeros(1, device="cuda"))
        masks.append(mask.cpu().numpy())
    assert np.abs(np.corrcoef(masks) - np.eye(4)).max() < 0.06
