"""Creation and schema migration of the SQL database behind an MLflow store."""

import itertools
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.db
import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from mlflow.store.db.utils import create_sqlalchemy_engine

from fraudlab.atomic_io import TEMPORARY_PREFIX
from fraudlab.errors import UserError
from fraudlab.tracking.store import (
    format_sqlite_uri,
    get_local_store_path,
    get_store_uri,
    redact_credentials,
)

_SQL_DIALECTS = ("sqlite", "postgresql", "mysql", "mssql")
_DATABASE_NAME = "mlflow.db"
_BUSY_TIMEOUT_SECONDS = 20


def open_database(
    output_directory: Path, notify: Callable[[str], None]
) -> sqlalchemy.Engine | None:
    """Return an engine on a database with the current schema, or None if the store is not SQL.

    Call this before MLflow opens the store: MLflow migrates a database that lacks a table in
    place and without a backup, whoever owns it. The caller holds the lock `STORE_LOCK_FILE`.
    """
    for temporary_path in output_directory.glob(f"{TEMPORARY_PREFIX}*/{_DATABASE_NAME}"):
        shutil.rmtree(temporary_path.parent, ignore_errors=True)
    uri = get_store_uri(output_directory)
    if uri.partition(":")[0].partition("+")[0] not in _SQL_DIALECTS:
        return None
    try:
        engine = create_sqlalchemy_engine(uri)
        sqlite_path = Path(engine.url.database or "")
        if engine.name == "sqlite" and not sqlite_path.exists():
            _create_database(sqlite_path)
            return engine
        # This fails immediately on an unreachable database, which MLflow retries for minutes.
        with engine.connect() as connection:
            revision = MigrationContext.configure(connection).get_current_revision()
    except (sqlalchemy.exc.SQLAlchemyError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(redact_credentials(f"Cannot open {uri}: {cause}")) from None
    if revision is None or _is_latest_revision(revision):
        return engine
    if (local_path := get_local_store_path(output_directory)) is None:
        raise UserError(
            f"The database in MLFLOW_TRACKING_URI has schema revision {revision}, which is older "
            f"than MLflow {mlflow.__version__} requires. Back it up, then run "
            '`mlflow db upgrade "$MLFLOW_TRACKING_URI"`; older MLflow versions cannot open it '
            "afterwards."
        )
    engine.dispose()
    backup_path = _upgrade_database(local_path, revision)
    notify(f"Upgraded {local_path} for MLflow {mlflow.__version__}. Its backup is {backup_path}.")
    return engine


def _is_latest_revision(revision: str) -> bool:
    migrations = ScriptDirectory(str(files("mlflow.store") / "db_migrations"))
    if revision not in {script.revision for script in migrations.walk_revisions()}:
        raise UserError(
            f"The MLflow database has schema revision {revision!r}, from a newer version than the "
            f"installed MLflow {mlflow.__version__}. Run `pip install --upgrade mlflow`."
        )
    return revision == migrations.get_current_head()


def _create_database(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with _create_temporary_path(path.parent) as temporary_path:
        _run_migrations(temporary_path)
        # MLflow keeps that file open, and Windows cannot rename an open file.
        complete_path = Path(shutil.copy(temporary_path, temporary_path.with_name("complete")))
        with complete_path.open("r+b") as complete_file:
            os.fsync(complete_file)
        if not path.exists():
            complete_path.rename(path)


def _upgrade_database(path: Path, revision: str) -> Path:
    """Migrate a copy, write it back in one transaction, and return the path of the backup."""
    with (
        closing(sqlite3.connect(path, timeout=_BUSY_TIMEOUT_SECONDS)) as database,
        _create_temporary_path(path.parent) as temporary_path,
    ):
        # The lock lasts until the connection closes, so that no concurrent write is overwritten.
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        snapshot_path = temporary_path.with_name("snapshot")
        for copy_path in (temporary_path, snapshot_path):
            with closing(sqlite3.connect(copy_path)) as copy:
                database.backup(copy)
        try:
            _run_migrations(temporary_path)
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise UserError(
                f"MLflow {mlflow.__version__} could not migrate {path} from schema revision "
                f"{revision}: {cause}. The file is unchanged. Move it elsewhere "
                "to start a new store."
            ) from error
        shutil.copymode(path, snapshot_path)
        backup_path = snapshot_path.rename(_find_unused_backup_path(path))
        with closing(sqlite3.connect(temporary_path)) as migrated:
            migrated.backup(database)
    return backup_path


def _find_unused_backup_path(path: Path) -> Path:
    candidates = (path.with_name(f"{path.name}.backup-{index}") for index in itertools.count(1))
    return next(candidate for candidate in candidates if not candidate.exists())


@contextmanager
def _create_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield a temporary database path, since MLflow cannot resume an interrupted migration."""
    with TemporaryDirectory(
        prefix=TEMPORARY_PREFIX, dir=directory, ignore_cleanup_errors=True
    ) as name:
        yield Path(name, _DATABASE_NAME)


def _run_migrations(temporary_path: Path) -> None:
    """Run `mlflow db upgrade` without its hundreds of fsync calls; the caller syncs once."""

    def disable_sync(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")

    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", disable_sync)
    try:
        mlflow.db.commands.main(
            ["upgrade", format_sqlite_uri(temporary_path)], standalone_mode=False
        )
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "connect", disable_sync)
