# Edited nearest neighbours: remove legitimate claims with frauds among their neighbours.
_target_: fraudlab.sampling.EditedNeighbours
neighbours: 3
votes: 1  # fraud neighbours at which a claim is removed; 2 is Wilson's majority vote
max_rows: 200000  # the limit on claims that are compared pairwise
