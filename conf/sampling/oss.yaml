# One-sided selection: one condensing pass, then Tomek link removal.
_target_: fraudlab.sampling.OneSidedSelection
max_rows: 200000  # the limit on claims that are compared pairwise
