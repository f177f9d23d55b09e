"""Parsing text cells as numbers, dates, durations and booleans."""
