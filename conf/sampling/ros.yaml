# Random over-sampling: duplicate frauds.
_target_: fraudlab.sampling.RandomOver
ratio: 1.0  # frauds per legitimate claim after resampling
