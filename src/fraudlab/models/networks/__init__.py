"""Multilayer perceptrons: hyperparameters, batched training in torch, and scoring in NumPy."""
