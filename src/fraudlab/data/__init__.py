"""Data sources, schemas, tables, splits and synthetic data sets."""
