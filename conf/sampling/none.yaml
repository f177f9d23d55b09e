# No resampling.
_target_: fraudlab.sampling.NoSampling
