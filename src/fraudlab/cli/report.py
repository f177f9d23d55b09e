"""Render report.html, with its figures and tables, again from a sweep directory.

Nothing is trained, and the data set is not read.

  fraudlab report outputs/oracle-uq,sampling-1a2b3c4d
"""

from argparse import ArgumentParser, Namespace

from fraudlab.cli.options import parse_path
from fraudlab.errors import UserError
from fraudlab.report import find_sweep_directory


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "directory", type=parse_path, metavar="SWEEP_DIRECTORY", help="as printed after Results:"
    )
    parser.add_argument("--force", action="store_true", help="overwrite edited report files too")


def run_command(arguments: Namespace) -> int:
    from fraudlab.report.builder import write_report
    from fraudlab.report.publishing import format_edited_file_warning
    from fraudlab.runs.console import Console
    from fraudlab.runs.loader import SweepResults

    sweep_directory = find_sweep_directory(arguments.directory)
    try:
        results = SweepResults.from_directory(sweep_directory)
        edited_paths = write_report(results, force=arguments.force)
    except OSError as error:
        raise UserError(f"Cannot write the report: {error.filename}: {error.strerror}.") from None
    console = Console()
    for path in edited_paths:
        console.print_line(format_edited_file_warning(path), "yellow")
    console.print_line(f"Report: {sweep_directory / 'report.html'}")
    return 0
