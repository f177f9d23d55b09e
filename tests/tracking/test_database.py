"""Stores whose schema is older or newer than the installed MLflow's."""

import json
import shutil
import socket
import sqlite3
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import alembic.command
import pytest
import sqlalchemy
from mlflow import MlflowClient
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base

from fraudlab.cli import main
from fraudlab.errors import UserError
from fraudlab.tracking.database import open_database
from fraudlab.tracking.store import format_sqlite_uri

MLFLOW_2_22_REVISION = "0584bdc529eb"
COMMAND = ("run", "model=logistic", "dataset.rows=1000", "report=false")


def execute_script(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def dump_database(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


@pytest.fixture(scope="module")
def old_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("old") / "mlflow.db"
    uri = format_sqlite_uri(path)
    Base.metadata.create_all(sqlalchemy.create_engine(uri))
    alembic.command.upgrade(_get_alembic_config(uri), MLFLOW_2_22_REVISION)
    execute_script(
        path,
        "INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage) "
        "VALUES (7, 'earlier', 'artifacts', 'active')",
    )
    return path


@pytest.fixture
def old_path(old_template, tmp_path):
    path = tmp_path / "résultats 100%" / "mlflow.db"
    path.parent.mkdir()
    return shutil.copy(old_template, path)


def test_run_upgrades_its_own_store_after_a_backup(old_path, capsys):
    expected_dump = dump_database(old_path)
    old_path.chmod(0o600)
    earlier_backup = old_path.with_name("mlflow.db.backup-1")
    earlier_backup.write_text("earlier backup")

    assert main([*COMMAND, f"output_dir={old_path.parent}"]) == 0

    backup_path = old_path.with_name("mlflow.db.backup-2")
    assert str(backup_path) in capsys.readouterr().out
    assert dump_database(backup_path) == expected_dump
    assert backup_path.stat().st_mode == old_path.stat().st_mode
    assert earlier_backup.read_text() == "earlier backup"
    open_database(old_path.parent, notify=pytest.fail)
    client = MlflowClient(format_sqlite_uri(old_path))
    assert client.get_experiment("7").name == "earlier"
    assert len(client.search_runs([client.get_experiment_by_name("fraudlab").experiment_id])) == 1


def test_open_database_leaves_the_store_unchanged_if_a_migration_fails(old_path):
    execute_script(old_path, "DROP TABLE trace_info")
    expected_dump = dump_database(old_path)
    with pytest.raises(UserError, match="unchanged"):
        open_database(old_path.parent, notify=pytest.fail)
    assert dump_database(old_path) == expected_dump
    assert list(old_path.parent.iterdir()) == [old_path]


def test_open_database_refuses_a_newer_schema(old_path):
    execute_script(old_path, "UPDATE alembic_version SET version_num = 'ffffffffffff'")
    with pytest.raises(UserError, match="pip install --upgrade mlflow"):
        open_database(old_path.parent, notify=pytest.fail)


def test_open_database_hides_the_password(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "postgresql+absent://ann:se/cret@/db")
    with pytest.raises(UserError, match="postgresql") as raised:
        open_database(tmp_path, notify=pytest.fail)
    assert "cret" not in str(raised.value)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize("command", ["run", "ui"])
def test_command_does_not_upgrade_another_store(
    old_path, tmp_path, monkeypatch, start_command, command
):
    expected_dump = dump_database(old_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", format_sqlite_uri(old_path))
    arguments = COMMAND if command == "run" else ("ui", f"--port={find_free_port()}")
    process = start_command(*arguments, f"output_dir={tmp_path / 'out'}")
    assert 'mlflow db upgrade "$MLFLOW_TRACKING_URI"' in process.communicate(timeout=300)[0]
    assert process.returncode == 1
    assert dump_database(old_path) == expected_dump


def test_ui_serves_an_upgraded_store_without_the_assistant(old_path, start_command, wait_until):
    port = find_free_port()
    process = start_command("ui", f"--port={port}", f"output_dir={old_path.parent}")
    assert any("mlflow.db.backup-1" in line for line in process.stdout)

    def is_listening():
        assert process.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    def fetch_path(path):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{path}") as response:
            return response.read()

    wait_until(is_listening)
    assert b"<html" in fetch_path("")
    response = json.loads(fetch_path("ajax-api/2.0/mlflow/experiments/get?experiment_id=7"))
    assert response["experiment"]["name"] == "earlier"
    with pytest.raises(HTTPError, match="404"):
        fetch_path("ajax-api/3.0/mlflow/assistant/config")
