"""Naming, creating and locking a sweep directory."""

import errno
import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import Timeout

from fraudlab.atomic_io import TEMPORARY_PREFIX, remove_directory_atomically
from fraudlab.config.sweep_plan import PlannedRun, sanitize_name
from fraudlab.errors import UserError
from fraudlab.locking import create_file_lock
from fraudlab.runs.console import Console


def format_sweep_title(planned_runs: Sequence[PlannedRun]) -> str:
    """Join the data set names with the swept keys or, for a single run, with its name."""
    dataset_names = dict.fromkeys(run.config["choices"]["dataset"] for run in planned_runs)
    first_run = planned_runs[0]
    suffix = first_run.name if len(planned_runs) == 1 else ",".join(first_run.settings)
    return sanitize_name(f"{'+'.join(dataset_names)}-{suffix}")


def create_sweep_directory(output_directory: Path, name: str, *, exist_ok: bool) -> Path:
    """Create the directory `name`. Without `exist_ok`, a name that is in use gets a number."""
    directory = output_directory.expanduser() / name
    suffixes = itertools.count(2)
    while True:
        try:
            directory.mkdir(parents=True, exist_ok=exist_ok)
        except OSError as error:
            if not directory.is_dir():
                raise UserError(
                    f"Cannot create a directory in {output_directory}: {error.strerror}. Set "
                    "output_dir to a writable directory."
                ) from None
            directory = directory.with_name(f"{name}-{next(suffixes)}")
        else:
            return directory


@contextmanager
def lock_sweep_directory(directory: Path, console: Console) -> Iterator[None]:
    """Lock `directory`, and delete the temporary directories that a killed command left in it."""
    lock = create_file_lock(directory / ".lock")
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            message = f"The same sweep is running in {directory}. Waiting for it to end."
            console.print_message(message, "yellow")
            lock.acquire()
        for temporary_path in list(directory.glob(f"{TEMPORARY_PREFIX}*/")):
            remove_directory_atomically(temporary_path)
        yield
    except OSError as error:
        raise_if_disk_full(directory, str(error))
        raise
    finally:
        lock.release()


def raise_if_disk_full(directory: Path, error_message: str) -> None:
    """Raise `UserError` if `error_message` reports a full disk or an exceeded quota."""
    # Libraries and workers preserve the text of an OSError, but not always its errno.
    for description in map(os.strerror, (errno.ENOSPC, errno.EDQUOT)):
        if description in error_message:
            raise UserError(
                f"{description}, while writing to {directory}. The finished runs are saved. Free "
                "disk space, for example with `fraudlab cache --clear`, and repeat the command."
            ) from None
