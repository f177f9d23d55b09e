"""These fail if a new torch version changes a private function that fraudlab calls."""

import torch

from fraudlab.models.networks.backends.torch_internals import apply_adam_step, backpropagate_relu


def test_apply_adam_step_equals_torch_optim_adam():
    generator = torch.Generator().manual_seed(0)
    actual = torch.randn(50, generator=generator)
    expected = actual.clone().requires_grad_()
    optimizer = torch.optim.Adam([expected], lr=0.01)
    moments = torch.zeros(2, 50)
    for step_count in torch.arange(1.0, 6.0):
        gradient = torch.randn(50, generator=generator)
        expected.grad = gradient.clone()
        optimizer.step()
        apply_adam_step(actual, gradient, *moments, step_count=step_count, learning_rate=0.01)
    torch.testing.assert_close(actual, expected.detach())


def test_backpropagate_relu_equals_autograd():
    inputs = torch.tensor([-1.0, 0.0, 2.0], requires_grad=True)
    gradient = torch.tensor([3.0, 4.0, 5.0])
    activations = inputs.relu()
    activations.backward(gradient.clone())
    backpropagate_relu(gradient, activations.detach())
    assert gradient.tolist() == inputs.grad.tolist() == [0, 0, 5]
