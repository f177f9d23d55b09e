# Exhaustive search over the columns with the highest split gain.
_target_: fraudlab.selection.Exhaustive
keep: null  # the number of columns; null chooses it on held-out training claims
shortlist: 8
fits: 255  # a shortlist with more subsets is an error
proxy_rows: 3000  # the sample size of the proxy model that scores subsets
