"""Submitting batches of jobs to a backend, and polling for their results."""

import logging
import os
import signal
import threading
import time
import uuid
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from fraudlab.cache import Cache
from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.executors.backends import Backend, SubmitJobs
from fraudlab.runs.executors.base import ProgressListener, ResultStream
from fraudlab.runs.executors.job_batch import BATCH_DIRECTORY_PREFIX, JobBatch
from fraudlab.runs.executors.slurm import SlurmQueue
from fraudlab.runs.job import Job

logger = logging.getLogger(__name__)

_LOCAL_POLL_SECONDS = 0.2
_REMOTE_POLL_SECONDS = 1.0
_SHUTDOWN_TIMEOUT_SECONDS = 3.0
_MAX_CAUSE_LENGTH = 400


@dataclass(frozen=True)
class BatchFailure:
    """The part of a batch that did not complete.

    Attributes:
        interrupted_jobs: The jobs that started and gave no result.
        cause: The backend's last error message, or "" if it raised none.
    """

    interrupted_jobs: list[Job]
    cause: str


class Dispatcher:
    """Tracks which jobs have no result yet, so that each result is yielded exactly once.

    Args:
        jobs: The jobs to run.
        sweep_directory: The parent of the jobs' directories.
        cache: The stage cache.
        backend: Starts the processes that run the jobs.
        listener: Receives the progress of running jobs.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        sweep_directory: Path,
        cache: Cache,
        backend: Backend,
        listener: ProgressListener,
    ) -> None:
        self._pending = {job.directory_name: job for job in jobs}
        self._sweep_directory = sweep_directory
        # A worker may have another working directory.
        self._cache = Cache(None if cache.directory is None else cache.directory.resolve())
        self._backend = backend
        self._listener = listener

    @property
    def pending_jobs(self) -> list[Job]:
        return list(self._pending.values())

    def run_batch(
        self,
        jobs: Sequence[Job],
        *,
        threads_per_job: int | None,
        is_local: bool = False,
        submission_thread_count: int | None = None,
        queue: SlurmQueue | None = None,
    ) -> Generator[RunResult, None, BatchFailure]:
        """Submit `jobs`, and yield their results until the backend returns.

        With `submission_thread_count`, that many threads each submit one job at a time.
        """
        sweep_directory = self._sweep_directory.resolve()
        batch_directory = sweep_directory / f"{BATCH_DIRECTORY_PREFIX}{uuid.uuid4().hex}"
        batch = JobBatch(batch_directory, sweep_directory, self._cache, threads_per_job, is_local)
        indices = range(len(jobs))
        index_groups = [[index] for index in indices] if submission_thread_count else [indices]
        logger.info("Submitting %d jobs, threads_per_job=%s", len(jobs), threads_per_job)

        def wait_for_batch() -> bool:
            has_returned = submitter.wait(_LOCAL_POLL_SECONDS if is_local else _REMOTE_POLL_SECONDS)
            if queue is None or not queue.has_accepted_jobs:
                return has_returned
            # The launcher returns at the first lost job, or never if Slurm has no accounting.
            if has_returned:
                time.sleep(_REMOTE_POLL_SECONDS)
            return not queue.has_active_jobs or not any(map(self._is_pending, jobs))

        with (
            self._backend.open_session(batch) as submit_jobs,
            ExitStack() as cleanup,
            batch.publish_jobs(jobs),
        ):
            submitter = _Submitter(submit_jobs, index_groups, submission_thread_count or 1)
            # Withdrawn jobs exit at once, and joblib must clean up before the interpreter exits.
            cleanup.callback(submitter.wait, _SHUTDOWN_TIMEOUT_SECONDS)
            try:
                while not wait_for_batch():
                    yield from self._poll_jobs(batch, jobs)
            finally:
                submitter.cancel_submissions()
            # Modifying a directory invalidates a network file system's cached listing of it.
            for directory in (sweep_directory, batch_directory):
                with suppress(PermissionError):
                    os.utime(directory)
            interrupted_jobs = yield from self._poll_jobs(batch, jobs)
            return BatchFailure(interrupted_jobs, submitter.error_message)

    def collect_results(self) -> ResultStream:
        """Yield the results of the pending jobs whose directories exist."""
        directory_names = {path.name for path in self._sweep_directory.iterdir()}
        for name in sorted(self._pending.keys() & directory_names):
            del self._pending[name]
            yield RunResult.from_directory(self._sweep_directory / name)

    def fail_jobs(self, jobs: Sequence[Job], error_message: str) -> ResultStream:
        """Yield a failure for each of `jobs` that is still pending."""
        for job in filter(self._is_pending, jobs):
            del self._pending[job.directory_name]
            yield job.make_failure_result(error_message)

    def _poll_jobs(
        self, batch: JobBatch, jobs: Sequence[Job]
    ) -> Generator[RunResult, None, list[Job]]:
        """Yield the results of the jobs that have ended, and return the jobs that are running."""
        yield from self.collect_results()
        pending_indices = {index for index, job in enumerate(jobs) if self._is_pending(job)}
        errors = batch.read_status_files("error", pending_indices)
        for index, error_message in errors.items():
            yield from self.fail_jobs([jobs[index]], error_message)
        fractions = batch.read_status_files("progress", pending_indices - errors.keys())
        for index, fraction in fractions.items():
            self._listener.report_progress(jobs[index].directory_name, float(fraction))
        return [jobs[index] for index in sorted(fractions)]

    def _is_pending(self, job: Job) -> bool:
        return job.directory_name in self._pending


class _Submitter:
    """Calls a blocking `submit_jobs` from threads, so that the caller can poll and cancel."""

    def __init__(
        self, submit_jobs: SubmitJobs, index_groups: Sequence[Sequence[int]], thread_count: int
    ) -> None:
        self.error_message = ""
        self._submit_jobs = submit_jobs
        self._index_groups = deque(index_groups)
        # `Thread.join` marks a running thread as stopped once Ctrl-C has interrupted the call.
        self._exit_events = [threading.Event() for _ in range(thread_count)]
        for exit_event in self._exit_events:
            threading.Thread(target=self._submit_groups, args=[exit_event], daemon=True).start()

    def wait(self, timeout_seconds: float) -> bool:
        """Return whether all threads exited within the timeout."""
        deadline = time.monotonic() + timeout_seconds
        return all(event.wait(max(0, deadline - time.monotonic())) for event in self._exit_events)

    def cancel_submissions(self) -> None:
        self._index_groups.clear()

    def _submit_groups(self, exit_event: threading.Event) -> None:
        # Workers inherit the signal mask, so Ctrl-C does not make each of them print a traceback.
        if os.name == "posix":
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with suppress(IndexError):
            while indices := self._index_groups.popleft():
                try:
                    self._submit_jobs(indices)
                except BaseException as error:  # the launcher's, or any that a worker raised
                    self.error_message = " ".join(str(error).split())[:_MAX_CAUSE_LENGTH]
        exit_event.set()
