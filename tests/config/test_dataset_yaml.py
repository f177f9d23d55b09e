import re

import pandas as pd
import pytest
from omegaconf import OmegaConf

from fraudlab.audit import Audit
from fraudlab.config.dataset_yaml import is_unedited, render_dataset_yaml
from fraudlab.data.dataset import Dataset


@pytest.fixture(scope="module")
def table():
    return Dataset(target="y").table_of(pd.DataFrame({"x": [1.5, 2.5] * 4, "y": [0, 1] * 4}))


@pytest.mark.parametrize(
    "text", ["Yes", "null", "1e3", "007", "${x}", r"C:\${x}", "a: b # c", 'é "\n', "x " * 60]
)
def test_render_dataset_yaml_round_trips_any_text(table, text):
    settings = {"path": text, "drop": [text], "header": False, "missing": {text: [0, text]}}
    written = OmegaConf.create(render_dataset_yaml(settings, table, Audit(())))
    assert OmegaConf.to_container(written, resolve=True) == settings | {"roles": None}


def test_render_dataset_yaml_suggests_only_equivalent_roles():
    days = ["Monday", "Tuesday", "Wednesday", "Friday"] * 25
    frame = pd.DataFrame(
        {"claim_id": range(100), "day": ["0", *days[1:]], "x": [1.5, 2.5] * 50, "y": [0, 1] * 50}
    )
    inferred = Dataset(target="y").table_of(frame)
    text = re.sub(
        r"(?m)^  # (?!COLUMN)", "  ", render_dataset_yaml({"target": "y"}, inferred, Audit(()))
    )
    roles = OmegaConf.to_container(OmegaConf.create(text))["roles"]
    declared = Dataset(target="y", roles=roles).table_of(frame)
    assert roles == {"x": "number"}
    assert declared.fingerprint == inferred.fingerprint


def test_is_unedited_detects_any_edit(table):
    text = render_dataset_yaml({"target": "y"}, table, Audit(()))
    assert is_unedited(text)
    edits = (text + "# mine\n", text.replace("# id:", "id:"), "target: y\n", "")
    assert not any(map(is_unedited, edits))
