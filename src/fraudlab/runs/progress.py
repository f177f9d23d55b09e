"""The progress display of a sweep: a bar on a terminal, and a line for each finished job."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TextColumn

from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.console import Console, format_metric


class SweepProgress:
    """Displays the progress of jobs and estimates the remaining time.

    Args:
        console: Receives the lines.
        bar: The progress bar, which shows the task fields `remaining_time` and `running_jobs`.
        costs: The relative duration of each job, by name.
    """

    def __init__(self, console: Console, bar: Progress, costs: Mapping[str, int]) -> None:
        self._console = console
        self._bar = bar
        self._costs = costs
        self._total_cost = sum(costs.values())
        self._task_id = bar.add_task("", total=self._total_cost, remaining_time="", running_jobs="")
        self._running_costs: dict[str, float] = {}  # the completed part of each running job's cost
        self._finished_count = 0
        self._finished_cost = 0
        self._start_time = time.monotonic()
        # The time and the completed cost at the first progress. The rate is measured from there,
        # because imports and queueing do not recur.
        self._first_progress: tuple[float, float] | None = None

    def report_warning(self, message: str) -> None:
        self._console.print_message(message, "yellow")

    def report_progress(self, name: str, fraction: float) -> None:
        self._running_costs[name] = fraction * self._costs[name]
        self._update_bar()

    def report_result(self, result: RunResult) -> None:
        self._finished_count += 1
        self._finished_cost += self._costs[result.name]
        self._running_costs.pop(result.name, None)
        self._update_bar()

        job_count = len(self._costs)
        counter = f"{self._finished_count:>{len(str(job_count))}}/{job_count}"
        line = f"[{counter}] {result.name}: {_format_status(result)}"
        if self._finished_count < job_count:
            timing = self._format_remaining_time()
        else:
            timing = f"{_format_duration(time.monotonic() - self._start_time)} in total"
        self._console.print_message(f"{line} ({timing})" if timing else line)

    @property
    def _completed_cost(self) -> float:
        return self._finished_cost + sum(self._running_costs.values())

    def _update_bar(self) -> None:
        if self._first_progress is None and self._completed_cost:
            self._first_progress = time.monotonic(), self._completed_cost
        running_jobs = next(iter(self._running_costs), "")
        if len(self._running_costs) > 1:
            running_jobs += f" and {len(self._running_costs) - 1} more"
        self._bar.update(
            self._task_id,
            completed=self._completed_cost,
            remaining_time=self._format_remaining_time(),
            running_jobs=self._console.escape_text(running_jobs),
        )

    def _format_remaining_time(self) -> str:
        if self._first_progress is None:
            return ""
        first_time, first_cost = self._first_progress
        measured_seconds = time.monotonic() - first_time
        measured_cost = self._completed_cost - first_cost
        if measured_seconds < 1 or measured_cost <= 0:
            return ""
        remaining_cost = self._total_cost - self._completed_cost
        return f"about {_format_duration(measured_seconds * remaining_cost / measured_cost)} left"


@contextmanager
def track_progress(console: Console, costs: Mapping[str, int]) -> Iterator[SweepProgress]:
    """Display the progress of the jobs in `costs` while the block runs."""
    with console.create_progress_bar(
        BarColumn(),
        TextColumn("{task.fields[remaining_time]}", markup=False),
        TextColumn("{task.fields[running_jobs]}", markup=False),
    ) as bar:
        yield SweepProgress(console, bar, costs)


def _format_status(result: RunResult) -> str:
    if result.error:
        return "failed"
    auroc = result.metrics.get("auroc")
    return "done" if auroc is None else f"AUROC {format_metric(auroc)}"


def _format_duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
