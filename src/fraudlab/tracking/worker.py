"""The process that synchronizes one sweep directory to MLflow.

It reads sweep.json again whenever bytes arrive on stdin, and finishes at end of file, which the OS
delivers however the sweep ends. Each line on stdout is `READY_LINE`, a notice for the user with
`NOTICE_PREFIX`, or the cause of a failure.
"""

import gc
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from fraudlab.errors import UserError
from fraudlab.locking import create_file_lock
from fraudlab.tracking.store import redact_credentials

READY_LINE = "ready"
NOTICE_PREFIX = "notice: "
_MAX_ERROR_LENGTH = 300


def main(sweep_directory: Path, experiment_name: str) -> None:
    # A scheduler sends SIGTERM to every process, and this one must still record the sweep's end.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Importing MLflow allocates many objects and creates no garbage.
    gc.disable()
    from fraudlab.tracking.mlflow_writer import WRITER_LOCK_FILE, MlflowWriter

    # The worker of a killed command may still be running.
    with create_file_lock(sweep_directory / WRITER_LOCK_FILE):
        writer = MlflowWriter(sweep_directory, experiment_name, _write_notice)
        gc.freeze()
        gc.enable()
        _write_line(READY_LINE)
        while os.read(sys.stdin.fileno(), 2**16):
            writer.sync_runs()
        writer.close()


def _write_notice(text: str) -> None:
    _write_line(f"{NOTICE_PREFIX}{text}")


def _write_line(line: str) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), f"{line}\n".encode(errors="replace"))


def _format_error(error: BaseException) -> str:
    """Describe the root cause, which MLflow wraps in layers of retries, on one line."""
    if isinstance(error, UserError):
        return " ".join(str(error).split())
    while (cause := error.__cause__ or error.__context__) and not isinstance(cause, KeyError):
        error = cause
    message = " ".join(str(error).split()) or repr(error)
    return redact_credentials(message)[:_MAX_ERROR_LENGTH]


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), sys.argv[2])
    except Exception as error:
        _write_line(_format_error(error))
        raise
    # Everything is committed, and the sweep would wait for the teardown of MLflow's modules.
    os._exit(0)
