"""Search for a table's best model, or reproduce a paper and compare with its published results.

Overrides change a study's settings, and seeds=N repeats it.

  fraudlab study best dataset=claims.yaml budget_seconds=300
  fraudlab study uncertainty
  fraudlab study bagging-boosting protocol=strict seeds=10
"""

import shlex
from argparse import ArgumentParser, Namespace
from importlib import import_module

from fraudlab.cli.options import add_override_arguments

_STUDY_NAMES = ("best", "uncertainty", "bagging-boosting", "feature-map")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study_name", choices=_STUDY_NAMES)
    add_override_arguments(parser)


def run_command(arguments: Namespace) -> int:
    from fraudlab.runs.console import Console
    from fraudlab.studies.context import StudyContext

    name = arguments.study_name
    command = shlex.join(["fraudlab", "study", name, *arguments.overrides])
    context = StudyContext(name, arguments.overrides, command, Console(), arguments.config_dir)
    study = import_module(f"fraudlab.studies.{name.replace('-', '_')}")
    has_succeeded = study.run_study(context)
    return 0 if has_succeeded else 1
