# As published. Test rows influence choices, so the metrics are optimistic.
_target_: fraudlab.recipe.Protocol
name: paper
coding: codes                # integer codes for all levels
decide_on: test
select_on: all
stop_on: validation
stopping_metric: auc
holdout_validation: 0.0
uncertainty_threshold: 0.3
