"""Figures and pages of explanations: for a sweep's winner, and for one claim."""
