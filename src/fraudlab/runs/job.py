"""The unit of work that an executor runs: one planned run on its loaded table."""

import logging
import time
import traceback
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from fraudlab.atomic_io import create_directory_atomically
from fraudlab.cache import Cache
from fraudlab.config.checks import COMMAND_SETTINGS
from fraudlab.config.sweep_plan import PlannedRun
from fraudlab.data.amounts import compute_amounts
from fraudlab.data.entities import find_repeated_entities
from fraudlab.data.table import Table
from fraudlab.data.timeline import infer_timeline
from fraudlab.errors import UserError
from fraudlab.hashing import compute_hash, get_code_version
from fraudlab.models.contract import ProgressCallback, ignore_progress
from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.fold_cache import fit_fold
from fraudlab.runs.run_evaluation import RunEvaluation
from fraudlab.runs.run_writer import write_run

logger = logging.getLogger(__name__)


# The fixed cost of a fit, in units of the time that one more ensemble member adds.
_BASE_COST = 10


@dataclass(frozen=True, eq=False)
class Job:
    """Fits and evaluates every fold of a run, and writes the run directory.

    Attributes:
        planned_run: The run's name and settings.
        table: The run's data set.
        submitted_run_id: In a worker process, the `run_id` that the submitting process computed.
    """

    planned_run: PlannedRun
    table: Table
    submitted_run_id: str | None = None

    @property
    def directory_name(self) -> str:
        """The name of the directory that the job creates. It is unique within a sweep."""
        return self.planned_run.name

    @cached_property
    def run_id(self) -> str:
        """A hash of the run's settings, data and code."""
        if self.submitted_run_id is not None:
            return self.submitted_run_id
        config = self.planned_run.config
        run_config = {key: value for key, value in config.items() if key not in COMMAND_SETTINGS}
        return compute_hash(run_config, self.planned_run.spec, self.data_hash, get_code_version())

    @cached_property
    def data_hash(self) -> str:
        """A hash of the table's fingerprint and of what only thresholds and final fits read."""
        table = self.table
        timeline = infer_timeline(table)
        return compute_hash(
            table.fingerprint,
            self._claim_amounts,
            find_repeated_entities(table),
            None if timeline is None else timeline.time,
            table.previously_cleared,
            table.unlabelled_row_count,
        )

    @property
    def caveat_names(self) -> tuple[str, ...]:
        flags = {
            "synthetic": self.table.is_synthetic,
            "optimistic": self.planned_run.spec.protocol.is_optimistic,
        }
        return tuple(name for name, is_set in flags.items() if is_set)

    @property
    def estimated_cost(self) -> int:
        """The job's duration relative to the other jobs of its sweep."""
        member_count = self.planned_run.config["uq"].get("members")
        return _BASE_COST + (member_count if isinstance(member_count, int) else 0)

    def run(
        self,
        sweep_directory: Path,
        cache: Cache,
        progress: ProgressCallback = ignore_progress,
    ) -> RunResult:
        """Create the job's directory. A failure is returned, so that the sweep can continue."""
        directory = sweep_directory / self.directory_name
        start_time = time.perf_counter()
        try:
            self._create_directory(directory, cache, progress)
        except (UserError, OSError) as error:
            return self.make_failure_result(str(error) or repr(error))
        except (Exception, SystemExit) as error:
            if _is_raised_by_submitit(error):
                raise
            return self.make_failure_result(traceback.format_exc().strip())
        logger.info("Job %s: %.2f s", self.directory_name, time.perf_counter() - start_time)
        return RunResult.from_directory(directory)

    def make_failure_result(self, error_message: str) -> RunResult:
        settings = self.planned_run.settings
        return RunResult(self.directory_name, settings, self.caveat_names, error=error_message)

    def _create_directory(self, directory: Path, cache: Cache, progress: ProgressCallback) -> None:
        start_time = time.time()
        spec = self.planned_run.spec
        folds = spec.split.make_folds(self.table, spec.seed)
        has_validation_rows = all(len(fold.validation) for fold in folds)
        if spec.protocol.decide_on == "validation" and not has_validation_rows:
            raise UserError("Thresholds need validation rows. Set split.validation above 0.")

        def report_fold_progress(fold_index: int, fraction: float) -> None:
            progress((fold_index + fraction) / len(folds))

        fits = [
            fit_fold(spec, self.table, fold, cache, partial(report_fold_progress, fold_index))
            for fold_index, fold in enumerate(folds)
        ]
        evaluation = RunEvaluation(spec, self.table, self._claim_amounts, fits)
        with create_directory_atomically(directory) as temporary_path:
            write_run(
                temporary_path,
                self.planned_run,
                evaluation,
                run_id=self.run_id,
                caveats=self.caveat_names,
                start_time=start_time,
            )

    @cached_property
    def _claim_amounts(self) -> np.ndarray | None:
        column = self.planned_run.spec.threshold.amount
        return None if column is None else compute_amounts(self.table, column)


def _is_raised_by_submitit(error: BaseException) -> bool:
    """Detect the exception with which submitit's signal handler ends or requeues a job."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return frame.f_globals.get("__name__", "").startswith("submitit.")
