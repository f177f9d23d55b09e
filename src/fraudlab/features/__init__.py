"""Transforming a table's columns into model features, fitted on training rows only."""
