# @package _global_
defaults:
  - /uq: mcd

model:
  _target_: fraudlab.models.networks.mlp.MLP
  hidden: [64, 32]
  dropout: 0.25
  epochs: 100
  batch_size: 256
  learning_rate: 0.001
  # An ensemble's member has one or two hidden layers, with widths drawn from these ranges,
  member_widths: [[64, 128], [16, 32]]
  # unless shapes are listed here, as in [[128], [64, 32]]. The members cycle through them.
  member_shapes: null
