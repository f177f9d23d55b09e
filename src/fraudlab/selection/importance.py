"""Embedded selectors, which rank columns by their fraction of a tree ensemble's split gain."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.selection.base import Ranker
from fraudlab.selection.subset_scorer import fit_booster
from fraudlab.validation import check_integer


@dataclass(kw_only=True)
class BoostingImportance(Ranker):
    """Score each column by its split gain in gradient-boosted trees.

    Attributes:
        trees: The number of trees.
        leaves: The maximum number of leaves per tree. Large trees also split on noise.
    """

    trees: int = 100
    leaves: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("selection.trees", self.trees, maximum=10_000)
        check_integer("selection.leaves", self.leaves, minimum=2, maximum=4_096)

    def score(self, claims: Claims, rng: np.random.Generator) -> np.ndarray:
        column_count = len(claims.columns)
        params = {"num_leaves": self.leaves, "max_bin": 31, "seed": int(rng.integers(2**31))}
        params |= self._make_ensemble_params(column_count)
        booster = fit_booster(claims, range(column_count), self.trees, params)
        gains = booster.feature_importance("gain")
        return gains / gains.sum() if gains.any() else gains

    def _make_ensemble_params(self, column_count: int) -> dict[str, Any]:
        return {"learning_rate": 0.05, "lambda_l2": 10, "feature_fraction_bynode": 0.5}


@dataclass(kw_only=True)
class ForestImportance(BoostingImportance):
    """Score each column by its decrease in Gini impurity in a random forest.

    Attributes:
        leaves: The maximum number of leaves per tree.
    """

    leaves: int = 16

    def _make_ensemble_params(self, column_count: int) -> dict[str, Any]:
        return {
            "boosting": "rf",
            "objective": "regression",  # on 0/1 labels, squared error is proportional to Gini
            "bagging_fraction": 0.632,  # the fraction of distinct rows in a bootstrap sample
            "bagging_freq": 1,
            "feature_fraction_bynode": 1 / math.sqrt(column_count),
        }
