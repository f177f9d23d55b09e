"""Passing jobs to other processes, and their status back, through files.

A launcher returns only when all of its jobs have ended, and returns nothing if one of them dies.
Files work with every launcher, and give each job's status while it runs.
"""

import math
import os
import pickle
import sys
import threading
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

import cloudpickle
from filelock import BaseFileLock, Timeout
from threadpoolctl import threadpool_limits

from fraudlab.atomic_io import remove_directory_atomically, write_text_atomically
from fraudlab.cache import Cache
from fraudlab.data.table import Table
from fraudlab.hashing import get_code_version
from fraudlab.locking import create_file_lock
from fraudlab.models.contract import ProgressCallback
from fraudlab.runs.job import Job

BATCH_DIRECTORY_PREFIX = ".batch-"
_LIVENESS_INTERVAL_SECONDS = 0.2
_PROGRESS_INTERVAL_SECONDS = 1.0
_VERSION_MISMATCH_MESSAGE = (
    "The job found other code or library versions than the command that submitted it. Use one "
    "environment on every machine, and do not change it while jobs are queued."
)


@dataclass(frozen=True)
class JobBatch:
    """A reference to pickled jobs. It is the only object that a launcher has to serialize.

    Attributes:
        directory: Holds the pickles and the status files, named by job index.
        sweep_directory: The parent of the jobs' directories.
        cache: The stage cache.
        threads_per_job: The limit on each job's threads, or None to leave it to the launcher.
        is_local: Whether the jobs run on this machine, and so must exit with the sweep.
        code_version: The source hash of the submitting process.
        import_paths: `sys.path` of the submitting process.
    """

    directory: Path
    sweep_directory: Path
    cache: Cache
    threads_per_job: int | None
    is_local: bool
    code_version: str = field(default_factory=get_code_version)
    import_paths: tuple[str, ...] = field(default_factory=lambda: tuple(sys.path))

    @contextmanager
    def publish_jobs(self, jobs: Sequence[Job]) -> Iterator[None]:
        """Make `jobs` available to `run_job` while the block runs."""
        # Other users must not read a table, or replace a pickle that a job will load.
        self.directory.mkdir(mode=0o700, parents=True)
        try:
            tables = dict.fromkeys(job.table for job in jobs)
            table_indices = {table: index for index, table in enumerate(tables)}
            for table, index in table_indices.items():
                (self.directory / f"{index}.table").write_bytes(cloudpickle.dumps(table))
            for index, job in enumerate(jobs):
                payload = type(job), job.planned_run, table_indices[job.table], job.run_id
                (self.directory / f"{index}.job").write_bytes(cloudpickle.dumps(payload))
            with self._create_lease():
                yield
        finally:
            remove_directory_atomically(self.directory)

    def read_status_files(
        self, kind: Literal["progress", "error"], job_indices: Container[int]
    ) -> dict[int, str]:
        """Return, by job index, the completed fraction or the error message of those jobs."""
        return {
            int(path.stem): path.read_text(encoding="utf-8")
            for path in self.directory.glob(f"[0-9]*.{kind}")
            if int(path.stem) in job_indices
        }

    def run_job(self, index: int) -> None:
        """Run one job. This is the entry point of a worker process."""
        sys.path += [entry for entry in self.import_paths if entry not in sys.path]
        write_progress = _make_progress_writer(self.directory / f"{index}.progress")
        with self._exit_with_sweep():
            write_progress(0)
            error_message = self._load_and_run_job(index, write_progress)
        if error_message:
            write_text_atomically(self.directory / f"{index}.error", error_message)

    def _load_and_run_job(self, index: int, progress: ProgressCallback) -> str | None:
        """Return the job's error message, or None if it succeeds."""
        if not self.is_local and get_code_version() != self.code_version:
            return _VERSION_MISMATCH_MESSAGE
        if self.threads_per_job is not None:
            # The variables limit the libraries that load later, and threadpoolctl the loaded ones.
            for library in ("OMP", "OPENBLAS", "MKL"):
                os.environ[f"{library}_NUM_THREADS"] = str(self.threads_per_job)
            threadpool_limits(self.threads_per_job)
        payload = (self.directory / f"{index}.job").read_bytes()
        job_type, planned_run, table_index, run_id = pickle.loads(payload)
        job = job_type(planned_run, _load_table(self.directory / f"{table_index}.table"), run_id)
        return job.run(self.sweep_directory, self.cache, progress).error

    def _create_lease(self) -> BaseFileLock:
        """Return the lock that the sweep holds while it waits. The OS releases it on any exit."""
        return create_file_lock(self.sweep_directory / ".batch.lock")

    @contextmanager
    def _exit_with_sweep(self) -> Iterator[None]:
        """Exit this process if the sweep releases its lease while the block runs."""

        def exit_if_orphaned() -> None:
            with suppress(Timeout), lease.acquire(blocking=False):
                os._exit(1)

        def watch_lease() -> None:
            while not job_ended.wait(_LIVENESS_INTERVAL_SECONDS):
                exit_if_orphaned()

        job_ended = threading.Event()
        if self.is_local:
            lease = self._create_lease()
            exit_if_orphaned()
            threading.Thread(target=watch_lease, daemon=True).start()
        try:
            yield
        finally:
            job_ended.set()


def watch_parent_process(parent_pid: int, sweep_directory: Path) -> None:
    """Make a pool worker exit with its parent; an idle one would otherwise wait for minutes.

    Passing `sweep_directory` stops joblib from reusing the workers of another sweep, which may
    hold an earlier version of a user's class.
    """

    def wait_for_parent_exit() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_LIVENESS_INTERVAL_SECONDS)
        os._exit(1)

    threading.Thread(target=wait_for_parent_exit, name=sweep_directory.name, daemon=True).start()


def _make_progress_writer(path: Path) -> ProgressCallback:
    last_write_time = -math.inf

    def write_progress(fraction: float) -> None:
        nonlocal last_write_time
        if time.monotonic() - last_write_time > _PROGRESS_INTERVAL_SECONDS:
            last_write_time = time.monotonic()
            write_text_atomically(path, str(fraction))

    return write_progress


@lru_cache(maxsize=1)
def _load_table(path: Path) -> Table:
    return pickle.loads(path.read_bytes())
