"""The only uses of torch's private API. A test compares each with its public equivalent."""

import torch
from torch import Tensor

_threshold_backward = torch.ops.aten.threshold_backward.grad_input


def backpropagate_relu(gradient: Tensor, activations: Tensor) -> None:
    """Set `gradient` to 0 wherever `activations` is not positive, without allocating a mask."""
    _threshold_backward(gradient, activations, 0, grad_input=gradient)


def apply_adam_step(
    parameters: Tensor,
    gradient: Tensor,
    first_moment: Tensor,
    second_moment: Tensor,
    *,
    step_count: Tensor,
    learning_rate: float,
) -> None:
    """Update `parameters` and both moments in place. `step_count` includes this step.

    `torch.optim.Adam(fused=True)` calls the same kernel, but its wrapper takes longer than the
    update, and seconds to import.
    """
    torch._fused_adam_(
        [parameters],
        [gradient],
        [first_moment],
        [second_moment],
        [],
        [step_count],
        lr=learning_rate,
        beta1=0.9,
        beta2=0.999,
        weight_decay=0.0,
        eps=1e-8,
        amsgrad=False,
        maximize=False,
    )
