"""MLflow's tables are private, so each statement is checked through the installed client."""

import pytest
from mlflow import MlflowClient

from fraudlab.tracking.database import open_database
from fraudlab.tracking.sql_tables import (
    replace_artifact_location,
    select_artifact_uris,
    update_artifact_uri,
)
from fraudlab.tracking.store import get_store_uri


def test_sql_statements_match_installed_schema(tmp_path):
    engine = open_database(tmp_path, pytest.fail)
    client = MlflowClient(get_store_uri(tmp_path))
    old_uri = (tmp_path / "old").as_uri()
    new_uri = (tmp_path / "new").as_uri()
    experiment_id = client.create_experiment("claims", old_uri)
    run = client.create_run(experiment_id).info

    with engine.begin() as connection:
        assert select_artifact_uris(connection, "%/old/%") == {run.run_id: run.artifact_uri}
        update_artifact_uri(connection, run.run_id, new_uri)
        replace_artifact_location(connection, old_uri, new_uri)

    assert client.get_run(run.run_id).info.artifact_uri == new_uri
    assert client.get_experiment(experiment_id).artifact_location == new_uri
