"""The interface between a sweep and the processes that run its jobs."""

from collections.abc import Generator, Sequence
from typing import Protocol

from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.job import Job

ResultStream = Generator[RunResult, None, None]


class ProgressListener(Protocol):
    """Receives the status of running jobs from an `Executor`."""

    def report_progress(self, name: str, fraction: float) -> None:
        """Receive the completed fraction, in [0, 1], of the job with this `directory_name`."""

    def report_warning(self, message: str) -> None:
        """Receive a message that the user should see at once."""


class Executor(Protocol):
    """Runs jobs. `create_executor` selects the implementation from the config."""

    def run_jobs(self, jobs: Sequence[Job], listener: ProgressListener) -> ResultStream:
        """Yield one result per job, in order of completion. Closing it cancels the other jobs."""
