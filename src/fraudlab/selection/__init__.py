"""Feature selectors, which rank the columns and keep a subset. A category is one column.

To add one, subclass `Ranker` and implement `score`, or subclass `Selector` and implement
`search_subsets`. Then name the class as `_target_` in `selection/<option>.yaml`.
"""

from fraudlab.selection.adapter import SklearnSelector, apply_selector, is_selector_active
from fraudlab.selection.base import NoSelection, Ranker, Selector
from fraudlab.selection.chi_squared import ChiSquared
from fraudlab.selection.importance import BoostingImportance, ForestImportance
from fraudlab.selection.relief import Relief
from fraudlab.selection.result import Selection
from fraudlab.selection.wrappers import Exhaustive, Genetic, HillClimbing, RecursiveElimination

__all__ = [
    "BoostingImportance",
    "ChiSquared",
    "Exhaustive",
    "ForestImportance",
    "Genetic",
    "HillClimbing",
    "NoSelection",
    "Ranker",
    "RecursiveElimination",
    "Relief",
    "Selection",
    "Selector",
    "SklearnSelector",
    "apply_selector",
    "is_selector_active",
]
