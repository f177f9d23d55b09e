# @package _global_
defaults: [/uq: own]

model:
  _target_: fraudlab.models.logistic.Logistic
  l2: 10.0

tuning:
  space:
    l2: {low: 0.01, high: 1000.0, log: true}
