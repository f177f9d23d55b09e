# Condensed nearest neighbour: keep the legitimate claims that define the class boundary.
_target_: fraudlab.sampling.CondensedNeighbours
max_rows: 200000  # the limit on claims that are compared pairwise
