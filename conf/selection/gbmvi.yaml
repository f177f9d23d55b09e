# Variable importance in boosted trees.
_target_: fraudlab.selection.BoostingImportance
keep: null  # the number of columns; null chooses it on held-out training claims
trees: 100
leaves: 8
proxy_rows: 3000  # the sample size of the proxy model that scores subsets
