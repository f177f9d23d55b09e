"""The boosted trees that the search evaluates, trained stepwise so that folds stop together."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.features.categorical import MAX_LEVEL_COUNT
from fraudlab.models.boosters import build_dataset, has_splittable_feature, parse_booster
from fraudlab.models.gbm import GBM
from fraudlab.models.lightgbm_base import TreePredictor

_LEAF_COUNT_BY_DEPTH = {1: 2, 2: 4, 3: 8, 4: 12, 6: 24, 9: 48, 14: 127}
DEPTHS = tuple(_LEAF_COUNT_BY_DEPTH)
_MAX_BIN_COUNT = 127
# A feature with many split points has a large best gain by chance alone, so its gain is reduced.
_GAIN_PENALTY = 0.15  # per natural log of the number of split points
_SPLIT_POINT_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class BoostingConfig:
    """The searched hyperparameters of boosted trees.

    Attributes:
        depth: One of `DEPTHS`, which also sets the maximum number of leaves.
        learning_rate, l2, min_rows, column_share: As in `GBM`.
        level_sets: Whether a categorical split may be any partition of the levels, not one-hot.
    """

    depth: int = 4
    learning_rate: float = 0.1
    l2: float = 1.0
    min_rows: int = 5
    column_share: float = 0.7
    level_sets: bool = False

    def __str__(self) -> str:
        """Return the description that run.json stores."""
        non_defaults = [
            f"{name}={value}"
            for name, value, default in (
                ("learning_rate", self.learning_rate, BoostingConfig.learning_rate),
                ("l2", self.l2, BoostingConfig.l2),
                ("min_rows", self.min_rows, BoostingConfig.min_rows),
                ("column_share", self.column_share, BoostingConfig.column_share),
                ("level_sets", self.level_sets, BoostingConfig.level_sets),
            )
            if value != default
        ]
        return ", ".join([f"trees of depth {self.depth}", *non_defaults])

    def get_lightgbm_parameters(self, claims: Claims, seed: int) -> dict[str, Any]:
        model = GBM(
            max_depth=self.depth,
            max_leaves=_LEAF_COUNT_BY_DEPTH[self.depth],
            min_rows=self.min_rows,
            row_share=0.85,
            column_share=self.column_share,
        )
        stride = 1 + len(claims) // _SPLIT_POINT_SAMPLE_ROWS
        sample = np.sort(claims.values[::stride], axis=0)
        split_point_counts = (sample[1:] > sample[:-1]).sum(axis=0).clip(1, _MAX_BIN_COUNT)
        gain_factors = 1 / (1 + _GAIN_PENALTY * np.log(split_point_counts))
        return model.get_lightgbm_parameters(claims, seed) | {
            "objective": "binary",
            "learning_rate": self.learning_rate,
            "lambda_l2": self.l2,
            "max_bin": _MAX_BIN_COUNT,
            "max_cat_to_onehot": 4 if self.level_sets else 2 * MAX_LEVEL_COUNT,
            "feature_contri": gain_factors.tolist(),
        }


class IncrementalBooster:
    """A booster whose training can be resumed, from any thread.

    Args:
        config: The hyperparameters.
        claims: The training claims.
        seed: The seed of row and column sampling.
        validation_set: The claims that `get_validation_scores` scores.
    """

    def __init__(
        self,
        config: BoostingConfig,
        claims: Claims,
        seed: int,
        validation_set: Claims | None = None,
    ) -> None:
        from lightgbm import Booster, Dataset

        parameters = config.get_lightgbm_parameters(claims, seed)
        dataset = build_dataset(claims, claims.known_labels, parameters)
        self.booster = Booster(parameters, dataset)
        if validation_set is not None:
            validation_dataset = Dataset(
                validation_set.values, validation_set.labels, reference=dataset, params=parameters
            )
            self.booster.add_valid(validation_dataset, "validation")
        self._is_constant = not has_splittable_feature(dataset)
        if self._is_constant:
            self.booster.update()

    def add_trees(self, tree_count: int) -> None:
        if self._is_constant:
            return
        # LightGBM's log level is thread-local, and the calling thread may have changed.
        self.booster.reset_parameter({"verbosity": -1})
        for _ in range(tree_count):
            self.booster.update()

    def get_validation_scores(self) -> np.ndarray:
        """Return the scores that LightGBM updates per tree but passes only to a custom metric."""
        captured = []

        def capture_scores(scores: np.ndarray, dataset: object) -> tuple[str, float, bool]:
            captured.append(scores.copy())
            return "", 0, True

        self.booster.eval_valid(capture_scores)
        return captured[0]

    def build_predictor(self, offset: float) -> TreePredictor:
        """Return the trees so far, with the log-odds `offset` added to the first tree's leaves."""
        booster = self.booster
        if offset:
            first_tree = booster.dump_model(num_iteration=1)["tree_info"][0]
            for leaf in range(first_tree["num_leaves"]):
                booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + offset)
        return TreePredictor((parse_booster(booster.model_to_string()),), "log_odds")
