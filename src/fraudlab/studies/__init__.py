"""Studies: the search for a table's best model, and the replications of three papers."""
