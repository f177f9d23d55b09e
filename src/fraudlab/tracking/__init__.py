"""Mirroring run directories to MLflow."""
