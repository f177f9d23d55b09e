"""Training steps as CUDA graphs. For networks this small, kernel launches are the main cost."""

from collections.abc import Callable

import torch
from torch import Tensor

from fraudlab.models.networks.backends.batched import BatchedBackend, BatchedMLP


class CudaGraphBackend(BatchedBackend):
    """The `TrainingBackend` that replays `BatchedBackend`'s step as a CUDA graph.

    Args:
        networks, inputs, labels, batch_size: As in `BatchedBackend`, on a CUDA device.
        generator: The generator from which `networks` draws its dropout masks.
    """

    def __init__(
        self,
        networks: BatchedMLP,
        inputs: Tensor,
        labels: Tensor,
        batch_size: int,
        generator: torch.Generator,
    ) -> None:
        super().__init__(networks, inputs, labels, batch_size)
        self._train_on_rows = CudaGraphStep(self._train_on_rows, generator)


class CudaGraphStep:
    """A replacement for `step(row_indices)` that captures one graph per shape of `row_indices`.

    Args:
        step: One training step, which must not synchronize with the host.
        generator: The generator from which `step` draws random numbers.
    """

    def __init__(self, step: Callable[[Tensor], None], generator: torch.Generator) -> None:
        self._step = step
        self._generator = generator
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def __call__(self, row_indices: Tensor) -> None:
        if row_indices.shape in self._graphs:
            graph, captured_indices = self._graphs[row_indices.shape]
            captured_indices.copy_(row_indices)
            graph.replay()
            return
        # The first step of each shape runs eagerly, which allocates the buffers of the graph.
        captured_indices = row_indices.clone(memory_format=torch.contiguous_format)
        side_stream = torch.cuda.Stream()
        side_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side_stream):
            self._step(captured_indices)
        torch.cuda.current_stream().wait_stream(side_stream)
        graph = torch.cuda.CUDAGraph()
        # Without this, every replay would draw the same dropout masks.
        graph.register_generator_state(self._generator)
        with torch.cuda.graph(graph, stream=side_stream):
            self._step(captured_indices)
        self._graphs[row_indices.shape] = graph, captured_indices
