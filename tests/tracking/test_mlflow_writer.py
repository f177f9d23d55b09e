"""Shared, moved and deleted MLflow records, written by `MlflowWriter` in this process."""

import shutil
from pathlib import Path

import pytest
from mlflow import MlflowClient
from mlflow.entities import ViewType

from fraudlab.cli import main
from fraudlab.tracking.artifacts import repair_artifact_uris
from fraudlab.tracking.database import open_database
from fraudlab.tracking.mlflow_writer import MlflowWriter
from fraudlab.tracking.store import format_sqlite_uri, get_store_uri

COMMAND = ("run", "-m", "model=logistic", "dataset.rows=1000", "report=false", "workers=1")


@pytest.fixture(scope="module")
def template_directory(tmp_path_factory):
    """An output directory with an empty store and a sweep of two runs that is not recorded."""
    output_directory = tmp_path_factory.mktemp("template_directory")
    overrides = ["seed=0,1", f"output_dir={output_directory}", "mlflow.enabled=false"]
    assert main([*COMMAND, *overrides]) == 0
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
        open_database(output_directory, pytest.fail).dispose()
    return output_directory


@pytest.fixture
def first_directory(template_directory, tmp_path):
    return shutil.copytree(template_directory, tmp_path / "1 é 100%")


@pytest.fixture
def second_directory(template_directory, tmp_path):
    return shutil.copytree(template_directory, tmp_path / "2")


@pytest.fixture
def shared_client(template_directory, tmp_path, monkeypatch):
    uri = format_sqlite_uri(
        Path(shutil.copy(template_directory / "mlflow.db", tmp_path / "shared.db"))
    )
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    return MlflowClient(uri)


def record_sweep(output_directory, experiment="fraudlab"):
    notices = []
    sweep_directory = next(output_directory.glob("synthetic-*"))
    MlflowWriter(sweep_directory, experiment, notices.append).close()
    return notices


def create_client(output_directory):
    return MlflowClient(get_store_uri(output_directory))


def search_runs(client, view_type=ViewType.ACTIVE_ONLY):
    experiments = client.search_experiments(ViewType.ALL)
    return client.search_runs([item.experiment_id for item in experiments], run_view_type=view_type)


def find_run(client, name):
    (run,) = (run for run in search_runs(client) if run.data.tags["fraudlab.name"] == name)
    return run


def count_runs_with_artifacts(client):
    return sum(bool(client.list_artifacts(run.info.run_id)) for run in search_runs(client))


@pytest.mark.parametrize("experiment", ["fraudlab", "other"])
def test_mlflow_writer_keeps_artifacts_of_a_second_output_directory(
    first_directory, second_directory, monkeypatch, experiment
):
    record_sweep(first_directory)
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", format_sqlite_uri(first_directory / "mlflow.db"))
        record_sweep(second_directory, experiment)
    record_sweep(first_directory)
    assert count_runs_with_artifacts(create_client(first_directory)) == 6

    moved = first_directory.rename(first_directory.with_name("moved"))
    record_sweep(moved)
    assert count_runs_with_artifacts(create_client(moved)) == 6


def test_mlflow_writer_keeps_artifacts_when_the_other_directory_is_deleted(
    first_directory, second_directory, shared_client
):
    record_sweep(first_directory)
    record_sweep(second_directory)
    shutil.rmtree(first_directory)
    assert count_runs_with_artifacts(shared_client) == 3
    record_sweep(second_directory)
    assert not first_directory.exists()


def test_repair_artifact_uris_follows_a_move_on_a_shared_database(
    first_directory, second_directory, shared_client
):
    record_sweep(first_directory)
    record_sweep(second_directory)
    for directory in (first_directory, second_directory):
        moved = directory.rename(directory.with_suffix(".moved"))
        assert count_runs_with_artifacts(shared_client) == 3
        repair_artifact_uris(open_database(moved, pytest.fail), moved)
        assert count_runs_with_artifacts(shared_client) == 6
    location = shared_client.get_experiment_by_name("fraudlab").artifact_location
    assert location == (first_directory.with_suffix(".moved") / "mlflow-artifacts").as_uri()


def test_repair_artifact_uris_gives_a_copied_store_its_own_artifacts(first_directory, tmp_path):
    record_sweep(first_directory)
    copy = shutil.copytree(first_directory, tmp_path / "copy")
    repair_artifact_uris(open_database(copy, pytest.fail), copy)
    shutil.rmtree(first_directory)
    assert count_runs_with_artifacts(create_client(copy)) == 3


def test_repair_artifact_uris_ignores_a_copy_on_a_shared_database(
    first_directory, tmp_path, shared_client
):
    record_sweep(first_directory)
    copy = shutil.copytree(first_directory, tmp_path / "copy")
    record_sweep(copy)
    shutil.rmtree(copy)
    assert count_runs_with_artifacts(shared_client) == 3


def test_mlflow_writer_relinks_missing_artifacts(first_directory):
    record_sweep(first_directory)
    shutil.rmtree(first_directory / "mlflow-artifacts")
    record_sweep(first_directory)
    assert count_runs_with_artifacts(create_client(first_directory)) == 3


def test_mlflow_writer_uses_an_artifact_location_that_the_user_chose(
    first_directory, tmp_path, shared_client
):
    location = tmp_path / "mlflow-artifacts"
    shared_client.create_experiment("fraudlab", location.as_uri())
    record_sweep(first_directory)
    assert len(list(location.glob("*/artifacts/metrics.json"))) == 2


def test_mlflow_writer_leaves_a_deleted_experiment_deleted(
    first_directory, second_directory, shared_client
):
    record_sweep(first_directory)
    deleted_id = shared_client.get_experiment_by_name("fraudlab").experiment_id
    shared_client.delete_experiment(deleted_id)

    record_sweep(first_directory)
    assert search_runs(shared_client) == []

    (notice,) = record_sweep(second_directory)
    assert "'fraudlab (2)'" in notice
    successor_id = shared_client.get_experiment_by_name("fraudlab (2)").experiment_id
    assert [run.info.experiment_id for run in search_runs(shared_client)] == [successor_id] * 3
    assert shared_client.get_experiment(deleted_id).lifecycle_stage == "deleted"


@pytest.mark.parametrize("deleted_names", [{"seed=0"}, {""}, {"", "seed=0", "seed=1"}])
def test_mlflow_writer_leaves_deleted_runs_deleted(first_directory, deleted_names):
    record_sweep(first_directory)
    client = create_client(first_directory)
    for name in deleted_names:
        client.delete_run(find_run(client, name).info.run_id)
    record_sweep(first_directory)
    active_names = {run.data.tags["fraudlab.name"] for run in search_runs(client)}
    assert active_names == {"", "seed=0", "seed=1"} - deleted_names
    assert len(search_runs(client, ViewType.ALL)) == 3


def test_run_records_a_deleted_run_only_once_it_is_trained_again(first_directory, capsys):
    record_sweep(first_directory)
    client = create_client(first_directory)
    for run in search_runs(client):
        client.delete_run(run.info.run_id)
    shutil.rmtree(next(first_directory.glob("synthetic-*/seed=1")))

    assert main([*COMMAND, "seed=0,1", f"output_dir={first_directory}"]) == 0

    assert "are not recorded again: 1." in capsys.readouterr().out
    assert len(search_runs(client)) == 2
    parent_id = find_run(client, "seed=1").data.tags["mlflow.parentRunId"]
    assert parent_id == find_run(client, "").info.run_id
