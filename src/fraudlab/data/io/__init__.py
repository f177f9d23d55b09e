"""Reading files and DataFrames into raw tables of text."""
