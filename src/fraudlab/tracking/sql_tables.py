"""All SQL on MLflow's private tables. MLflow has no API to change an artifact location.

tests/tracking/test_sql_tables.py checks these statements against the installed version.
"""

import sqlalchemy

_RUNS = sqlalchemy.table("runs", sqlalchemy.column("run_uuid"), sqlalchemy.column("artifact_uri"))
_EXPERIMENTS = sqlalchemy.table("experiments", sqlalchemy.column("artifact_location"))


def select_artifact_uris(connection: sqlalchemy.Connection, like_pattern: str) -> dict[str, str]:
    """Return the artifact URIs that match `like_pattern`, by run ID."""
    if not sqlalchemy.inspect(connection).has_table(_RUNS.name):
        return {}
    query = sqlalchemy.select(_RUNS).where(_RUNS.c.artifact_uri.like(like_pattern))
    return {row.run_uuid: row.artifact_uri for row in connection.execute(query)}


def update_artifact_uri(connection: sqlalchemy.Connection, run_id: str, uri: str) -> None:
    statement = sqlalchemy.update(_RUNS).where(_RUNS.c.run_uuid == run_id)
    connection.execute(statement.values(artifact_uri=uri))


def replace_artifact_location(
    connection: sqlalchemy.Connection, old_uri: str, new_uri: str
) -> None:
    """Change the artifact location of every experiment that has `old_uri`."""
    statement = sqlalchemy.update(_EXPERIMENTS).where(_EXPERIMENTS.c.artifact_location == old_uri)
    connection.execute(statement.values(artifact_location=new_uri))
