"""Synchronizing a sweep directory to MLflow. Repeating a synchronization changes nothing."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from filelock import Timeout
from mlflow import MlflowClient
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException

from fraudlab.atomic_io import write_text_atomically
from fraudlab.locking import create_file_lock
from fraudlab.persistence.run_directory import MODEL_LOCK_FILE_NAME, RunResult, SweepRecord
from fraudlab.tracking.artifacts import ArtifactWriter, has_missing_artifacts, repair_artifact_uris
from fraudlab.tracking.database import open_database
from fraudlab.tracking.experiments import open_experiment
from fraudlab.tracking.run_data import MAX_VALUE_LENGTH, RunData, build_caveat_tags
from fraudlab.tracking.store import IDENTITY_FILE, LATEST_VIEW_FILE, STORE_LOCK_FILE, get_store_uri
from fraudlab.tracking.views import VIEW_TAG_PREFIX, format_view_fragment, serialize_view

WRITER_LOCK_FILE = ".mirror.lock"
_NAME_TAG = "fraudlab.name"
_PARENT_NAME = ""  # the value of `_NAME_TAG` for the run that represents the sweep
_SINGLE_RUN_COLUMNS = ("dataset", "model", "uq", "sampling", "selection")
_MAX_PARAMETER_COLUMNS = 10
# MLflow derives a run's color from a hash, so two of nine runs often get the same one.
_RUN_COLORS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#5e3c99", "#8c6d31", "#7f7f7f", "#b5bd00"),
)


class MlflowWriter:
    """Records the runs of one sweep in MLflow. The caller holds the sweep's `WRITER_LOCK_FILE`.

    Args:
        sweep_directory: The absolute path of the sweep directory.
        experiment_name: The setting `mlflow.experiment`.
        notify: Receives each message that the user should see.
    """

    def __init__(
        self, sweep_directory: Path, experiment_name: str, notify: Callable[[str], None]
    ) -> None:
        self._sweep_directory = sweep_directory
        self._output_directory = output_directory = sweep_directory.parent
        self._notify = notify
        # Processes that create the same store concurrently crash.
        with create_file_lock(output_directory / STORE_LOCK_FILE):
            self._output_directory_id = _get_or_create_directory_id(output_directory)
            if engine := open_database(output_directory, notify):
                repair_artifact_uris(engine, output_directory)
            self._client = MlflowClient(get_store_uri(output_directory))
            experiment, self._deleted_experiment_ids = open_experiment(
                self._client, experiment_name, output_directory
            )
        self._experiment_id = experiment.experiment_id
        if self._deleted_experiment_ids:
            notify(
                f"mlflow.experiment={experiment_name!r} was deleted in MLflow, so new runs are "
                f"recorded in {experiment.name!r}."
            )
        self._artifact_writer = ArtifactWriter(self._client, engine, output_directory)
        self._terminate_abandoned_runs()

        sweep_filter = f"tags.`fraudlab.sweep` = '{sweep_directory.name}'"
        self._runs = {run.data.tags[_NAME_TAG]: run for run in self._search_runs(sweep_filter)}
        deleted_runs = list(self._search_runs(sweep_filter, ViewType.DELETED_ONLY))
        # The start time distinguishes a deleted run from one that was trained again since.
        self._deleted_run_keys = {
            (run.data.tags[_NAME_TAG], run.info.start_time)
            for run in deleted_runs
            if run.info.status == "FINISHED"
        }
        self._skipped_run_count = 0
        self._synced_names: set[str] = set()
        self._parent_id: str | None = None
        is_parent_deleted = any(run.data.tags[_NAME_TAG] == _PARENT_NAME for run in deleted_runs)
        # A deleted parent is replaced only once there is a new run to record under it.
        if _PARENT_NAME in self._runs or not is_parent_deleted:
            self._open_parent_run(SweepRecord.from_directory(sweep_directory))

    def sync_runs(self) -> SweepRecord:
        """Record the runs that sweep.json lists and MLflow lacks, and return its contents."""
        sweep = SweepRecord.from_directory(self._sweep_directory)
        for name in sweep.runs:
            if name not in self._synced_names:
                self._synced_names.add(name)
                self._sync_finished_run(name, sweep)
        for name, error_message in sweep.failures.items():
            if name not in self._synced_names:
                self._synced_names.add(name)
                self._sync_failed_run(name, error_message[-MAX_VALUE_LENGTH:], sweep)
        return sweep

    def close(self) -> None:
        """Record the remaining runs, the sweep's own files and its final status."""
        sweep = self.sync_runs()
        if self._skipped_run_count:
            self._notify(
                "Runs that were deleted in MLflow and are not recorded again: "
                f"{self._skipped_run_count}. Restore them there, or repeat the command with a "
                "new name in mlflow.experiment."
            )
        for name in self._runs.keys() & sweep.final_fits:
            self._add_run_files(name)
        self._add_sweep_files(sweep)
        if self._parent_id is not None:
            # The status is still "running" if the command was killed.
            status = "KILLED" if sweep.status == "running" else sweep.status.upper()
            self._client.set_terminated(self._parent_id, status)
        # A shared server may let a user add runs, but not tag the experiment.
        with suppress(MlflowException):
            self._save_view(sweep)

    def _sync_finished_run(self, name: str, sweep: SweepRecord) -> None:
        if self._is_recorded(name, "FINISHED"):
            if has_missing_artifacts(self._runs[name]):
                self._add_run_files(name)
            return
        data = RunData(self._sweep_directory / name)
        if name not in self._runs and (name, data.start_time) in self._deleted_run_keys:
            self._skipped_run_count += 1
            return
        run_id = self._replace_run(name, sweep, data.build_tags(), data.start_time)
        self._client.log_batch(run_id, metrics=data.build_metrics(), params=data.build_parameters())
        self._client.log_inputs(run_id, [data.build_dataset_input()])
        self._add_run_files(name)
        self._client.set_terminated(run_id, "FINISHED", data.end_time)

    def _sync_failed_run(self, name: str, error_message: str, sweep: SweepRecord) -> None:
        if not self._is_recorded(name, "FAILED", error_message):
            run_id = self._replace_run(name, sweep, {"fraudlab.error": error_message})
            self._client.set_terminated(run_id, "FAILED")

    def _is_recorded(self, name: str, status: str, error_message: str | None = None) -> bool:
        run = self._runs.get(name)
        if run is None:
            return False
        return run.info.status == status and run.data.tags.get("fraudlab.error") == error_message

    def _replace_run(
        self, name: str, sweep: SweepRecord, tags: Mapping[str, str], start_time: int | None = None
    ) -> str:
        """Create a run in place of any incomplete or failed one of that name; return its ID."""
        if name in self._runs:
            self._client.delete_run(self._runs[name].info.run_id)
        self._open_parent_run(sweep)
        all_tags = self._build_sweep_tags(name, sweep)
        if self._parent_id is not None:
            all_tags["mlflow.parentRunId"] = self._parent_id
            all_tags["mlflow.runColor"] = _RUN_COLORS[len(self._synced_names) % len(_RUN_COLORS)]
        all_tags.update(tags)
        self._runs[name] = self._client.create_run(self._experiment_id, start_time, all_tags, name)
        return self._runs[name].info.run_id

    def _open_parent_run(self, sweep: SweepRecord) -> None:
        if not sweep.is_nested or self._parent_id is not None:
            return
        if _PARENT_NAME not in self._runs:
            tags = self._build_sweep_tags(_PARENT_NAME, sweep)
            self._runs[_PARENT_NAME] = self._client.create_run(
                self._experiment_id, tags=tags, run_name=sweep.title
            )
        self._parent_id = self._runs[_PARENT_NAME].info.run_id
        self._client.update_run(self._parent_id, status="RUNNING")

    def _build_sweep_tags(self, name: str, sweep: SweepRecord) -> dict[str, str]:
        return {
            "fraudlab.home": self._output_directory_id,
            "fraudlab.sweep": self._sweep_directory.name,
            _NAME_TAG: name,
            "mlflow.source.name": sweep.command[:MAX_VALUE_LENGTH],
            **build_caveat_tags(sweep.caveats),
        }

    def _add_run_files(self, name: str) -> None:
        with create_file_lock(self._sweep_directory / MODEL_LOCK_FILE_NAME):
            paths = list((self._sweep_directory / name).iterdir())
            self._artifact_writer.add_paths(self._runs[name], paths)

    def _add_sweep_files(self, sweep: SweepRecord) -> None:
        """Add the summary and the report to the parent run or, without one, to the single run."""
        paths = [
            path
            for path in self._sweep_directory.glob("[!.]*")
            if path.is_file() or path.name in ("figures", "tables")
        ]
        names = {_PARENT_NAME} if sweep.is_nested else {*sweep.runs, *sweep.failures}
        for name in names & self._runs.keys():
            self._artifact_writer.add_paths(self._runs[name], paths)

    def _save_view(self, sweep: SweepRecord) -> None:
        """Save a view of the sweep's runs or, after a single run, one of all runs."""
        if self._parent_id is None:
            view = serialize_view("All runs", f"tags.`{_NAME_TAG}` != ''", _SINGLE_RUN_COLUMNS)
        else:
            swept_keys: list[str] = []
            if sweep.runs:
                first_result = RunResult.from_directory(self._sweep_directory / sweep.runs[0])
                swept_keys = list(first_result.settings)[:_MAX_PARAMETER_COLUMNS]
            search_filter = f"tags.`mlflow.parentRunId` = '{self._parent_id}'"
            view = serialize_view(self._sweep_directory.name, search_filter, swept_keys)
        view_key = self._parent_id or "all"
        self._client.set_experiment_tag(self._experiment_id, VIEW_TAG_PREFIX + view_key, view)
        fragment = format_view_fragment(self._experiment_id, view_key)
        with create_file_lock(self._output_directory / STORE_LOCK_FILE):
            write_text_atomically(self._output_directory / LATEST_VIEW_FILE, fragment)

    def _terminate_abandoned_runs(self) -> None:
        """Mark as KILLED the runs of other sweeps whose writer was killed."""
        for run in list(self._search_runs("attributes.status = 'RUNNING'")):
            run_id = run.info.run_id
            directory = self._output_directory / run.data.tags["fraudlab.sweep"]
            if not directory.is_dir():
                self._client.set_terminated(run_id, "KILLED")
            elif directory != self._sweep_directory:
                with suppress(Timeout), create_file_lock(directory / WRITER_LOCK_FILE, timeout=0):
                    if self._client.get_run(run_id).info.status == "RUNNING":
                        self._client.set_terminated(run_id, "KILLED")

    def _search_runs(
        self, search_filter: str, view_type: int = ViewType.ACTIVE_ONLY
    ) -> Iterator[Run]:
        """Yield the runs of this output directory that match `search_filter`."""
        experiment_ids = [self._experiment_id]
        if view_type == ViewType.DELETED_ONLY:
            experiment_ids += self._deleted_experiment_ids
        query = f"tags.`fraudlab.home` = '{self._output_directory_id}' AND {search_filter}"
        page = self._client.search_runs(experiment_ids, query, view_type)
        yield from page
        while page.token:
            page = self._client.search_runs(experiment_ids, query, view_type, page_token=page.token)
            yield from page


def _get_or_create_directory_id(output_directory: Path) -> str:
    """Return the random ID that separates this directory's runs from others in a shared store."""
    path = output_directory / IDENTITY_FILE
    if not path.is_file():
        write_text_atomically(path, uuid.uuid4().hex)
    return path.read_text(encoding="utf-8").strip()
