"""Applying a saved model to new claims: reading, decisions, the output table and its summary."""
