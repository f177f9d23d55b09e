# Random under-sampling: remove legitimate claims.
_target_: fraudlab.sampling.RandomUnder
ratio: 1.0  # frauds per legitimate claim after resampling
