# A chi-squared shortlist, then a genetic algorithm over its subsets.
_target_: fraudlab.selection.Genetic
keep: null  # the number of columns; null chooses it on held-out training claims
shortlist: 20
population: 20
mutation: 0.05  # the probability that a gene is flipped
fits: 140
proxy_rows: 3000  # the sample size of the proxy model that scores subsets
