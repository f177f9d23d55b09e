# Tomek links: remove each legitimate claim that is a fraud's mutual nearest neighbour.
_target_: fraudlab.sampling.TomekLinks
max_rows: 200000  # the limit on claims that are compared pairwise
