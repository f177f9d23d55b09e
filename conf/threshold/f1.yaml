# Maximize the F1 score.
defaults: [_sweeps, _self_]

_target_: fraudlab.evaluation.thresholds.F1
