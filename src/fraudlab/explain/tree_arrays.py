"""A booster's nodes as flat arrays, for Shapley values along the path from a leaf to its root."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlab.explain.lightgbm_text import BoosterStructure

# Three-point Gauss-Legendre quadrature on [0, 1].
_QUADRATURE_POINTS = np.array([0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5])
_QUADRATURE_WEIGHTS = np.array([5, 8, 5]) / 18


@dataclass(frozen=True, eq=False)
class TreeArrays:
    """The nodes of all trees under one index: first the leaves, tree by tree, then the splits.

    Attributes:
        first_leaf_indices: The node index of each tree's first leaf.
        parent_indices: Each node's parent. A root is its own parent.
        parent_features: The feature that each node's parent splits on.
        row_fractions: Each node's fraction of its parent's training rows.
        output_changes: Each node's mean output minus that of its parent.
    """

    first_leaf_indices: np.ndarray
    parent_indices: np.ndarray
    parent_features: np.ndarray
    row_fractions: np.ndarray
    output_changes: np.ndarray

    @classmethod
    def from_structure(cls, structure: BoosterStructure) -> Self:
        leaf_counts = structure.leaf_counts
        total_leaf_count = len(structure.leaf_values)
        node_count = total_leaf_count + len(structure.split_features)
        first_leaf_indices = np.cumsum(leaf_counts) - leaf_counts

        tree_by_split = np.repeat(np.arange(len(leaf_counts)), leaf_counts - 1)
        leaf_offsets = first_leaf_indices[tree_by_split]
        # Each earlier tree has one split fewer than it has leaves.
        split_offsets = total_leaf_count + leaf_offsets - tree_by_split
        children = structure.children
        child_indices = np.where(children < 0, leaf_offsets + ~children, split_offsets + children)
        parent_indices = np.arange(node_count)
        parent_indices[child_indices] = np.arange(total_leaf_count, node_count)
        parent_features = np.zeros_like(parent_indices)
        parent_features[child_indices] = structure.split_features

        row_counts = np.concatenate([structure.leaf_row_counts, structure.split_row_counts])
        row_counts = np.maximum(row_counts, 1)
        mean_outputs = _compute_mean_outputs(structure.leaf_values, row_counts, parent_indices)
        return cls(
            first_leaf_indices,
            parent_indices,
            parent_features,
            row_fractions=row_counts / row_counts[parent_indices],
            output_changes=mean_outputs - mean_outputs[parent_indices],
        )

    def compute_path_contributions(
        self, leaf_indices: np.ndarray, feature_count: int
    ) -> np.ndarray:
        """Return the Shapley values of the splits above each leaf, as (leaf, feature).

        Each subtree off the path is replaced by its mean output. A Shapley value is the integral of
        the marginal contribution over the probability that a split's outcome is known (Owen, 1972).
        """
        known_probability = _QUADRATURE_POINTS[:, None]
        path = self._trace_to_roots(leaf_indices)

        def compute_edge_probability(nodes: np.ndarray) -> np.ndarray:
            return known_probability + (1 - known_probability) * self.row_fractions[nodes]

        # The probability of reaching the current node, and the expected output change below it.
        reach_probability = np.prod([compute_edge_probability(nodes) for nodes in path], axis=0)
        subtree_change = np.zeros_like(reach_probability)
        contributions = np.zeros((len(leaf_indices), feature_count), np.float32)
        row_indices = np.arange(len(leaf_indices))
        for nodes in path:
            edge_probability = compute_edge_probability(nodes)
            edge_change = self.output_changes[nodes]
            reach_probability /= edge_probability
            off_path_fraction = 1 - self.row_fractions[nodes]
            marginals = reach_probability * (edge_change + off_path_fraction * subtree_change)
            contributions[row_indices, self.parent_features[nodes]] += (
                _QUADRATURE_WEIGHTS @ marginals
            )
            subtree_change = known_probability * edge_change + edge_probability * subtree_change
        return contributions

    def _trace_to_roots(self, leaf_indices: np.ndarray) -> list[np.ndarray]:
        """Return the leaves, their parents, and so on until every path has reached its root."""
        path = [leaf_indices]
        while (self.parent_indices[path[-1]] != path[-1]).any():
            path.append(self.parent_indices[path[-1]])
        return path


def _compute_mean_outputs(
    leaf_values: np.ndarray, row_counts: np.ndarray, parent_indices: np.ndarray
) -> np.ndarray:
    """Return each node's mean leaf value, weighted by training rows.

    LightGBM's `internal_value` differs, because the L2 penalty shrinks it less than the leaves.
    """
    nodes = np.arange(len(leaf_values))
    leaf_totals = leaf_values * row_counts[nodes]
    totals = np.zeros(len(row_counts))
    while len(nodes):
        totals += np.bincount(nodes, leaf_totals, len(row_counts))
        has_parent = parent_indices[nodes] != nodes
        nodes = parent_indices[nodes[has_parent]]
        leaf_totals = leaf_totals[has_parent]
    return totals / row_counts
