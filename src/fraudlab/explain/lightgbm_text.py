"""The tree structure of a LightGBM booster, parsed from its model text.

LightGBM does not document this format, so a test compares the result with `Booster.dump_model`.
That public method builds a dict per node, which is much slower for a forest.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from lightgbm import Booster


@dataclass(frozen=True, eq=False)
class BoosterStructure:
    """The arrays of all trees, concatenated in tree order.

    Attributes:
        leaf_counts: The number of leaves of each tree. A tree has one split fewer.
        leaf_values: The output of each leaf.
        leaf_row_counts: The number of training rows in each leaf.
        split_features: The feature index of each split.
        split_row_counts: The number of training rows at each split.
        children: The left and right child of each split, of shape (2, split_count), indexed within
            its tree. A value i >= 0 is split i, and a negative value is leaf ~i.
    """

    leaf_counts: np.ndarray
    leaf_values: np.ndarray
    leaf_row_counts: np.ndarray
    split_features: np.ndarray
    split_row_counts: np.ndarray
    children: np.ndarray


def parse_tree_structure(booster: "Booster") -> BoosterStructure:
    text = booster.model_to_string()

    def parse_array(key: str, dtype: type = int) -> np.ndarray:
        lines = re.findall(f"\n{key}=(.+)", text)
        return np.fromstring(" ".join(lines), dtype, sep=" ")

    return BoosterStructure(
        leaf_counts=parse_array("num_leaves"),
        leaf_values=parse_array("leaf_value", float),
        leaf_row_counts=parse_array("leaf_count"),
        split_features=parse_array("split_feature"),
        split_row_counts=parse_array("internal_count"),
        children=np.stack([parse_array("left_child"), parse_array("right_child")]),
    )
