"""Executing planned runs into a sweep directory, for single runs, `-m` and studies alike."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from fraudlab.atomic_io import (
    create_directory_atomically,
    read_json,
    remove_directory_atomically,
    write_json,
)
from fraudlab.audit import audit
from fraudlab.cache import Cache
from fraudlab.config.instantiate import Config
from fraudlab.config.sweep_plan import PlannedRun, describe_unused_overrides, merge_duplicate_runs
from fraudlab.config.unused_settings import serialize_effective_config
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.hashing import compute_hash
from fraudlab.persistence.run_directory import RunResult, SweepRecord
from fraudlab.recipe import RunSpec
from fraudlab.runs.console import Console
from fraudlab.runs.executors import create_executor
from fraudlab.runs.executors.job_batch import BATCH_DIRECTORY_PREFIX
from fraudlab.runs.final_fit_job import FinalFitJob
from fraudlab.runs.job import Job
from fraudlab.runs.progress import track_progress
from fraudlab.runs.summary import write_summary
from fraudlab.runs.sweep_directory import (
    create_sweep_directory,
    format_sweep_title,
    lock_sweep_directory,
    raise_if_disk_full,
)
from fraudlab.runs.table_loader import TableLoader
from fraudlab.runs.winners import select_winners
from fraudlab.tracking.client import Tracker, track_sweep

logger = logging.getLogger(__name__)


class Sweep:
    """The runs of one command, executed at once or in stages. `open_sweep` creates it.

    Args:
        config: The config of any of its runs, for the settings that apply to the whole command.
        table_loader: Becomes `load_table`.
        tracker: Is notified of each change to sweep.json.

    Attributes:
        directory: The sweep directory, which holds one directory per run.
        cache: The stage cache of the output directory.
        planned_runs: Every run given to `execute_runs`, by name.
        results: The result of each of those runs, in the same order.
        load_table: Returns the table of a planned run.
        console: Receives progress and messages.
    """

    def __init__(
        self,
        directory: Path,
        config: Config,
        table_loader: TableLoader,
        console: Console,
        tracker: Tracker,
    ) -> None:
        self.directory = directory
        self.cache = Cache(directory.parent / "cache" if config["cache"] else None)
        self.planned_runs: dict[str, PlannedRun] = {}
        self.results: dict[str, RunResult] = {}
        self.load_table = table_loader
        self.console = console
        self._tracker = tracker
        self._record = SweepRecord.from_directory(directory)
        self._config = config
        self._has_saved_winner = False

    @property
    def has_failures(self) -> bool:
        return any(result.error for result in self.results.values())

    def execute_runs(self, planned_runs: Sequence[PlannedRun]) -> list[RunResult]:
        """Execute the runs that have no directory yet, and return all results in input order."""
        jobs = [Job(planned_run, self.load_table(planned_run)) for planned_run in planned_runs]
        for planned_run in planned_runs:
            name = planned_run.name
            self.planned_runs[name] = planned_run
            # The placeholder fixes the order of `results`, whichever run finishes first.
            self.results[name] = RunResult(name, planned_run.settings, error="Not run.")
        stored_results = {job: self._read_stored_result(job) for job in jobs}
        self._record_results(*filter(None, stored_results.values()))
        pending_jobs = [job for job in jobs if stored_results[job] is None]
        if finished_count := len(jobs) - len(pending_jobs):
            self.console.print_message(f"Already done: {finished_count} of {len(jobs)} runs.")
        self._execute_jobs(pending_jobs, self._record_results)
        return [self.results[planned_run.name] for planned_run in planned_runs]

    def save_winner(self, winner: RunResult) -> None:
        """Give `winner` its final fit and copy it to `winner/`. `close` then selects no other."""
        self._has_saved_winner = True
        remove_directory_atomically(self.directory / "winner")
        if winner.directory is not None:
            self.run_final_fit(winner)
            with create_directory_atomically(self.directory / "winner") as temporary_path:
                shutil.copytree(winner.directory, temporary_path, dirs_exist_ok=True)

    def run_final_fit(self, winner: RunResult) -> None:
        """Replace the winner's model by its final fit, if it needs one. Its metrics stay."""
        if winner.name in self._record.final_fits:
            return
        record = read_json(self.directory / winner.name / "run.json")
        if record["awaits_final_fit"] or "final_fit" in record:
            self._update_record(final_fits=(*self._record.final_fits, winner.name))
        if not record["awaits_final_fit"]:
            return
        planned_run = self.planned_runs[winner.name]
        job = FinalFitJob(planned_run, self.load_table(planned_run))
        remove_directory_atomically(self.directory / job.directory_name)
        results: list[RunResult] = []
        self._execute_jobs([job], results.append)
        if error := results[0].error:
            raise_if_disk_full(self.directory, error)
            note = f"The final fit of {winner.name} failed, so its tested model is saved: {error}"
            self.results[winner.name] = replace(winner, notes=(*winner.notes, note))
        else:
            self.results[winner.name] = job.install_model(self.directory)

    def close(self, write_report: Callable[[Self], None]) -> None:
        """Run the final fits, then write the summary, the audit and the report."""
        if not self._has_saved_winner:
            for winner in select_winners(self.results, self.planned_runs):
                self.run_final_fit(winner)
                if len(self.results) > 1:
                    part = self.planned_runs[winner.name].spec.protocol.decide_on
                    self.console.print_message(f"Best AUROC on {part} rows: {winner.name}")
                    self.console.print_message(f"Model to score with: {winner.directory}")
        write_summary(self.directory / "summary.csv", list(self.results.values()))
        for batch_directory in self.directory.glob(f"{BATCH_DIRECTORY_PREFIX}*/"):
            remove_directory_atomically(batch_directory)
        with _log_duration("Audit"):
            self._audit_tables()
        self._update_record(status="failed" if self.has_failures else "finished")
        if self._config["report"]:
            with self.console.show_spinner("Writing the report"), _log_duration("Report"):
                write_report(self)

    def _execute_jobs(self, jobs: Sequence[Job], on_result: Callable[[RunResult], None]) -> None:
        if not jobs:
            return
        executor = create_executor(self._config, len(jobs), self.directory, self.cache)
        costs = {job.directory_name: job.estimated_cost for job in jobs}
        with (
            track_progress(self.console, costs) as progress,
            closing(executor.run_jobs(jobs, progress)) as results,
        ):
            for result in results:
                on_result(result)
                progress.report_result(result)

    def _audit_tables(self) -> None:
        """Audit each table once, with the split and seed of the first run that uses it."""
        specs: dict[Table, RunSpec] = {}
        for planned_run in self.planned_runs.values():
            specs.setdefault(self.load_table(planned_run), planned_run.spec)
        audits = {
            table.name: audit(table, spec.split, seed=spec.seed, cache=self.cache)
            for table, spec in specs.items()
        }
        stored = {name: table_audit.to_json() for name, table_audit in audits.items()}
        write_json(self.directory / "audit.json", stored)
        for name, table_audit in audits.items():
            self.console.print_audit(name, table_audit)

    def _read_stored_result(self, job: Job) -> RunResult | None:
        run_directory = self.directory / job.directory_name
        if not run_directory.exists():
            return None
        with suppress(OSError, ValueError, KeyError):
            if read_json(run_directory / "run.json")["id"] == job.run_id:
                return RunResult.from_directory(run_directory)
        raise UserError(f"{run_directory} is damaged, or holds another run. Move or delete it.")

    def _record_results(self, *results: RunResult) -> None:
        failures = {result.name: result.error for result in results if result.error}
        # On a full disk, the remaining runs would be trained and then fail to save.
        raise_if_disk_full(self.directory, " ".join(failures.values()))
        self.results |= {result.name: result for result in results}
        finished_names = [result.name for result in results if not result.error]
        self._update_record(
            runs=(*self._record.runs, *finished_names),
            failures={**self._record.failures, **failures},
        )

    def _update_record(self, **changes: Any) -> None:
        self._record = replace(self._record, **changes)
        self._record.write(self.directory)
        self._tracker.notify_worker()


