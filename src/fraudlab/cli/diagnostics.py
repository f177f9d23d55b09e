"""Errors, warnings and log records on stderr.

Any of them can quote a cell or a column name, so all pass through `print_error`, which escapes
control characters.
"""

import logging
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from fraudlab.terminal_text import escape_control_characters


class _EscapingHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            print_error(self.format(record))
        except Exception:
            self.handleError(record)


def print_error(text: str) -> None:
    print(escape_control_characters(text.rstrip("\n"), multiline=True), file=sys.stderr)


def install_error_hooks() -> None:
    """Print uncaught exceptions and warnings through `print_error`."""
    sys.excepthook = _print_traceback
    warnings.showwarning = _print_warning


@contextmanager
def log_to_stderr(*, verbose: bool) -> Iterator[None]:
    """Print every logger's warnings while the block runs and, if `verbose`, all of our records."""
    handler = _EscapingHandler(logging.DEBUG if verbose else logging.WARNING)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s", "%X"))
    package_logger = logging.getLogger("fraudlab")
    previous_level = package_logger.level
    if verbose:
        package_logger.setLevel(logging.DEBUG)
    logging.root.addHandler(handler)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        package_logger.setLevel(previous_level)


def _print_traceback(
    error_type: type[BaseException], error: BaseException, frames: TracebackType | None
) -> None:
    print_error("".join(traceback.format_exception(error_type, error, frames)))


def _print_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    print_error(warnings.formatwarning(message, category, filename, lineno, line))
