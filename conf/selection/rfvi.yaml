# Variable importance in a random forest.
_target_: fraudlab.selection.ForestImportance
keep: null  # the number of columns; null chooses it on held-out training claims
trees: 100
leaves: 16
proxy_rows: 3000  # the sample size of the proxy model that scores subsets
