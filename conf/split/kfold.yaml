# Every claim is tested once per repeat. The saved model is one more fit, on all claims.
_target_: fraudlab.data.splits.KFold
k: 5
repeats: 1
validation: 0.2 # a fraction of the claims outside each test fold
