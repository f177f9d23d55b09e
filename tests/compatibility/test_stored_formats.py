"""Models, run directories and an MLflow store that release 0.1.0 wrote."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.cli import main

NUMERIC_COLUMNS = ["score", "probability", "entropy", "sd", "mutual_information"]
EXACT_COLUMNS = ["claim_id", "flagged", "decision", "reason_1", "reason_2", "reason_3"]
MODEL_DIRECTORIES = {
    "logistic": "models/logistic",
    "rf": "models/rf",
    "som": "models/som",
    "blend": "models/blend",
    "refit": "refit",
    "sweep": "sweep/sampling=smote",
}


def assert_scores_match(actual, model_name):
    expected = pd.read_csv(f"expected/{model_name}.csv")
    np.testing.assert_allclose(actual[NUMERIC_COLUMNS], expected[NUMERIC_COLUMNS], atol=1e-5)
    for column in EXACT_COLUMNS:
        assert actual[column].fillna("").tolist() == expected[column].fillna("").tolist(), column


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


@pytest.mark.parametrize("model_name", MODEL_DIRECTORIES)
def test_load_format_1_model_scores_as_released(model_name, project):
    model = fraudlab.load(MODEL_DIRECTORIES[model_name])
    claims = pd.read_csv("unlabelled.csv", dtype=str, keep_default_na=False)
    scored = pd.concat(model.score(claims[index : index + 1]) for index in range(len(claims)))
    assert_scores_match(scored, model_name)


def test_score_command_format_1_run(project):
    assert main(["score", "sweep/sampling=smote", "unlabelled.csv", "-o", "scored.csv"]) == 0
    assert_scores_match(pd.read_csv("scored.csv"), "sweep")


@pytest.mark.parametrize("run_directory", ["sweep/sampling=smote", "refit"])
def test_refit_command_format_1_run(run_directory, project, quick_overrides, tmp_path):
    assert main(["refit", run_directory, "training.csv", *quick_overrides]) == 0

    (refitted,) = (tmp_path / "out").glob("*/refit")
    assert read_json(refitted / "metrics.json")["auroc"] > 0.7
    scores = fraudlab.load(refitted).score("unlabelled.csv").score
    assert scores.corr(pd.read_csv("expected/refit.csv").score) > 0.7


def test_report_command_format_1_sweep(project):
    shutil.move("sweep/tables", "released_tables")

    assert main(["report", "sweep"]) == 0

    page = Path("sweep/report.html").read_text(encoding="utf-8")
    for run_name in ("sampling=none", "sampling=smote"):
        assert f"{read_json(f'sweep/{run_name}/metrics.json')['auroc']:.3f}" in page
    for path in Path("released_tables").iterdir():
        assert Path("sweep/tables", path.name).is_file()
    assert any(Path("sweep/figures").iterdir())


@pytest.mark.parametrize(
    ("directory", "selector"),
    [("sweep/sampling=smote", "--id C200002 --reasons 2"), ("sweep", "--row 2 --runs 2")],
)
def test_explain_command_format_1_directory(directory, selector, project):
    assert main(["explain", directory, "unlabelled.csv", *selector.split(), "-o", "case.html"]) == 0

    page = Path("case.html").read_text(encoding="utf-8")
    expected = pd.read_csv("expected/sweep.csv").iloc[2]
    assert expected.claim_id in page
    assert expected.reason_1 in page


def test_run_keeps_format_1_file_and_field_names(dataset_overrides, quick_overrides):
    overrides = ["model=gbm", "model.trees=20", "split=forward", "dataset.protected=[sex]"]
    summary = fraudlab.run(
        [*quick_overrides, *dataset_overrides, *overrides, "sampling=none,smote"]
    )
    sweep_directory = summary.folder[0].parent

    readers = {".json": read_json, ".csv": pd.read_csv, ".parquet": pd.read_parquet}
    released = [Path("sweep", name) for name in ("sweep.json", "summary.csv", "audit.json")]
    released += [path for path in Path("sweep/sampling=none").iterdir() if path.suffix in readers]
    for path in released:
        read = readers[path.suffix]
        assert set(read(path)) <= set(read(sweep_directory / path.relative_to("sweep"))), path


def test_run_adds_to_format_1_mlflow_store(project, dataset_overrides):
    from mlflow import MlflowClient

    store = project / "outputs" / "mlflow.db"
    store.parent.mkdir()
    with closing(sqlite3.connect(store)) as database:
        database.executescript(gzip.decompress(Path("mlflow.sql.gz").read_bytes()).decode())
        released_ids = dict(database.execute("SELECT name, run_uuid FROM runs"))
    artifacts = store.with_name("mlflow-artifacts") / released_ids["sampling=smote"] / "artifacts"
    shutil.copytree("sweep/sampling=smote", artifacts)

    assert main(["run", *dataset_overrides, "model=logistic", "report=false", "workers=1"]) == 0

    client = MlflowClient(f"sqlite:///{store.as_posix()}")
    experiment_id = client.get_experiment_by_name("fraudlab").experiment_id
    runs = {run.info.run_id: run for run in client.search_runs([experiment_id])}
    assert {run.info.status for run in runs.values()} == {"FINISHED"}
    assert set(released_ids.values()) < set(runs)

    released = runs[released_ids["sampling=smote"]]
    assert released.data.metrics["auroc"] == read_json("sweep/sampling=smote/metrics.json")["auroc"]
    model_directory = client.download_artifacts(released.info.run_id, "model")
    assert_scores_match(fraudlab.load(model_directory).score("unlabelled.csv"), "sweep")

    (added,) = (run for run_id, run in runs.items() if run_id not in released_ids.values())
    assert added.data.params["model"] == "logistic"
    assert set(released.data.metrics) <= set(added.data.metrics)
    parent_tags = {"mlflow.parentRunId", "mlflow.runColor"}
    assert set(released.data.tags) - parent_tags <= set(added.data.tags)
    assert "metrics.json" in [file.path for file in client.list_artifacts(added.info.run_id)]
