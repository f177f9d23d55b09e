_target_: fraudlab.data.splits.ThreeWay
test: 0.15
validation: 0.15 # a fraction of all claims
