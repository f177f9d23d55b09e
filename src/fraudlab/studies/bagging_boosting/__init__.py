"""Bagging against boosting (2024, doi:10.1080/08839514.2024.2355024), in five stages."""

from fraudlab.studies.bagging_boosting.study import run_study

__all__ = ["run_study"]
