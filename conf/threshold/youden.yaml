# Maximize Youden's J: sensitivity plus specificity.
defaults: [_sweeps, _self_]

_target_: fraudlab.evaluation.thresholds.Youden
