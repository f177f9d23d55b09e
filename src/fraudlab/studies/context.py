"""A study's command-line arguments, and the planning of its runs from them."""

import math
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from fraudlab.config.limits import MAX_RUN_COUNT
from fraudlab.config.overrides import parse_overrides, parse_value
from fraudlab.config.sweep_plan import (
    PlannedRun,
    check_known_keys,
    describe_unused_overrides,
    plan_sweep,
)
from fraudlab.errors import UserError
from fraudlab.runs.console import Console
from fraudlab.runs.sweep import Sweep, open_sweep
from fraudlab.runs.table_loader import TableLoader
from fraudlab.studies.sweep_report import update_report
from fraudlab.validation import check_integer


@dataclass(frozen=True)
class StudyContext:
    """The argument of every study's `run_study`.

    Attributes:
        name: The study's name, which is part of its sweep directory's name.
        overrides: The user's Hydra overrides.
        command: The command line, which is recorded with the sweep.
        console: The destination of progress and results.
        config_dir: The user's directory of config files.
    """

    name: str
    overrides: Sequence[str]
    command: str
    console: Console
    config_dir: Path | None = None

    def get_override(self, key: str, default: Any) -> Any:
        """Return the user's value of `key`. Several values raise `UserError`."""
        setting = parse_overrides(self.overrides, multirun=True).get(key)
        if setting is None:
            return default
        if len(setting.values) > 1:
            raise UserError(
                f"A study takes one value for {key}, not {len(setting.values)}. "
                "To repeat the study, set seeds=N."
            )
        return parse_value(setting.values[0])

    @property
    def seeds(self) -> range:
        """The `seeds` consecutive seeds that start at `seed`."""
        first_seed = self.get_override("seed", 0)
        seed_count = self.get_override("seeds", 1)
        check_integer("seed", first_seed, minimum=0)
        check_integer("seeds", seed_count, maximum=MAX_RUN_COUNT)
        return range(first_seed, first_seed + seed_count)

    def drop_overrides(self, key_prefix: str) -> Self:
        """Return the context without the overrides whose key starts with `key_prefix`."""
        overrides = [
            override
            for override in self.overrides
            if not _get_override_key(override).startswith(key_prefix)
        ]
        return replace(self, overrides=overrides)

    def plan_runs(
        self,
        defaults: Sequence[str],
        axes: Sequence[str],
        *,
        study_keys: Collection[str] = (),
        is_complete: bool = True,
    ) -> list[PlannedRun]:
        """Plan the grid of `axes`, in which the last axis varies fastest.

        Args:
            defaults: Overrides that the user's take precedence over.
            axes: Overrides that the study fixes or sweeps. The user may set none but `seed`.
            study_keys: The study's own settings, which are not part of a run's config.
            is_complete: False if these runs are only a part of the sweep.
        """
        axis_settings = parse_overrides(axes, multirun=True)
        user_overrides = self._select_run_overrides(axis_settings.keys() - {"seed"}, study_keys)
        planned_runs = plan_sweep(
            [*defaults, *user_overrides, *axes],
            config_dir=self.config_dir,
            is_complete=is_complete,
            merge_duplicates=False,  # a study's tables index the full grid
        )
        # The user's `experiment` may sweep other keys, or these in another order.
        grid = {
            key: [str(parse_value(value)) for value in setting.values]
            for key, setting in axis_settings.items()
            if len(setting.values) > 1
        }
        if len(planned_runs) > math.prod(map(len, grid.values())):
            extra_key = min(planned_runs[0].settings.keys() - grid.keys())
            raise UserError(
                f"The experiment sweeps {extra_key}, but a study takes one value for it. "
                f"Set {extra_key}, or use `fraudlab run`."
            )

        def get_grid_position(planned_run: PlannedRun) -> list[int]:
            return [values.index(planned_run.settings[key]) for key, values in grid.items()]

        return sorted(planned_runs, key=get_grid_position)

    def open_sweep(
        self, planned_runs: Sequence[PlannedRun], table_loader: TableLoader | None = None
    ) -> AbstractContextManager[Sweep]:
        """Open the study's sweep. Pass `table_loader` to reuse the tables that it has read."""
        check_known_keys(planned_runs)
        for note in describe_unused_overrides(planned_runs):
            self.console.print_message(note, "yellow")
        return open_sweep(
            planned_runs,
            command=self.command,
            console=self.console,
            write_report=update_report,
            title=f"study-{self.name}",
            table_loader=table_loader,
        )

    def _select_run_overrides(
        self, reserved_keys: Collection[str], study_keys: Collection[str]
    ) -> list[str]:
        """Validate and return the user's overrides that belong in a run's config."""
        run_overrides = []
        for override in self.overrides:
            key = _get_override_key(override)
            if key in reserved_keys:
                raise UserError(f"This study sets {key}. To choose its value, use `fraudlab run`.")
            if key not in ("seeds", *study_keys):
                self.get_override(key, None)  # rejects several values
                run_overrides.append(override)
        return run_overrides


def _get_override_key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")
