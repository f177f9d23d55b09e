import numpy as np
import pytest
import torch

from fraudlab.errors import ParameterError
from fraudlab.models.networks.trainer import (
    TrainingSchedule,
    draw_permutations,
    make_byte_mask_sampler,
    train_networks,
)
from fraudlab.models.networks.weights import get_hidden_widths, initialize_glorot

INPUTS = np.random.default_rng(0).normal(size=(300, 5)).astype(np.float32)
LABELS = (INPUTS[:, 0] > 0).astype(np.int8)


def train_members(shapes, *, batch_size=64, dropout=0, device="cpu"):
    """Train for three epochs. Members of equal shape start from equal weights."""
    members = [initialize_glorot(5, shape, np.random.default_rng(1)) for shape in shapes]
    schedule = TrainingSchedule(3, batch_size, learning_rate=0.01, dropout=dropout)
    return train_networks(members, INPUTS, LABELS, schedule, seed=0, device=device)


def test_draw_permutations_gives_each_member_independent_order():
    permutations = draw_permutations(200, 4, np.random.default_rng(0))
    assert (np.sort(permutations) == np.arange(200)).all()
    assert np.abs(np.corrcoef(permutations) - np.eye(4)).max() < 0.25


def test_make_byte_mask_sampler_drops_at_rate_independently():
    draw_mask = make_byte_mask_sampler(0.25, np.random.default_rng(0))
    masks = torch.empty(2, 3, 51, 99)
    for step_masks in masks:
        draw_mask(step_masks)
    flat_masks = masks.reshape(6, -1).numpy()
    np.testing.assert_allclose(flat_masks.mean(axis=1), 0.25, atol=0.025)
    assert np.abs(np.corrcoef(flat_masks) - np.eye(6)).max() < 0.06


@pytest.mark.parametrize(
    ("batch_size", "dropout", "should_diverge"), [(300, 0, False), (32, 0, True), (300, 0.25, True)]
)
def test_train_networks_separates_equal_members_only_by_order_or_masks(
    batch_size, dropout, should_diverge
):
    first, second = train_members([(8,), (8,)], batch_size=batch_size, dropout=dropout)
    assert (np.abs(first[0] - second[0]).max() > 1e-4) == should_diverge


def test_train_networks_keeps_member_order_at_any_cpu_count(monkeypatch):
    shapes = [(4,), (9, 3), (6,), (5, 2), (7,)]
    results = []
    for cpu_count in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", cpu_count)
        results.append(train_members(shapes, batch_size=1024, dropout=0.25))
    assert [get_hidden_widths(member) for member in results[0]] == shapes
    for serial, parallel in zip(*results, strict=True):
        assert all(map(np.array_equal, serial, parallel))


def test_train_networks_restores_thread_count_and_denormals():
    thread_count = torch.get_num_threads()
    train_members([(4,)])
    assert torch.get_num_threads() == thread_count
    assert np.float32(1e-38) / np.float32(100) > 0


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a CUDA device")
def test_train_networks_rejects_unavailable_cuda():
    with pytest.raises(ParameterError) as error:
        train_members([(4,)], device="cuda")
    assert (error.value.parameter, error.value.value) == ("device", "cuda")
