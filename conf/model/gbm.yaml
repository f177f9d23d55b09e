# @package _global_
defaults: [/uq: own]

model:
  _target_: fraudlab.models.gbm.GBM
  trees: 2000               # a maximum; early stopping chooses the number
  learning_rate: 0.05
  annealing: 0.999          # multiplies the learning rate after every tree
  max_depth: 30
  max_leaves: 31
  min_rows: 10
  min_gain: 0.0
  l2: 5.0
  row_share: 0.8
  column_share: 0.8         # sampled for each tree
  split_column_share: 1.0   # sampled from those for each split
  stopping_metric: ${protocol.stopping_metric}
  stopping_interval: 10
  stopping_rounds: 5        # 0 disables early stopping
  stopping_tolerance: 1.0e-4

tuning:
  space:  # Table 4 of the 2024 paper
    max_depth: {low: 1, high: 30}
    min_gain: [0.0, 1.0e-8, 1.0e-6, 1.0e-4]
    row_share: {low: 0.2, high: 1.0, step: 0.01}
    column_share: {low: 0.2, high: 1.0, step: 0.01}
    split_column_share: {low: 0.2, high: 1.0, step: 0.01}
    annealing: [0.99]
