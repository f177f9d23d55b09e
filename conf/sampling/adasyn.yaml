# ADASYN: SMOTE, weighted towards frauds with legitimate neighbours.
_target_: fraudlab.sampling.Adasyn
ratio: 1.0  # frauds per legitimate claim after resampling
neighbours: 5
max_rows: 200000  # the limit on claims that are compared pairwise
