"""The search for a table's best model, within a time budget."""

from fraudlab.studies.best.study import run_study

__all__ = ["run_study"]
