# SMOTE, then edited nearest neighbours on both classes.
_target_: fraudlab.sampling.SmoteEnn
ratio: 1.0  # frauds per legitimate claim before cleaning
neighbours: 5
voters: 3
votes: 1  # voters of the other class at which a claim is removed
max_rows: 200000  # the limit on claims that are compared pairwise
