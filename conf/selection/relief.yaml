# ReliefF: favour columns that differ between neighbouring claims of different classes.
_target_: fraudlab.selection.Relief
keep: null  # the number of columns; null chooses it on held-out training claims
neighbours: 100
balanced: true  # weight both classes equally; false weights every claim equally, as skrebate does
pairs: 120000000  # above this number of pairs, a random sample of claims is scored
max_rows: 200000  # the limit on claims that are compared pairwise
proxy_rows: 3000  # the sample size of the proxy model that scores subsets
