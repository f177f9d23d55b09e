# Maximize the recovered amounts minus the investigation costs.
defaults: [_sweeps, _self_]

_target_: fraudlab.evaluation.thresholds.Cost
