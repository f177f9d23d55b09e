# Flag at most the fraction of claims that investigators can examine.
defaults: [_sweeps, _self_]

_target_: fraudlab.evaluation.thresholds.Budget
budget: ${triage.budget}
