"""The explainer of LightGBM models."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from fraudlab.explain.base import Explainer, Importance
from fraudlab.explain.contributions import Contributions, Units
from fraudlab.explain.lightgbm_text import parse_tree_structure
from fraudlab.explain.tree_arrays import TreeArrays
from fraudlab.models.lightgbm_base import TreePredictor
from fraudlab.parallel import map_in_threads

if TYPE_CHECKING:
    from lightgbm import Booster

_LEAVES_PER_CHUNK = 1_000_000
_ROWS_PER_TREE_SHAP_CHUNK = 16


class TreeExplainer(Explainer):
    """Gives LightGBM's exact TreeSHAP values: log-odds for boosting, and scores for a forest."""

    predictor: TreePredictor

    def compute_shap(self, values: np.ndarray, permutation_count: int) -> Contributions:
        def explain_chunk(booster: "Booster", start: int) -> np.ndarray:
            chunk = values[start : start + _ROWS_PER_TREE_SHAP_CHUNK]
            return np.asarray(booster.predict(chunk, pred_contrib=True, num_threads=1))

        starts = range(0, len(values), _ROWS_PER_TREE_SHAP_CHUNK)
        # LightGBM appends the expected output as a last column.
        totals = np.zeros((len(values), self.feature_count + 1))
        for booster in self.predictor.boosters:
            chunks = map_in_threads(partial(explain_chunk, booster), starts)
            totals += self._get_tree_weight(booster) * np.concatenate(chunks)
        units: Units = "log-odds" if self.predictor.units == "log_odds" else "score"
        base = float(totals[0, -1]) + self.predictor.offset
        return Contributions(self.background.names, totals[:, :-1], base, units, "exact TreeSHAP")

    def approximate_shap(self, values: np.ndarray) -> np.ndarray:
        """Sum the path contributions of the leaves that each row reaches."""
        from scipy.sparse import csr_array

        tree_arrays = self._tree_arrays
        chunk_size = max(1, _LEAVES_PER_CHUNK // self.predictor.boosters[0].num_trees())

        def explain_chunk(start: int) -> np.ndarray:
            chunk = values[start : start + chunk_size]
            totals = np.zeros_like(chunk)
            for booster, arrays in zip(self.predictor.boosters, tree_arrays, strict=True):
                leaves = booster.predict(chunk, pred_leaf=True, num_threads=1)
                leaf_indices = (leaves + arrays.first_leaf_indices).ravel()
                is_reached = np.bincount(leaf_indices) > 0
                leaf_contributions = arrays.compute_path_contributions(
                    np.flatnonzero(is_reached), self.feature_count
                )
                # A sparse (row, reached leaf) matrix, with one entry per tree in each row.
                weights = np.full(len(leaf_indices), self._get_tree_weight(booster), np.float32)
                column_indices = (np.cumsum(is_reached) - 1)[leaf_indices]
                row_offsets = np.arange(len(chunk) + 1) * len(arrays.first_leaf_indices)
                totals += csr_array((weights, column_indices, row_offsets)) @ leaf_contributions
            return totals

        return np.concatenate(map_in_threads(explain_chunk, range(0, len(values), chunk_size)))

    def compute_importance(self) -> Importance:
        gains = [booster.feature_importance("gain") for booster in self.predictor.boosters]
        return Importance("split gain", np.sum(gains, axis=0))

    def estimate_score_cost(self) -> float:
        return sum(booster.num_trees() for booster in self.predictor.boosters) / 12

    def estimate_shap_cost(self, permutation_count: int) -> float:
        # TreeSHAP is linear in a tree's nodes and quadratic in its depth.
        depth = np.log2(self._mean_node_count + 1)
        return self.estimate_score_cost() * self._mean_node_count * depth**2 / 20

    @cached_property
    def _tree_arrays(self) -> list[TreeArrays]:
        boosters = self.predictor.boosters
        return [TreeArrays.from_structure(parse_tree_structure(booster)) for booster in boosters]

    @cached_property
    def _mean_node_count(self) -> float:
        return 2 * float(parse_tree_structure(self.predictor.boosters[0]).leaf_counts.mean())

    def _get_tree_weight(self, booster: "Booster") -> float:
        # LightGBM sums the contributions of a forest's trees, though it averages their outputs.
        averaged_tree_count = booster.num_trees() if self.predictor.units == "share" else 1
        return 1 / (averaged_tree_count * len(self.predictor.boosters))
