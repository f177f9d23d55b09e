choices:
  dataset: file
  split: forward
  protocol: strict
  sampling: smote
  selection: none
  model: gbm
  uq: own
  threshold: balanced
dataset:
  _target_: fraudlab.data.dataset.File
  path: training.csv
  target: fraud
  name: null
  positive: null
  negative: null
  id: claim_id
  time: claim_date
  group: null
  keep: null
  drop: null
  protected:
  - sex
  use_protected: false
  roles: {}
  levels: {}
  missing: {}
  flags: {}
  dates: {}
  assessors: null
  sheet: null
  header: null
  separator: null
  encoding: null
  decimal: null
  day_first: null
split:
  _target_: fraudlab.data.splits.Forward
  test: 0.25
  whole_periods: true
  test_from: null
  validation: 0.2
protocol:
  _target_: fraudlab.recipe.Protocol
  name: strict
  coding: levels
  decide_on: validation
  select_on: training
  stop_on: held_back
  stopping_metric: logloss
  holdout_validation: 0.2
  uncertainty_threshold: null
sampling:
  _target_: fraudlab.sampling.Smote
  ratio: 1.0
  neighbours: 5
  max_rows: 200000
selection:
  _target_: fraudlab.selection.NoSelection
model:
  _target_: fraudlab.models.gbm.GBM
  trees: 20
  learning_rate: 0.2
  annealing: 0.999
  max_depth: 30
  max_leaves: 6
  min_rows: 10
  min_gain: 0.0
  l2: 5.0
  row_share: 0.8
  column_share: 0.8
  split_column_share: 1.0
  stopping_metric: logloss
  stopping_interval: 10
  stopping_rounds: 5
  stopping_tolerance: 0.0001
uq:
  _target_: fraudlab.models.uncertainty.Own
  members: null
  passes: null
threshold:
  uncertainty: null
  cost: 500
  loss: 5000
  amount: null
  decision_sweep:
    _target_: fraudlab.evaluation.thresholds.Steps
    start: 0.0
    stop: 1.0
    steps: 101
  uncertainty_sweep:
    _target_: fraudlab.evaluation.thresholds.Steps
    start: 0.0
    stop: 1.0
    steps: 101
  _target_: fraudlab.evaluation.thresholds.Balanced
order: sample_first
seed: 0
triage:
  _target_: fraudlab.evaluation.triage.Triage
  missed: 0.05
  confidence: 0.9
  budget: 0.05
tune: false
tuning:
  _target_: fraudlab.search.tuning.Tuning
  trials: 20
  folds: 10
  space:
    max_depth:
      low: 1
      high: 30
    min_gain:
    - 0.0
    - 1.0e-08
    - 1.0e-06
    - 0.0001
    row_share:
      low: 0.2
      high: 1.0
      step: 0.01
    column_share:
      low: 0.2
      high: 1.0
      step: 0.01
    split_column_share:
      low: 0.2
      high: 1.0
      step: 0.01
    annealing:
    - 0.99
device: auto
workers: 1
cache: true
report: true
output_dir: outputs
mlflow:
  enabled: true
  experiment: fraudlab
