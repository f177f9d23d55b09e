"""Training of independent networks, in groups that each run on one CPU core or on the GPU."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby

import numpy as np
import torch
from torch import Tensor

from fraudlab.errors import ParameterError
from fraudlab.models.contract import ProgressCallback, ignore_progress
from fraudlab.models.networks.backends import TrainingBackend
from fraudlab.models.networks.backends.batched import BatchedBackend, BatchedMLP, MaskSampler
from fraudlab.models.networks.backends.cuda_graph import CudaGraphBackend
from fraudlab.models.networks.weights import Weights, get_hidden_widths
from fraudlab.models.openmp import limit_openmp_threads
from fraudlab.parallel import map_in_threads

# Members × batch size of one step on a CPU: large enough to amortize Python's overhead, and small
# enough for the activations to stay in the core's cache.
_ROWS_PER_STEP = 2048


@dataclass(frozen=True)
class TrainingSchedule:
    """The optimizer's hyperparameters, as in `MLP`.

    Attributes:
        epochs: The number of passes over the training rows.
        batch_size: The number of rows per gradient step.
        learning_rate: Adam's step size.
        dropout: A multiple of 1/256, since CPU masks are drawn from random bytes.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    dropout: float


def train_networks(
    members: Sequence[Weights],
    inputs: np.ndarray,
    labels: np.ndarray,
    schedule: TrainingSchedule,
    *,
    seed: int,
    device: str = "cpu",
    progress: ProgressCallback = ignore_progress,
) -> list[Weights]:
    """Train `members` on `inputs` (row_count, input_count), each with its own order and masks."""
    limit_openmp_threads()
    device = _resolve_device(device)
    is_cpu = device == "cpu"
    bias_inputs = np.ones(len(inputs), np.float32)
    input_tensor = torch.from_numpy(np.column_stack([inputs, bias_inputs])).to(device)
    label_tensor = torch.from_numpy(labels.astype(np.float32)).to(device)

    max_group_size = max(1, _ROWS_PER_STEP // schedule.batch_size) if is_cpu else len(members)
    groups = _group_members(members, max_group_size)
    costs = [sum(layer.size for index in group for layer in members[index]) for group in groups]
    completed_costs = [0.0] * len(groups)
    cancel_event = threading.Event()

    def train_group(group_index: int) -> list[Weights]:
        limit_openmp_threads()  # torch's limit is per thread
        rng = np.random.Generator(np.random.SFC64([seed, group_index]))
        group = [members[index] for index in groups[group_index]]
        backend = _create_backend(group, input_tensor, label_tensor, schedule, rng)
        with _use_single_core() if is_cpu else nullcontext():
            for epoch in range(schedule.epochs):
                if cancel_event.is_set():
                    break
                permutations = draw_permutations(len(inputs), len(group), rng)
                backend.run_epoch(torch.from_numpy(permutations).to(device))
                completed_costs[group_index] = costs[group_index] * (epoch + 1) / schedule.epochs
                progress(sum(completed_costs) / sum(costs))
        return backend.get_weights()

    thread_count = torch.get_num_threads()
    try:
        # Two threads cannot capture CUDA graphs at once.
        map_groups = map_in_threads if is_cpu else map
        trained_groups = list(map_groups(train_group, range(len(groups))))
    finally:
        cancel_event.set()
        torch.set_num_threads(thread_count)
    weights_by_index = dict(zip(chain(*groups), chain(*trained_groups), strict=True))
    return [weights_by_index[index] for index in range(len(members))]


def draw_permutations(row_count: int, member_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return each member's row order for one epoch, of shape (member_count, row_count)."""
    return np.stack([rng.permutation(row_count) for _ in range(member_count)])


def make_byte_mask_sampler(dropout: float, rng: np.random.Generator) -> MaskSampler:
    """Return a CPU sampler. torch's own would take longer than all the matrix products."""
    threshold = round(dropout * 256)

    def draw_mask(out: Tensor) -> None:
        size = out.numel()
        random_bytes = rng.bit_generator.random_raw(math.ceil(size / 8)).view(np.uint8)[:size]
        is_dropped = random_bytes < threshold
        out.copy_(torch.from_numpy(is_dropped.view(np.uint8).reshape(out.shape)))

    return draw_mask


def _create_backend(
    members: Sequence[Weights],
    inputs: Tensor,
    labels: Tensor,
    schedule: TrainingSchedule,
    rng: np.random.Generator,
) -> TrainingBackend:
    generator = torch.Generator(inputs.device).manual_seed(int(rng.integers(2**63)))
    draw_mask: MaskSampler
    if inputs.is_cuda:
        draw_mask = partial(Tensor.bernoulli_, p=schedule.dropout, generator=generator)
    else:
        draw_mask = make_byte_mask_sampler(schedule.dropout, rng)
    networks = BatchedMLP(
        members,
        dropout=schedule.dropout,
        draw_mask=draw_mask,
        learning_rate=schedule.learning_rate,
        device=inputs.device.type,
    )
    if inputs.is_cuda:
        return CudaGraphBackend(networks, inputs, labels, schedule.batch_size, generator)
    return BatchedBackend(networks, inputs, labels, schedule.batch_size)


def _group_members(members: Sequence[Weights], max_group_size: int) -> list[list[int]]:
    """Return the indices of members of equal depth and similar widths, the largest first."""

    def get_size_key(index: int) -> tuple[int, tuple[int, ...]]:
        return len(members[index]), get_hidden_widths(members[index])

    sorted_indices = sorted(range(len(members)), key=get_size_key, reverse=True)
    groups = []
    for _, same_depth in groupby(sorted_indices, key=lambda index: len(members[index])):
        indices = list(same_depth)
        group_count = math.ceil(len(indices) / max_group_size)
        groups += [group.tolist() for group in np.array_split(indices, group_count)]
    return groups


@contextmanager
def _use_single_core() -> Iterator[None]:
    torch.set_num_threads(1)
    # Adam's moments for a dead unit decay into denormal numbers, whose arithmetic is slow.
    torch.set_flush_denormal(True)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_flush_denormal(False)


def _resolve_device(device: str) -> str:
    if device != "cpu" and torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise ParameterError("device", device, "auto or cpu where torch finds no CUDA device")
    return "cpu"
