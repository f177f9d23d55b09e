"""Executing planned runs and sweeps, and reading their directories."""
