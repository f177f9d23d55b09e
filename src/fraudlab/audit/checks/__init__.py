"""One module for each family of audit checks."""
