_target_: fraudlab.data.splits.Holdout
test: 0.3
validation: ${protocol.holdout_validation} # a fraction of the other 70%
