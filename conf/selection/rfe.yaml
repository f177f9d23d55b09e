# Recursive feature elimination: refit and drop the column with the lowest gain.
_target_: fraudlab.selection.RecursiveElimination
keep: null  # the number of columns; null chooses it on held-out training claims
fits: 100
proxy_rows: 3000  # the sample size of the proxy model that scores subsets
