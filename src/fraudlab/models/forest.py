"""The random forest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fraudlab import parallel
from fraudlab.data.claims import Claims
from fraudlab.models.boosters import build_dataset, train_booster
from fraudlab.models.contract import Training
from fraudlab.models.early_stopping import make_early_stopping
from fraudlab.models.lightgbm_base import TreeModel, TreePredictor
from fraudlab.seeding import derive_seed

if TYPE_CHECKING:
    from lightgbm import Booster

# Rounding gives a pure node a gain just above 0, which would split it.
_MIN_GAIN = 1e-9


@dataclass(frozen=True, kw_only=True)
class Forest(TreeModel):
    """A forest with one draw per group of `stopping_interval` trees. See `TreeModel`.

    Trees are fitted to the 0/1 labels by squared error. That selects the same splits as Gini
    impurity and, unlike the log-loss objective, gives each leaf its fraud rate. `trees` is rounded
    up to whole groups, so that every tree has the same weight in the mean of the draws.
    """

    trees: int = 500
    max_leaves: int = 1024
    row_share: float = 0.632
    column_share: float = 1.0
    split_column_share: float = 0.33
    stopping_tolerance: float = 1e-3

    def fit(self, training: Training) -> TreePredictor:
        fraud_rate = float(training.claims.known_labels.mean())
        early_stopping = make_early_stopping(training, self)
        score_sum = np.zeros(len(early_stopping.claims) if early_stopping else 0)
        groups: list[Booster] = []
        for group in self._train_groups(training.claims, fraud_rate, training.seed):
            groups.append(group)
            training.progress(len(groups) / self._group_count)
            if early_stopping:
                group_predictor = TreePredictor((group,), "share", fraud_rate)
                score_sum += group_predictor.draws(early_stopping.claims)[0]
                early_stopping.record_scores(score_sum / len(groups))
                if early_stopping.should_stop:
                    break
        training.progress(1)
        return TreePredictor(tuple(groups), "share", fraud_rate)

    @property
    def _group_size(self) -> int:
        return min(self.stopping_interval, self.trees)

    @property
    def _group_count(self) -> int:
        return math.ceil(self.trees / self._group_size)

    def _train_groups(self, claims: Claims, fraud_rate: float, seed: int) -> Iterator["Booster"]:
        """Yield groups lazily, training one per core at a time."""
        parameters: dict[str, Any] = self.get_lightgbm_parameters(claims, seed) | {
            "boosting": "rf",
            "objective": "l2",
            "boost_from_average": False,
            "min_gain_to_split": max(self.min_gain, _MIN_GAIN),
            # The default, 10, shrinks every leaf of a categorical split toward the overall rate.
            "cat_l2": 0,
            # Levels with fewer rows in a node are never ordered by fraud rate; the default is 10.
            # A value of 0 would order absent levels too, by 0/0.
            "cat_smooth": 1e-6,
        }
        if self.column_share == 1:
            # LightGBM rejects a forest that samples neither rows nor columns.
            parameters["bagging_fraction"] = min(parameters["bagging_fraction"], 0.999)
        # A first tree without a split predicts 0, which on centered labels is the fraud rate.
        dataset = build_dataset(claims, claims.known_labels - fraud_rate, parameters)

        def train_group(group_index: int) -> "Booster":
            group_parameters = parameters | {"seed": derive_seed(seed, group_index)}
            # This advances the column sampler, so the trees of a seed depend on it.
            resets = [{"verbosity": parameters["verbosity"]}]
            return train_booster(group_parameters, dataset, self._group_size, resets=resets)

        group_indices = range(self._group_count)
        batch_size = parallel.get_cpu_count()
        for start in group_indices[::batch_size]:
            yield from parallel.map_in_threads(
                train_group, group_indices[start : start + batch_size]
            )
