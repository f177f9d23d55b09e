# The parameters of every threshold rule.
uncertainty: ${protocol.uncertainty_threshold}  # in bits of entropy
cost: 500  # of one investigation
loss: 5000  # the amount that detecting one fraud saves
amount: null  # or the column with that amount for each claim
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
