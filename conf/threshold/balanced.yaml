# Minimize the variance of accuracy, sensitivity and specificity.
defaults: [_sweeps, _self_]

_target_: fraudlab.evaluation.thresholds.Balanced
