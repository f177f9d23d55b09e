# Test rows influence no choice.
_target_: fraudlab.recipe.Protocol
name: strict
coding: levels               # ordered levels as ranks, the others as categories
decide_on: validation        # calibration, thresholds and the ranking of runs
select_on: training
stop_on: held_back           # training rows, held out before resampling
stopping_metric: logloss
holdout_validation: 0.2      # the fraction of split=holdout's training rows used for validation
uncertainty_threshold: null  # as many claims are uncertain as are misclassified
