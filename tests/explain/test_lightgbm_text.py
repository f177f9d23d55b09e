"""Fails if the installed LightGBM changes the undocumented model text that is parsed."""

import lightgbm
import numpy as np
import pytest

from fraudlab.explain.lightgbm_text import parse_tree_structure
from fraudlab.models.contract import Training
from fraudlab.models.forest import Forest
from fraudlab.models.gbm import GBM


def list_nodes(node):
    if "leaf_value" in node:
        return [node]
    return [node, *list_nodes(node["left_child"]), *list_nodes(node["right_child"])]


def encode_child(node):
    return ~node["leaf_index"] if "leaf_value" in node else node["split_index"]


@pytest.mark.parametrize("model_class", [GBM, Forest])
@pytest.mark.parametrize("min_gain", [0, 1e9], ids=["splits", "single leaf"])
def test_parse_tree_structure_matches_dump_model(claims, model_class, min_gain):
    model = model_class(trees=5, stopping_rounds=0, min_gain=min_gain)
    booster = model.fit(Training(claims, 0)).boosters[0]
    trees = booster.dump_model()["tree_info"]
    leaves, splits = [], []
    for tree in trees:
        nodes = list_nodes(tree["tree_structure"])
        tree_leaves = [node for node in nodes if "leaf_value" in node]
        leaves += sorted(tree_leaves, key=lambda node: node.get("leaf_index", 0))
        tree_splits = [node for node in nodes if "split_index" in node]
        splits += sorted(tree_splits, key=lambda node: node["split_index"])
    assert bool(splits) == (min_gain == 0)
    expected_arrays = {
        "leaf_counts": [tree["num_leaves"] for tree in trees],
        "leaf_values": [leaf["leaf_value"] for leaf in leaves],
        "leaf_row_counts": [leaf["leaf_count"] for leaf in leaves],
        "split_features": [split["split_feature"] for split in splits],
        "split_row_counts": [split["internal_count"] for split in splits],
        "children": [
            [encode_child(split[side]) for split in splits]
            for side in ("left_child", "right_child")
        ],
    }

    structure = parse_tree_structure(booster)

    for name, expected in expected_arrays.items():
        message = f"{name}, with LightGBM {lightgbm.__version__}"
        np.testing.assert_array_equal(getattr(structure, name), expected, err_msg=message)
