import json
from pathlib import Path

import numpy as np
import pytest

from fraudlab.features.preprocessor import Preprocessor
from fraudlab.features.serialization import deserialize_preprocessor, serialize_preprocessor

FORMAT_1_SCORERS = sorted(Path(__file__).parents[1].glob("*/format-1/**/scorer.json"))


@pytest.mark.parametrize("path", FORMAT_1_SCORERS, ids=lambda path: path.parent.name)
def test_serialize_preprocessor_reproduces_format_1(path):
    stored = json.loads(path.read_text())["preparation"]
    preprocessor = deserialize_preprocessor(stored, path.parent)
    assert serialize_preprocessor(preprocessor, path.parent) == stored


def test_serialize_preprocessor_writes_expected_keys(make_table, tmp_path):
    table = make_table({"police": ["yes", "no"] * 5})
    stored = serialize_preprocessor(Preprocessor.fit(table, np.arange(10)), tmp_path)
    assert list(stored) == ["features", "sources", "id", "target"]
    assert stored["features"][0] == {
        "name": "police",
        "role": "category",
        "levels": ["no", "yes"],
        "flag": {"meaning": "yes", "values": [1], "degrees": []},
        "kind": "level",
        "sources": ["police"],
        "codes": {"no": 0, "yes": 1},
    }
    assert not list(tmp_path.iterdir())
