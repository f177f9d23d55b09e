# Hill climbing: add or drop one column at a time while the validation AUROC improves.
_target_: fraudlab.selection.HillClimbing
keep: null  # the number of columns; null chooses it on held-out training claims
fits: 150
proxy_rows: 3000  # the sample size of the proxy model that scores subsets
