"""Composing Hydra configs into run specifications, and planning sweeps."""
