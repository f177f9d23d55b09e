# @package _global_
defaults: [/uq: own]

model:
  _target_: fraudlab.search.blend.Blend
  budget_seconds: 300  # per fit, for the search and the members; a converged search ends sooner
  members: 10          # each gives one draw; very large candidates get as few as 4
  folds: 4             # within the training rows: temporal under split=forward, otherwise random
