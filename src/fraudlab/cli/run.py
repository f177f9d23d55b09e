"""Run one experiment or, with -m, every combination of the listed values.

fraudlab run dataset=oracle model=gbm sampling=ncr
fraudlab run -m uq=mcd,ensemble,emcd sampling=none,ros,smote
fraudlab run dataset=file dataset.path=claims.xlsx dataset.target=fraud model=gbm
"""

import shlex
from argparse import ArgumentParser, Namespace

from fraudlab.cli.options import add_override_arguments
from fraudlab.config.groups import list_groups, list_options


def add_arguments(parser: ArgumentParser) -> None:
    add_override_arguments(parser)
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over a,b,c values")
    parser.add_argument(
        "-c", "--cfg", nargs="?", const="job", choices=["job"], help="print the config and exit"
    )
    lines = (f"  {group + '=':<12} {', '.join(list_options(group))}" for group in list_groups())
    parser.epilog = "\n".join(["options of each group:", *lines])


def run_command(arguments: Namespace) -> int:
    import yaml

    from fraudlab.config.sweep_plan import plan_sweep
    from fraudlab.runs.console import Console
    from fraudlab.runs.sweep import run_sweep
    from fraudlab.studies.sweep_report import update_report

    planned_runs = plan_sweep(
        arguments.overrides, multirun=arguments.multirun, config_dir=arguments.config_dir
    )
    if arguments.cfg:
        print(yaml.safe_dump(planned_runs[0].config, sort_keys=False, allow_unicode=True), end="")
        return 0
    flags = ["-m"] if arguments.multirun else []
    command = shlex.join(["fraudlab", "run", *flags, *arguments.overrides])
    sweep = run_sweep(planned_runs, command=command, console=Console(), write_report=update_report)
    return 1 if sweep.has_failures else 0
