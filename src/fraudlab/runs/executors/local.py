"""Executors that run jobs on this machine."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fraudlab.cache import Cache
from fraudlab.parallel import get_cpu_count
from fraudlab.runs.executors.backends import Backend
from fraudlab.runs.executors.base import ProgressListener, ResultStream
from fraudlab.runs.executors.dispatch import Dispatcher
from fraudlab.runs.job import Job

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SerialExecutor:
    """Runs jobs one after another in this process.

    Attributes:
        sweep_directory: The parent of the jobs' directories.
        cache: The stage cache.
    """

    sweep_directory: Path
    cache: Cache

    def run_jobs(self, jobs: Sequence[Job], listener: ProgressListener) -> ResultStream:
        for job in jobs:
            report_progress = partial(listener.report_progress, job.directory_name)
            report_progress(0)
            yield job.run(self.sweep_directory, self.cache, report_progress)


@dataclass(frozen=True)
class LocalExecutor:
    """Runs jobs in worker processes.

    A worker that dies breaks the whole pool, so each interrupted job is retried alone. That
    identifies the job that crashed, and completes jobs that ran out of memory only together.

    Attributes:
        sweep_directory: The parent of the jobs' directories.
        cache: The stage cache.
        backend: Starts the worker processes.
        worker_count: The maximum number of concurrent jobs.
        submits_singly: Whether to submit one job at a time, for a backend without a limit.
    """

    sweep_directory: Path
    cache: Cache
    backend: Backend
    worker_count: int
    submits_singly: bool = False

    def run_jobs(self, jobs: Sequence[Job], listener: ProgressListener) -> ResultStream:
        dispatcher = Dispatcher(jobs, self.sweep_directory, self.cache, self.backend, listener)
        while jobs := dispatcher.pending_jobs:
            concurrent_count = min(self.worker_count, len(jobs))
            failure = yield from dispatcher.run_batch(
                jobs,
                threads_per_job=max(1, get_cpu_count() // concurrent_count),
                is_local=True,
                submission_thread_count=concurrent_count if self.submits_singly else None,
            )
            if dispatcher.pending_jobs == jobs and not failure.interrupted_jobs:
                yield from dispatcher.fail_jobs(jobs, f"The launcher failed: {failure.cause}")
            for job in failure.interrupted_jobs:
                name = job.directory_name
                logger.info("Retrying %s after: %s", name, failure.cause)
                listener.report_warning(f"A worker died during {name}. Retrying that run alone.")
                retry_failure = yield from dispatcher.run_batch(
                    [job], threads_per_job=get_cpu_count(), is_local=True
                )
                message = f"Its process died, also when it ran alone. {retry_failure.cause}"
                yield from dispatcher.fail_jobs([job], message)
