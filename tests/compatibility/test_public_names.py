"""The commands, config keys and Python names that release 0.1.0 documents."""

import inspect
import json
import re
import runpy
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hydra.utils import get_class

import fraudlab
from fraudlab.cli import main

CONFIG_KEYS = json.loads((Path(__file__).parent / "format-1/config_keys.json").read_text())
READING_FLAGS = "--sheet --header --separator --encoding --decimal --day-first --trust --config-dir"
COMMAND_FLAGS = {
    "run": "-m --multirun -c --cfg --config-dir",
    "inspect": "--target --positive --negative -o --output --force",
    "study": "--config-dir",
    "score": f"-o --output --missed --budget --top --keep --reasons {READING_FLAGS}",
    "explain": f"--id --row -o --output --reasons --runs {READING_FLAGS}",
    "refit": "--trust --config-dir",
    "report": "",
    "cache": "--limit --clear",
    "ui": "--port",
}
# The names that no option of a config group has as its `_target_`.
IMPORT_PATHS = [
    "fraudlab.evaluation.thresholds.Steps",
    "fraudlab.evaluation.triage.Triage",
    "fraudlab.models.contract.Model",
    "fraudlab.models.contract.Predictor",
    "fraudlab.models.contract.Training",
    "fraudlab.models.contract.UncertaintyMethod",
    "fraudlab.models.estimator.Estimator",
    "fraudlab.scoring.serving._load_pyfunc",
    "fraudlab.search.tuning.Tuning",
]


@pytest.mark.parametrize("command", COMMAND_FLAGS)
def test_command_has_released_flags(command, capsys):
    with pytest.raises(SystemExit) as exit_info:
        main([command, "--help"])
    assert exit_info.value.code == 0
    option_lines = re.findall(r"(?m)^  (-\S.*?)(?:  |$)", capsys.readouterr().out)
    flags = re.findall(r"(?:^|, )(-[\w-]+)", ", ".join(option_lines))
    assert set(COMMAND_FLAGS[command].split()) <= set(flags)


@pytest.mark.parametrize(
    ("study", "override", "accepted_range"),
    [
        ("best", "budget_seconds=-1", "0"),
        ("uncertainty", "seeds=0", "1"),
        ("bagging-boosting", "tune_per=fold", "seed"),
        ("feature-map", "seeds=0", "1"),
    ],
)
def test_study_command_validates_released_setting(
    study, override, accepted_range, dataset_overrides, quick_overrides, capsys
):
    assert main(["study", study, *dataset_overrides, *quick_overrides, override]) == 1
    key = override.partition("=")[0]
    assert re.search(rf"{key}\b.*must.*{accepted_range}", capsys.readouterr().err)


def test_run_script_prints_released_top_level_keys(project, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["run.py", "--cfg", "job"])
    with pytest.raises(SystemExit) as exit_info:
        runpy.run_path(str(Path(__file__).parents[2] / "run.py"), run_name="__main__")
    assert not exit_info.value.code

    config = yaml.safe_load(capsys.readouterr().out)
    released = yaml.safe_load(Path("sweep/sampling=none/config.yaml").read_text())
    assert set(released) <= set(config)
    for section in ("triage", "tuning", "mlflow"):
        assert set(released[section]) <= set(config[section])


@pytest.mark.parametrize("choice", CONFIG_KEYS)
def test_config_option_keeps_target_and_keys(choice, capsys):
    target, *keys = CONFIG_KEYS[choice]
    assert main(["run", "-c", "job", choice]) == 0

    section = yaml.safe_load(capsys.readouterr().out)[choice.partition("=")[0]]
    assert section["_target_"] == target
    assert set(keys) <= set(section)
    assert set(keys) <= set(inspect.signature(get_class(target)).parameters)


@pytest.mark.parametrize("path", IMPORT_PATHS)
def test_import_path_exists(path):
    module_name, _, name = path.rpartition(".")
    assert callable(getattr(import_module(module_name), name))


def test_oracle_dataset_reads_fraudlab_data(tmp_path, quick_overrides, monkeypatch):
    monkeypatch.setenv("FRAUDLAB_DATA", str(tmp_path))
    (tmp_path / "fraud_oracle.csv").write_text("first_column,second_column\n1,2\n3,4\n")
    with pytest.raises(fraudlab.UserError, match="first_column"):
        fraudlab.run(["dataset=oracle", *quick_overrides], quiet=True)


def test_score_command_applies_released_flags(project):
    claims = pd.read_csv("unlabelled.csv", parse_dates=["claim_date"], dtype={"age": "Int64"})
    text = claims.to_csv(sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    Path("export.csv").write_text(f"Données\n{text}", encoding="cp1252")
    reading = "--header 2 --separator semicolon --encoding cp1252 --decimal comma --day-first true"
    output = "-o scored.csv --missed 2% --budget 20% --top 5 --keep region --reasons 1"

    assert main(f"score models/logistic export.csv {reading} {output}".split()) == 0

    scored = pd.read_csv("scored.csv")
    expected = (
        pd.read_csv("expected/logistic.csv").assign(region=claims.region).nlargest(5, "score")
    )
    np.testing.assert_allclose(scored.score, expected.score, atol=1e-5)
    assert scored.region.tolist() == expected.region.tolist()
    assert [name for name in scored if name.startswith("reason_")] == ["reason_1"]


def test_inspect_command_applies_released_flags(project):
    Path("claims.yaml").write_text("edited: true\n")
    flags = "--target fraud --positive 1 --negative 0 -o claims.yaml --force"
    assert main(f"inspect training.csv {flags}".split()) == 0
    assert "target: fraud" in Path("claims.yaml").read_text(encoding="utf-8")


def test_python_api_scores_and_explains(project):
    from fraudlab.explain import shap_values

    model = fraudlab.load("models/logistic", classes=[])
    scored = model.score("unlabelled.csv", missed=0.02, budget=0.1, top=4, keep=["age"], reasons=1)
    assert len(scored) == 4
    assert all(isinstance(note, str) for note in scored.attrs["notes"])

    claims = model.read("unlabelled.csv", separator="comma").claims(slice(5))
    attribution = shap_values(model.scorer, claims)
    assert attribution.values.shape == (5, len(attribution.names))
    assert attribution.units == "log-odds"
    log_odds = attribution.base + attribution.values.sum(axis=1)
    expected = pd.read_csv("expected/logistic.csv").score[:5]
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), expected, atol=1e-5)


def test_python_api_audits_data_frame(project):
    from fraudlab.audit import audit
    from fraudlab.cache import Cache
    from fraudlab.data.dataset import Dataset
    from fraudlab.data.splits import Holdout

    frame = pd.read_csv("training.csv")
    frame["recovered"] = frame.amount * frame.fraud
    table = Dataset(target="fraud").table_of(frame)
    concerns = audit(table, Holdout(), seed=0, cache=Cache()).concerns
    found = [(concern.check, concern.severity, tuple(concern.columns)) for concern in concerns]
    assert ("leak", "serious", ("recovered",)) in found
    assert all(concern.message for concern in concerns)
