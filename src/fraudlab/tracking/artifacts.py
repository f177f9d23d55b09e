"""Keeping each run's MLflow artifacts in its own output directory, and the stored URIs valid.

MLflow derives a run's absolute artifact URI from its experiment. Output directories can share an
experiment, and can move, so the URIs have to be corrected.
"""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import Run

from fraudlab.tracking.sql_tables import (
    replace_artifact_location,
    select_artifact_uris,
    update_artifact_uri,
)
from fraudlab.tracking.store import ARTIFACT_DIRECTORY, IDENTITY_FILE, get_local_store_path


class ArtifactWriter:
    """Adds files to the artifacts of runs.

    Args:
        client: The client of the store.
        engine: The store's database, or None if it is not accessed directly.
        output_directory: The directory whose runs are recorded.
    """

    def __init__(
        self, client: MlflowClient, engine: sqlalchemy.Engine | None, output_directory: Path
    ) -> None:
        self._client = client
        self._engine = engine
        self._artifact_root = output_directory / ARTIFACT_DIRECTORY

    def add_paths(self, run: Run, paths: Sequence[Path]) -> None:
        """Add files and directories to the artifacts of `run`."""
        if not run.info.artifact_uri.startswith("file:"):
            for path in paths:
                if path.is_dir():
                    self._client.log_artifacts(run.info.run_id, str(path), path.name)
                else:
                    self._client.log_artifact(run.info.run_id, str(path))
            return
        # `log_artifacts` would copy, which doubles the disk space of every run.
        directory = self._resolve_directory(run)
        for path in paths:
            for file_path in filter(Path.is_file, [path, *path.rglob("[!.]*")]):
                _link_file(file_path, directory / file_path.relative_to(path.parent))

    def _resolve_directory(self, run: Run) -> Path:
        """Return the run's artifact directory, redirected if it is in another output directory."""
        directory = _convert_to_path(run.info.artifact_uri)
        own_directory = _get_run_directory(self._artifact_root, run.info.run_id)
        if self._engine is None or directory == own_directory or _is_reachable(directory):
            return directory
        if not _is_in_output_directory(directory):
            return directory
        with self._engine.begin() as connection:
            update_artifact_uri(connection, run.info.run_id, own_directory.as_uri())
        return own_directory


def has_missing_artifacts(run: Run) -> bool:
    """Return whether the artifact directory of `run` is local and does not exist."""
    uri = run.info.artifact_uri
    return uri.startswith("file:") and not _is_reachable(_convert_to_path(uri))


def repair_artifact_uris(engine: sqlalchemy.Engine, output_directory: Path) -> None:
    """Point the runs whose artifacts are in `output_directory` at it, after a move or a copy.

    Artifact directories are named by run ID, so the runs of other output directories never match.
    A copy takes over only the copied database; a shared one keeps the URIs that are still valid.
    """
    root = output_directory.resolve() / ARTIFACT_DIRECTORY
    if not root.is_dir():
        return
    is_local_store = get_local_store_path(output_directory) is not None
    local_run_ids = {path.name for path in root.iterdir()}
    own_prefix = f"{root.as_uri()}/"
    with engine.begin() as connection:
        uris = select_artifact_uris(connection, f"file:%/{ARTIFACT_DIRECTORY}/%/artifacts")
        directories = {
            run_id: _convert_to_path(uri)
            for run_id, uri in uris.items()
            if not uri.startswith(own_prefix)
        }
        moved_run_ids = {
            run_id
            for run_id in directories.keys() & local_run_ids
            if is_local_store or not _is_reachable(directories[run_id])
        }
        previous_roots = {directories[run_id].parents[1] for run_id in moved_run_ids}
        if is_local_store:
            # A failed run has a URI but no directory.
            moved_run_ids |= {
                run_id
                for run_id, directory in directories.items()
                if directory.parents[1] in previous_roots and not _is_reachable(directory)
            }
        for run_id in moved_run_ids:
            update_artifact_uri(connection, run_id, _get_run_directory(root, run_id).as_uri())
        for previous_root in previous_roots:
            if is_local_store or not _is_reachable(previous_root):
                replace_artifact_location(connection, previous_root.as_uri(), root.as_uri())


def _is_in_output_directory(run_directory: Path) -> bool:
    """Return whether the path is in a current or former output directory, not a user's location."""
    root = run_directory.parents[1]
    is_current = _is_reachable(root.with_name(IDENTITY_FILE))
    is_former = not _is_reachable(root.parent)
    return root.name == ARTIFACT_DIRECTORY and (is_current or is_former)


def _is_reachable(path: Path) -> bool:
    # `Path.exists` raises PermissionError below another user's private directory.
    return os.access(path, os.F_OK)


def _get_run_directory(root: Path, run_id: str) -> Path:
    return root / run_id / "artifacts"


def _convert_to_path(uri: str) -> Path:
    return Path(url2pathname(urlparse(uri).path))


def _link_file(source: Path, target: Path) -> None:
    """Create a hard link or, where the file system cannot, a copy."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)
