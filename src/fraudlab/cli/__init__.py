"""The command line.

Each command is a module with `add_arguments(parser)` and `run_command(arguments)`, which returns
the exit code. Only the requested module is imported, and it imports heavy libraries lazily.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from fraudlab.cli.diagnostics import install_error_hooks, log_to_stderr, print_error
from fraudlab.errors import UserError
from fraudlab.terminal_text import configure_standard_streams, escape_control_characters

_COMMAND_SUMMARIES = {
    "run": "run one experiment or, with -m, a sweep",
    "inspect": "show a file's column roles and audit, and write its data set YAML",
    "study": "search for the best model, or reproduce a paper's results",
    "score": "make decisions on new claims with a run's model",
    "explain": "give the reasons for one claim's score",
    "refit": "fit a run's settings on newer claims",
    "report": "render a sweep's report again from its directory",
    "cache": "show, limit or clear the stage cache",
    "ui": "serve MLflow's UI for the recorded runs",
}
_INTERRUPTED_EXIT_CODE = 130


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(escape_control_characters(message))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default `sys.argv[1:]`, and return the exit code."""
    if arguments is None:
        _restart_if_arguments_undecoded()
        arguments = sys.argv[1:]
    configure_standard_streams()
    install_error_hooks()

    command_name = _create_root_parser().parse_args(arguments[:1] or ["--help"]).command
    command = import_module(f"fraudlab.cli.{command_name}")
    parser = _ArgumentParser(
        prog=f"fraudlab {command_name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.add_arguments(parser)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="log timings, cache use and retries to stderr"
    )
    try:
        parsed_arguments = parser.parse_intermixed_args(arguments[1:])
        with log_to_stderr(verbose=parsed_arguments.verbose):
            return command.run_command(parsed_arguments)
    except (UserError, OSError) as error:
        print_error(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        print_error("\nInterrupted. To resume a sweep, repeat the command.")
        return _INTERRUPTED_EXIT_CODE


def _create_root_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        prog="fraudlab",
        description="A config-driven experiment runner for insurance-fraud detection.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in _COMMAND_SUMMARIES.items():
        commands.add_parser(name, help=summary)
    return parser


def _restart_if_arguments_undecoded() -> None:
    """Replace this process by one in UTF-8 mode, if an ASCII locale left arguments undecoded.

    Decoding them here would break paths, because the file system encoding is fixed at start-up.
    """
    if sys.getfilesystemencoding() == "ascii" and not all(map(str.isascii, sys.argv)):
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        # Child processes inherit the variable, but not the -X option.
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})
