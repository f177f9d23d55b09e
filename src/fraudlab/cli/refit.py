"""Fit a run's settings on all claims to date, and calibrate on the newest of them.

fraudlab refit RUN_DIRECTORY claims_to_date.csv
fraudlab refit RUN_DIRECTORY claims_to_date.csv dataset.time=reported split.validation=0.3
"""

import shlex
from argparse import ArgumentParser, Namespace

from fraudlab.cli.options import add_override_arguments, add_run_arguments, add_trust_argument


def add_arguments(parser: ArgumentParser) -> None:
    add_run_arguments(parser)
    add_override_arguments(parser)
    add_trust_argument(parser)


def run_command(arguments: Namespace) -> int:
    from fraudlab.runs.console import Console
    from fraudlab.runs.refit import plan_refit
    from fraudlab.runs.sweep import run_sweep
    from fraudlab.studies.sweep_report import update_report

    plan = plan_refit(
        arguments.run_directory,
        arguments.claims_path,
        arguments.overrides,
        trusted=arguments.trusted_names,
        config_dir=arguments.config_dir,
    )
    console = Console()
    for note in plan.notes:
        console.print_message(note, "yellow")
    paths = [str(arguments.run_directory), str(arguments.claims_path)]
    command = shlex.join(["fraudlab", "refit", *paths, *arguments.overrides])
    sweep = run_sweep(
        [plan.planned_run], command=command, console=console, write_report=update_report
    )
    if sweep.has_failures:
        return 1
    console.print_message(f"Model:   {sweep.directory / plan.planned_run.name}")
    return 0
