"""A command's regular output: messages, tables and result summaries."""

import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import rich.box
import rich.console
import rich.table
from rich.progress import Progress, ProgressColumn
from rich.text import Text

from fraudlab.formatting import format_count
from fraudlab.persistence.run_directory import CAVEAT_MESSAGES, RunResult
from fraudlab.terminal_text import escape_control_characters

if TYPE_CHECKING:
    from fraudlab.audit import Audit
    from fraudlab.data.table import Table

_METRIC_HEADINGS = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "accuracy": "Acc",
    "sensitivity": "Sen",
    "specificity": "Spe",
    "USen": "USen",
    "USpe": "USpe",
    "UPre": "UPre",
    "UAcc": "UAcc",
}
_SEVERITY_STYLES = {"serious": "red", "warning": "yellow"}
_MAX_RESULT_ROWS = 30
_MAX_COLUMN_NAMES = 40
_REDIRECTED_TABLE_WIDTH = 1000
_STANDALONE_NUMBER = re.compile(r"(?<!\S)\d[\d,.]*")


class Console:
    """Prints to stdout and stderr. No text is interpreted as markup or as a control sequence.

    Args:
        quiet: Whether to discard all output.
    """

    def __init__(self, *, quiet: bool = False) -> None:
        self._stdout = _create_rich_console(stderr=False, quiet=quiet)
        self._stderr = _create_rich_console(stderr=True, quiet=quiet)

    def print_message(self, text: str = "", style: str | None = None) -> None:
        self._stdout.print(self.escape_text(text, multiline=True), style=style, soft_wrap=True)

    def print_line(self, text: str, style: str | None = None) -> None:
        """Print exactly one line, even if `text` quotes a cell that contains line feeds."""
        self.print_message(self.escape_text(text), style)

    def escape_text(self, text: str, *, multiline: bool = False) -> str:
        """Escape control characters, and characters that the stream's encoding lacks."""
        # Under `fraudlab.run`, the streams are the caller's and may have strict error handling.
        encoding = self._stdout.encoding
        escaped = escape_control_characters(text, multiline=multiline)
        return escaped.encode(encoding, "backslashreplace").decode(encoding)

    def print_table(
        self,
        title: str,
        headings: Sequence[str],
        rows: Iterable[Sequence[str]],
        *,
        label_column_count: int = 1,
    ) -> None:
        """Print a table whose first `label_column_count` columns are text, and the rest numbers."""
        table = rich.table.Table(
            box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
        )
        for index, heading in enumerate(map(self.escape_text, headings)):
            is_label = index < label_column_count
            table.add_column(heading, justify="left" if is_label else "right", overflow="fold")
        for row in rows:
            table.add_row(*map(self.escape_text, row))
        self.print_message()
        self.print_line(title, "bold")
        original_width = self._stdout.width
        if not self._stdout.is_terminal:
            self._stdout.width = _REDIRECTED_TABLE_WIDTH
        self._stdout.print(table)
        self._stdout.width = original_width

    def show_spinner(self, text: str) -> AbstractContextManager[object]:
        spinner = "line" if self._stdout.options.ascii_only else "dots"
        return self._stdout.status(Text(self.escape_text(text)), spinner=spinner)

    def create_progress_bar(self, *columns: ProgressColumn) -> Progress:
        """Return a transient bar, which is disabled unless stdout is a terminal."""
        is_disabled = not self._stdout.is_terminal
        return Progress(*columns, console=self._stdout, transient=True, disable=is_disabled)

    def print_dataset(self, table: "Table") -> None:
        """Print the table's size, its columns by role, and its notes."""
        title = f"{table.name}: {format_count(len(table), 'claim')}"
        if table.labels is not None:
            title += f", {table.labels.sum():,} of them frauds ({table.labels.mean():.1%})"
        self.print_line(title, "bold")
        names_by_role = defaultdict(list)
        for column in table.summarize_columns():
            names_by_role[column.role].append(column.name)
        for role, names in names_by_role.items():
            line = f"{role}: {', '.join(names[:_MAX_COLUMN_NAMES])}"
            if len(names) > _MAX_COLUMN_NAMES:
                line += f" and {len(names) - _MAX_COLUMN_NAMES:,} more"
            self._print_indented(line, "dim")
        for note in table.notes:
            self._print_indented(note)

    def print_audit(self, table_name: str, audit: "Audit") -> None:
        title = f"Audit of {table_name}"
        self.print_message()
        self.print_line(title if audit.concerns else f"{title}: nothing found", "bold")
        for concern in audit.concerns:
            style = _SEVERITY_STYLES.get(concern.severity)
            self._print_indented(f"{concern.severity}: {concern.message}", style)

    def print_results(self, results: Sequence[RunResult]) -> None:
        """Print the test metrics of the finished runs, unless the data set has no labels."""
        finished = [result for result in results if not result.error]
        if all(result.metrics[name] is None for result in finished for name in _METRIC_HEADINGS):
            return
        title = "Results on test rows"
        if len(finished) > _MAX_RESULT_ROWS:
            title += f", for the top {_MAX_RESULT_ROWS} of {len(finished)} runs"
            finished.sort(key=lambda result: -result.deciding_auroc)
            finished = finished[:_MAX_RESULT_ROWS]
        keys = list(dict.fromkeys(key for result in finished for key in result.settings))
        rows = (
            [result.settings.get(key, "") for key in keys]
            + [format_metric(result.metrics[name]) for name in _METRIC_HEADINGS]
            for result in finished
        )
        headings = [*keys, *_METRIC_HEADINGS.values()]
        self.print_table(title, headings, rows, label_column_count=len(keys))

    def print_sweep_summary(self, directory: Path, results: Sequence[RunResult]) -> None:
        """Print the runs' notes, caveats and errors, and the paths of the results."""
        self.print_message()
        for note in _deduplicate_notes(note for result in results for note in result.notes):
            self.print_message(note)
        for caveat, message in CAVEAT_MESSAGES.items():
            if any(caveat in result.caveats and not result.error for result in results):
                self.print_message(message, "yellow")
        self._print_errors(results)
        self.print_message(f"Results: {directory}")
        if (directory / "report.html").is_file():
            self.print_message(f"Report:  {directory / 'report.html'}")

    def _print_errors(self, results: Sequence[RunResult]) -> None:
        names_by_error = defaultdict(list)
        for result in results:
            if result.error:
                names_by_error[result.error].append(result.name)
        for error, names in names_by_error.items():
            suffix = f" and {len(names) - 1} more" if len(names) > 1 else ""
            message = self.escape_text(f"error: {names[0]}{suffix}: {error}", multiline=True)
            self._stderr.print(message, style="red", soft_wrap=True)

    def _print_indented(self, text: str, style: str | None = None) -> None:
        width = self._stdout.width if self._stdout.is_terminal else sys.maxsize
        escaped = self.escape_text(text)
        wrapped = textwrap.fill(escaped, width, initial_indent="  ", subsequent_indent="    ")
        self.print_message(wrapped, style)


def format_metric(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _create_rich_console(*, stderr: bool, quiet: bool) -> rich.console.Console:
    return rich.console.Console(
        stderr=stderr, quiet=quiet, markup=False, highlight=False, emoji=False
    )


def _deduplicate_notes(notes: Iterable[str]) -> list[str]:
    """Keep the first of the "statement: evidence" notes that differ only in the evidence's counts.

    Fits on different training rows reach the same conclusion from different counts.
    """
    unique_notes: dict[tuple[str, str], str] = {}
    for note in notes:
        statement, _, evidence = note.partition(": ")
        unique_notes.setdefault((statement, _STANDALONE_NUMBER.sub("", evidence)), note)
    return list(unique_notes.values())
