"""Querying and cancelling a sweep's Slurm jobs, which Hydra's launcher cannot do."""

import logging
import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from fraudlab.errors import UserError

# One controller serves the whole cluster, so queries are rate-limited.
_QUERY_INTERVAL_SECONDS = 10.0
# Each task also counts against a user's MaxSubmitJobs, which `scontrol show config` omits.
_MAX_SUBMITTED_TASKS = 1000
_ARRAY_LIMIT_PATTERN = re.compile(r"(?:^MaxArraySize\s*=\s*|\bmax_array_tasks=)(\d+)", re.I | re.M)


class SlurmQueue:
    """The Slurm jobs of one sweep.

    Attributes:
        log_directory: submitit's directory for this sweep. A job belongs to the sweep if its batch
            script is in there.
    """

    def __init__(self, log_directory: Path) -> None:
        # On a cluster without accounting, submitit logs a warning at every poll.
        logging.getLogger("submitit").addFilter(_is_error)
        self.log_directory = log_directory
        self._has_active_jobs = bool(self._query_job_ids())
        self._last_query_time = time.monotonic()
        self._previous_job_directories = self._list_job_directories()

    def begin_submission(self) -> None:
        """Reset `has_accepted_jobs`, and assume active jobs until the next query."""
        self._has_active_jobs = True
        self._previous_job_directories = self._list_job_directories()

    @property
    def has_accepted_jobs(self) -> bool:
        """Whether Slurm accepted the last submission; submitit then creates a directory per job."""
        return bool(self._list_job_directories() - self._previous_job_directories)

    @property
    def has_active_jobs(self) -> bool:
        """Whether any job is pending or running. A failed query keeps the last value."""
        is_stale = time.monotonic() - self._last_query_time > _QUERY_INTERVAL_SECONDS
        if self._has_active_jobs and is_stale:
            with suppress(UserError):
                self._has_active_jobs = bool(self._query_job_ids())
            self._last_query_time = time.monotonic()
        return self._has_active_jobs

    def cancel_jobs(self) -> None:
        if job_ids := self._query_job_ids():
            _run_slurm_command("scancel", *job_ids)

    def _list_job_directories(self) -> set[Path]:
        return set(self.log_directory.glob("*/"))

    def _query_job_ids(self) -> set[str]:
        # Without --all, squeue omits the jobs in hidden partitions.
        output = _run_slurm_command("squeue", "--all", "--me", "--noheader", "--format=%F %o")
        rows = (line.strip().partition(" ") for line in output.splitlines())
        return {
            job_id for job_id, _, script in rows if Path(script).is_relative_to(self.log_directory)
        }


def query_max_array_size() -> int:
    """Return the number of jobs that one submission may contain on this cluster."""
    site_limits = []
    # Some sites do not let users run scontrol.
    with suppress(UserError):
        site_limits = _ARRAY_LIMIT_PATTERN.findall(_run_slurm_command("scontrol", "show", "config"))
    # MaxArraySize=0 disables arrays, and submitit submits a single job without one.
    return max(1, min([_MAX_SUBMITTED_TASKS, *map(int, site_limits)]))


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR


def _run_slurm_command(*command: str) -> str:
    # Variables such as SQUEUE_PARTITION and SCANCEL_STATE filter the jobs that a command sees.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SQUEUE_", "SCANCEL_"))
    }
    try:
        return subprocess.check_output(command, stderr=subprocess.PIPE, text=True, env=environment)
    except (FileNotFoundError, PermissionError):
        raise UserError(
            f"Cannot execute {command[0]}. Run this on a Slurm cluster's login node, or use "
            "hydra/launcher=submitit_local."
        ) from None
    except subprocess.CalledProcessError as error:
        raise UserError(f"Slurm's {command[0]} failed: {' '.join(error.stderr.split())}") from None
