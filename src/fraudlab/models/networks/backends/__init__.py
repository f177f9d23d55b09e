"""Implementations of one training epoch for a group of networks."""

from typing import Protocol

from torch import Tensor

from fraudlab.models.networks.weights import Weights


class TrainingBackend(Protocol):
    """Trains networks of equal depth. It works per epoch, so a kernel can own the batch loop."""

    def run_epoch(self, permutations: Tensor) -> None:
        """Train on the rows in the order of `permutations`, of shape (member_count, row_count)."""
        ...

    def get_weights(self) -> list[Weights]:
        """Return each member's current weights."""
        ...
