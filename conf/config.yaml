defaults:
  - _self_
  - protocol: strict
  - dataset: synthetic
  - split: holdout
  - sampling: none
  - selection: none
  - model: mlp  # each model names its own default uq
  - threshold: balanced
  - experiment: null

order: sample_first
seed: 0
previous_model: null  # a run whose decisions selected the examined claims; those labels are excluded

triage:
  _target_: fraudlab.evaluation.triage.Triage
  missed: 0.05  # the maximum fraction of frauds that are cleared
  confidence: 0.9  # the probability with which that bound holds
  budget: 0.05  # the average fraction of claims that are investigated

tune: false
tuning:
  _target_: fraudlab.search.tuning.Tuning
  trials: 20
  folds: 10
  space: {}  # defined in the model's config file

device: auto  # CPU and GPU random number generators give different results

# These control where and how a command runs, and change no result.
workers: auto
cache: true
report: true
output_dir: outputs
mlflow:
  enabled: true
  experiment: fraudlab
