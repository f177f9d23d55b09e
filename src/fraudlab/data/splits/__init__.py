"""Splits of a table's rows into training, validation and test partitions."""

from fraudlab.data.splits.base import EARLY_STOPPING_FRACTION, FINAL_FOLD_NUMBER, Fold, Split
from fraudlab.data.splits.forward import Forward
from fraudlab.data.splits.random import Holdout, KFold, ThreeWay

__all__ = [
    "EARLY_STOPPING_FRACTION",
    "FINAL_FOLD_NUMBER",
    "Fold",
    "Forward",
    "Holdout",
    "KFold",
    "Split",
    "ThreeWay",
]
