# Chi-squared test of each column against the label.
_target_: fraudlab.selection.ChiSquared
keep: null  # the number of columns; null chooses it on held-out training claims
bins: 10
proxy_rows: 3000  # the sample size of the proxy model that scores subsets
