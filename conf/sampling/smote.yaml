# SMOTE: synthesize frauds by interpolating between neighbouring frauds.
_target_: fraudlab.sampling.Smote
ratio: 1.0  # frauds per legitimate claim after resampling
neighbours: 5
max_rows: 200000  # the limit on claims that are compared pairwise
