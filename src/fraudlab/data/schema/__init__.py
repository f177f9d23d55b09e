"""Inferring and declaring the role of each column."""
