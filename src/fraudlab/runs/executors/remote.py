"""Executors whose jobs may run on other machines."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fraudlab.cache import Cache
from fraudlab.config.instantiate import Config
from fraudlab.runs.executors.backends import HydraLauncherBackend
from fraudlab.runs.executors.base import ProgressListener, ResultStream
from fraudlab.runs.executors.dispatch import Dispatcher
from fraudlab.runs.executors.slurm import SlurmQueue, query_max_array_size
from fraudlab.runs.job import Job


@dataclass(frozen=True)
class LauncherExecutor:
    """Submits all jobs at once to any Hydra launcher, without retries.

    Attributes:
        sweep_directory: The parent of the jobs' directories, on a shared file system.
        cache: The stage cache.
        settings: The config section `hydra.launcher`.
    """

    sweep_directory: Path
    cache: Cache
    settings: Config

    def run_jobs(self, jobs: Sequence[Job], listener: ProgressListener) -> ResultStream:
        dispatcher = self._create_dispatcher(jobs, listener)
        failure = yield from dispatcher.run_batch(jobs, threads_per_job=None)
        yield from dispatcher.fail_jobs(jobs, f"The launcher failed: {failure.cause}")

    def _create_dispatcher(self, jobs: Sequence[Job], listener: ProgressListener) -> Dispatcher:
        backend = HydraLauncherBackend(self.settings)
        return Dispatcher(jobs, self.sweep_directory, self.cache, backend, listener)


class SlurmExecutor(LauncherExecutor):
    """Submits jobs as Slurm arrays through submitit, and cancels them if the sweep stops."""

    def run_jobs(self, jobs: Sequence[Job], listener: ProgressListener) -> ResultStream:
        dispatcher = self._create_dispatcher(jobs, listener)
        queue = SlurmQueue(Path(self.settings["submitit_folder"]).parent)
        try:
            if queue.has_active_jobs:
                listener.report_warning("Waiting for the Slurm jobs of an earlier command.")
            while queue.has_active_jobs and dispatcher.pending_jobs:
                time.sleep(1)
                yield from dispatcher.collect_results()
            yield from self._submit_arrays(dispatcher, queue)
        except BaseException:
            queue.cancel_jobs()
            raise

    def _submit_arrays(self, dispatcher: Dispatcher, queue: SlurmQueue) -> ResultStream:
        thread_count = self.settings["cpus_per_task"] or self.settings["cpus_per_gpu"] or 1
        max_array_size = query_max_array_size()
        while jobs := dispatcher.pending_jobs[:max_array_size]:
            queue.begin_submission()
            failure = yield from dispatcher.run_batch(
                jobs, threads_per_job=thread_count, queue=queue
            )
            if not queue.has_accepted_jobs:
                message = f"Slurm did not accept the jobs: {failure.cause}"
                yield from dispatcher.fail_jobs(dispatcher.pending_jobs, message)
            yield from dispatcher.fail_jobs(
                jobs,
                "Its Slurm job ended without a result, as after a timeout, an out-of-memory kill "
                f"or scancel. The logs are in {queue.log_directory}.",
            )
