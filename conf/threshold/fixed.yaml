# Flag the claims whose score is at least a constant.
defaults: [_sweeps, _self_]

_target_: fraudlab.evaluation.thresholds.Fixed
value: 0.5
