"""Comparing new claims and their labels with those that a model was built from."""
