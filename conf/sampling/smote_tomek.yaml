# SMOTE, then removal of both endpoints of every Tomek link.
_target_: fraudlab.sampling.SmoteTomek
ratio: 1.0  # frauds per legitimate claim before cleaning
neighbours: 5
max_rows: 200000  # the limit on claims that are compared pairwise
