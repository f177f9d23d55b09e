"""A config-driven experiment runner for insurance-fraud detection."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from fraudlab.errors import UserError

if TYPE_CHECKING:
    from pandas import DataFrame

    from fraudlab.scoring.model import SavedModel

__all__ = ["UserError", "load", "run"]

logging.getLogger(__name__).addHandler(logging.NullHandler())


def run(
    overrides: Sequence[str] | str = (),
    *,
    config_dir: str | PathLike[str] | None = None,
    quiet: bool = False,
) -> "DataFrame":
    """Execute a run or a sweep, as `fraudlab run -m` does.

    Args:
        overrides: Arguments of the form `key=value`, as a sequence or as one shell-style string.
        config_dir: A directory of your own configs and classes.
        quiet: Whether to print nothing.

    Returns:
        The rows of summary.csv, with each run's directory in the column `folder`. A failed run has
        its message in the column `error`.

    Raises:
        UserError: An override is invalid, or every run failed.
    """
    import shlex

    from pandas import DataFrame

    from fraudlab.config.sweep_plan import plan_sweep
    from fraudlab.runs.console import Console
    from fraudlab.runs.summary import build_summary_rows
    from fraudlab.runs.sweep import run_sweep
    from fraudlab.studies.sweep_report import update_report

    arguments = shlex.split(overrides) if isinstance(overrides, str) else overrides
    arguments = [argument for argument in arguments if argument not in ("-m", "--multirun")]
    sweep = run_sweep(
        plan_sweep(arguments, config_dir=Path(config_dir) if config_dir else None),
        command=f"fraudlab.run({arguments})",
        console=Console(quiet=quiet),
        write_report=update_report,
    )
    results = list(sweep.results.values())
    if all(result.error for result in results):
        raise UserError(results[0].error)
    summary = DataFrame(build_summary_rows(results))
    return summary.assign(folder=[result.directory for result in results])


def load(folder: str | PathLike[str], *, classes: Sequence[type] = ()) -> "SavedModel":
    """Load a run's model, whose `score` method scores new claims.

    Args:
        folder: A run directory, or its `model` directory.
        classes: The classes of your own that may load the model's predictor.
    """
    from fraudlab.persistence.model_format import load_pipeline
    from fraudlab.scoring.model import SavedModel

    return load_pipeline(SavedModel, Path(folder), classes)
