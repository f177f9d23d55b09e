"""Starting and notifying the worker process that writes to MLflow.

MLflow takes seconds to import and to create its store. In a separate process, that overlaps with
training, and MLflow's logging and environment variables do not affect the user's process.
"""

import logging
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

from fraudlab.errors import UserError
from fraudlab.tracking.store import (
    build_mlflow_environment,
    get_latest_view_url,
    get_local_store_path,
    get_store_uri,
)
from fraudlab.tracking.worker import NOTICE_PREFIX, READY_LINE

logger = logging.getLogger(__name__)


class StatusDisplay(Protocol):
    """The part of a console that tracking uses."""

    def print_message(self, text: str = "", style: str | None = None) -> None: ...

    def show_spinner(self, text: str) -> AbstractContextManager[object]: ...


@dataclass(frozen=True)
class Tracker:
    """A sweep's connection to its worker.

    Attributes:
        pipe: The worker's stdin, or None if MLflow is disabled.
    """

    pipe: IO[bytes] | None = None

    def notify_worker(self) -> None:
        """Signal that sweep.json has changed. A dead worker is detected when the sweep ends."""
        if self.pipe is not None:
            with suppress(OSError):
                self.pipe.write(b"\n")


@contextmanager
def track_sweep(
    sweep_directory: Path, settings: Mapping[str, Any], display: StatusDisplay
) -> Iterator[Tracker]:
    """Synchronize the sweep to MLflow while the block runs, and wait for the worker at its end.

    `settings` is the config section `mlflow`.
    """
    if not settings["enabled"]:
        yield Tracker()
        return
    experiment_name = str(settings["experiment"])
    output_lines: list[str] = []
    with _start_worker(sweep_directory, experiment_name) as worker:
        # An unusable external store must stop the command before any training.
        if get_local_store_path(sweep_directory.parent) is None:
            with display.show_spinner("Connecting to MLflow"):
                output_lines += _wait_until_ready(worker)
        yield Tracker(worker.stdin)
        with display.show_spinner("Recording in MLflow"):
            output_lines += _wait_for_exit(worker)
            if worker.returncode:
                # The worker may have been killed, or an unreachable server may have recovered.
                with _start_worker(sweep_directory, experiment_name) as worker:
                    output_lines += _wait_for_exit(worker)
    for notice in dict.fromkeys(line for line in output_lines if line.startswith(NOTICE_PREFIX)):
        display.print_message(notice.removeprefix(NOTICE_PREFIX), "yellow")
    if worker.returncode:
        raise UserError(
            f"The results are saved in {sweep_directory}, but MLflow did not record them all: "
            f"{_format_failure(output_lines)} Repeat the command to record the rest."
        )
    display.print_message(f"MLflow:  {_format_store_location(sweep_directory.parent)}")


def _start_worker(sweep_directory: Path, experiment_name: str) -> "subprocess.Popen[bytes]":
    logger.info("Starting the MLflow worker for experiment %r", experiment_name)
    command = [sys.executable, "-P", "-m", "fraudlab.tracking.worker"]
    return subprocess.Popen(
        [*command, str(sweep_directory.resolve()), experiment_name],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        env=build_mlflow_environment() | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        # The worker must survive Ctrl-C to record the interruption. A new session would do that
        # too, but Linux would then schedule it regardless of the user's `nice`.
        process_group=0,
    )


def _wait_until_ready(worker: "subprocess.Popen[bytes]") -> list[str]:
    """Return the lines that the worker writes before it has opened the store."""
    assert worker.stdout is not None
    output_lines: list[str] = []
    for raw_line in worker.stdout:
        output_lines += _decode_lines(raw_line)
        if READY_LINE in output_lines:
            return output_lines
    raise UserError(
        f"Cannot use the store that MLFLOW_TRACKING_URI names: {_format_failure(output_lines)} "
        "Fix it, or unset it to record the runs in output_dir."
    )


def _wait_for_exit(worker: "subprocess.Popen[bytes]") -> list[str]:
    """Close the worker's stdin, and return the rest of its output."""
    start_time = time.perf_counter()
    output, _ = worker.communicate()
    seconds = time.perf_counter() - start_time
    logger.info("MLflow worker: exit code %d after a wait of %.2f s", worker.returncode, seconds)
    return _decode_lines(output)


def _decode_lines(output: bytes) -> list[str]:
    return output.decode(errors="replace").splitlines()


def _format_failure(output_lines: Sequence[str]) -> str:
    errors = [
        line for line in output_lines if line != READY_LINE and not line.startswith(NOTICE_PREFIX)
    ]
    return f"{errors[-1].rstrip('.?')}." if errors else "its process exited without a message."


def _format_store_location(output_directory: Path) -> str:
    uri = get_store_uri(output_directory)
    if uri.startswith("http"):
        return get_latest_view_url(uri, output_directory)
    if local_path := get_local_store_path(output_directory):
        store = str(output_directory / local_path.name)
    else:
        store = "the store that MLFLOW_TRACKING_URI names"
    command = ["fraudlab", "ui"]
    if output_directory != Path("outputs"):
        command.append(f"output_dir={output_directory}")
    return f"{store}; open it with `{shlex.join(command)}`"
