# Neighbourhood cleaning rule: remove legitimate claims that are misclassified or misclassify a fraud.
_target_: fraudlab.sampling.NeighbourhoodCleaning
neighbours: 3
max_rows: 200000  # the limit on claims that are compared pairwise
