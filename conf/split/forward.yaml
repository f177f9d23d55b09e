# Out-of-time validation: train on earlier claims and test on later ones, by dataset.time.
_target_: fraudlab.data.splits.Forward
test: 0.25 # the fraction of claims, taken from the end
whole_periods: true # start the test with a year or a month, if one begins near that fraction
test_from: null # or name its first period: 1996, 2015-02, 2015-02-14
validation: 0.2 # the latest fraction of the claims before the test