@contextmanager
def open_sweep(
    planned_runs: Sequence[PlannedRun],
    *,
    command: str,
    console: Console,
    write_report: Callable[[Sweep], None],
    title: str | None = None,
    table_loader: TableLoader | None = None,
) -> Iterator[Sweep]:
    """Open the sweep that starts with `planned_runs`, and close it if the block succeeds.

    The same settings, data and code give the same directory, so a repeated command executes only
    the missing runs.

    Args:
        planned_runs: The runs that identify the sweep. The block executes them.
        command: The command line, for sweep.json and MLflow.
        console: Receives progress and messages.
        write_report: Renders the report of the finished sweep.
        title: The start of the directory's name. By default it names the swept keys.
        table_loader: A loader that already holds some of the tables.
    """
    table_loader = table_loader or TableLoader(console)
    jobs = [Job(planned_run, table_loader(planned_run)) for planned_run in planned_runs]
    config = planned_runs[0].config
    is_nested = title is not None or len(planned_runs) > 1
    title = title or format_sweep_title(planned_runs)
    sweep_id = compute_hash(title, [(job.directory_name, job.run_id) for job in jobs])
    directory = create_sweep_directory(
        Path(str(config["output_dir"])), f"{title}-{sweep_id[:8]}", exist_ok=config["cache"]
    )
    caveats = tuple(dict.fromkeys(name for job in jobs for name in job.caveat_names))
    with lock_sweep_directory(directory, console):
        SweepRecord(title, command, is_nested, caveats=caveats).write(directory)
        with track_sweep(directory, config["mlflow"], console) as tracker:
            sweep = Sweep(directory, config, table_loader, console, tracker)
            yield sweep
            sweep.close(write_report)
            console.print_sweep_summary(directory, list(sweep.results.values()))


def run_sweep(
    planned_runs: Sequence[PlannedRun],
    *,
    command: str,
    console: Console,
    write_report: Callable[[Sweep], None],
) -> Sweep:
    """Execute a sweep that has one stage, and print its results. See `open_sweep`."""
    table_loader = TableLoader(console)
    planned_runs = _merge_equal_datasets(planned_runs, table_loader)
    for message in describe_unused_overrides(planned_runs):
        console.print_message(message, "yellow")
    with open_sweep(
        planned_runs,
        command=command,
        console=console,
        write_report=write_report,
        table_loader=table_loader,
    ) as sweep:
        console.print_results(sweep.execute_runs(planned_runs))
    return sweep


def _merge_equal_datasets(
    planned_runs: Sequence[PlannedRun], table_loader: TableLoader
) -> Sequence[PlannedRun]:
    """Merge the runs that differ only in `dataset` settings that give the same table."""
    if not any(key.startswith("dataset") for run in planned_runs for key in run.settings):
        return planned_runs

    def compute_run_key(planned_run: PlannedRun) -> str:
        job = Job(planned_run, table_loader(planned_run, quiet=True))
        config = planned_run.config | {"dataset": {"hash": job.data_hash}}
        return serialize_effective_config(config, planned_run.spec)

    return merge_duplicate_runs(planned_runs, compute_run_key)


@contextmanager
def _log_duration(stage: str) -> Iterator[None]:
    start_time = time.perf_counter()
    yield
    logger.info("%s: %.2f s", stage, time.perf_counter() - start_time)
