"""Conversion of fraudlab's fitted networks to PyTorch modules, for the baselines."""

import torch
from torch import nn

from fraudlab.models.networks.predictor import MaskedNetwork


def convert_network(member: MaskedNetwork, *, use_dropout: bool = False) -> nn.Sequential:
    """Return a module with the weights of `member`, from encoded inputs to scores.

    With `use_dropout` it is set up for fast MC dropout passes, and supports no gradients.
    """
    modules: list[nn.Module] = []
    for weights in map(torch.tensor, member.weights):
        if modules:
            modules.append(nn.ReLU(inplace=use_dropout))
            if use_dropout:
                modules.append(nn.Dropout(member.dropout))
        linear = nn.Linear(weights.shape[1] - 1, len(weights))
        linear.load_state_dict({"weight": weights[:, :-1], "bias": weights[:, -1]})
        modules.append(linear)
    return nn.Sequential(*modules, nn.Sigmoid())
