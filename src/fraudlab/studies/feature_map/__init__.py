"""Brockett, Xia and Derrig (1998): the consistency of a feature map and of human assessors."""

from fraudlab.studies.feature_map.study import run_study

__all__ = ["run_study"]
