"""The hyperparameters and the predictor that the forest and the GBM have in common."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from fraudlab.atomic_io import read_json
from fraudlab.data.claims import Claims
from fraudlab.models.boosters import parse_booster
from fraudlab.validation import check_choice, check_integer, check_number

if TYPE_CHECKING:
    from lightgbm import Booster

_MAX_LEAF_COUNT = 131_072  # LightGBM's own limit
_MAX_TREE_COUNT = 100_000


@dataclass(frozen=True, eq=False)
class TreePredictor:
    """Fitted trees. A draw is `offset` plus one booster's prediction.

    Attributes:
        boosters: One per draw.
        units: What the leaves hold: "log_odds", which a booster sums, or "share", a fraud rate
            less `offset`, which it averages.
        offset: A constant, in units of the score.
    """

    boosters: tuple["Booster", ...]
    units: Literal["log_odds", "share"]
    offset: float = 0.0

    thread_safe = True

    def draws(self, claims: Claims) -> np.ndarray:
        scores = [booster.predict(claims.values, num_threads=1) for booster in self.boosters]
        return np.clip(np.array(scores) + self.offset, 0, 1, dtype=np.float32)

    def save(self, directory: Path) -> None:
        stored = {"boosters": len(self.boosters), "units": self.units, "offset": self.offset}
        (directory / "trees.json").write_text(json.dumps(stored))
        for index, booster in enumerate(self.boosters):
            (directory / f"booster-{index}.txt").write_bytes(booster.model_to_string().encode())

    @classmethod
    def load(cls, directory: Path) -> Self:
        stored = read_json(directory / "trees.json")
        paths = (directory / f"booster-{index}.txt" for index in range(stored["boosters"]))
        boosters = tuple(parse_booster(path.read_text()) for path in paths)
        return cls(boosters, stored["units"], stored["offset"])


@dataclass(frozen=True, kw_only=True)
class TreeModel:
    """The hyperparameters of a tree ensemble.

    Attributes:
        trees: The maximum number of trees.
        max_depth: The maximum depth of a tree.
        max_leaves: The maximum number of leaves of a tree.
        min_rows: The minimum number of training rows in a leaf.
        min_gain: The minimum reduction in loss of a split.
        row_share: The fraction of rows that is sampled for each tree.
        column_share: The fraction of columns that is sampled for each tree.
        split_column_share: The fraction of a tree's columns that is sampled for each split.
        stopping_metric: "logloss" or "auc", on the early stopping set.
        stopping_interval: The number of trees between evaluations of the metric.
        stopping_rounds: The window of the metric's moving average; 0 disables early stopping.
        stopping_tolerance: The minimum relative improvement of the moving average.
    """

    trees: int
    max_depth: int = 30
    max_leaves: int
    min_rows: int = 10
    min_gain: float = 0.0
    row_share: float
    column_share: float
    split_column_share: float
    stopping_metric: str = "logloss"
    stopping_interval: int = 10
    stopping_rounds: int = 5
    stopping_tolerance: float

    thread_safe = True

    def __post_init__(self) -> None:
        check_integer("model.trees", self.trees, maximum=_MAX_TREE_COUNT)
        check_integer("model.max_depth", self.max_depth, maximum=_MAX_TREE_COUNT)
        check_integer("model.max_leaves", self.max_leaves, minimum=2, maximum=_MAX_LEAF_COUNT)
        check_integer("model.min_rows", self.min_rows, maximum=10**9)
        check_number("model.min_gain", self.min_gain, 0, np.inf, brackets="[)")
        check_number("model.row_share", self.row_share, 0, 1, brackets="(]")
        check_number("model.column_share", self.column_share, 0, 1, brackets="(]")
        check_number("model.split_column_share", self.split_column_share, 0, 1, brackets="(]")
        check_choice("model.stopping_metric", self.stopping_metric, ("logloss", "auc"))
        check_integer("model.stopping_interval", self.stopping_interval, maximum=_MAX_TREE_COUNT)
        check_integer(
            "model.stopping_rounds", self.stopping_rounds, minimum=0, maximum=_MAX_TREE_COUNT
        )
        check_number("model.stopping_tolerance", self.stopping_tolerance, 0, 1, brackets="[)")

    @property
    def stops_early(self) -> bool:
        return self.stopping_rounds > 0

    def get_lightgbm_parameters(
        self, claims: Claims, seed: int, thread_count: int = 1
    ) -> dict[str, Any]:
        # LightGBM allocates memory for `num_leaves` leaves, so allow no more than can occur.
        reachable_leaf_count = min(2 ** min(self.max_depth, 20), len(claims) // self.min_rows)
        # An empty row sample is a fatal error in LightGBM.
        min_row_fraction = min(30 / len(claims), 0.9)
        return {
            "max_depth": self.max_depth,
            "num_leaves": max(min(self.max_leaves, reachable_leaf_count), 2),
            "min_data_in_leaf": self.min_rows,
            "min_gain_to_split": self.min_gain,
            "bagging_fraction": max(self.row_share, min_row_fraction),
            "bagging_freq": 1,
            "feature_fraction": self.column_share,
            "feature_fraction_bynode": self.split_column_share,
            # The default, 100, prevents most categorical splits in a small table.
            "min_data_per_group": self.min_rows,
            "feature_pre_filter": False,
            "metric": "none",
            "seed": seed,
            "verbosity": -1,
            "num_threads": thread_count,
            # These three make the order of summation independent of the thread count.
            "deterministic": True,
            "force_col_wise": True,
            "is_enable_sparse": False,
        }
