"""Hyperparameter tuning and model search, on training rows only."""
