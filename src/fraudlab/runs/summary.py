"""summary.csv, which has one row per run."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from fraudlab.atomic_io import write_text_atomically
from fraudlab.data.io.escaping import escape_row_formulas
from fraudlab.persistence.run_directory import CAVEAT_MESSAGES, RunResult


def build_summary_rows(results: Sequence[RunResult]) -> list[dict[str, object]]:
    """Return rows with equal keys. A setting named like a metric gets the prefix `setting.`."""
    metric_names = list(dict.fromkeys(name for result in results for name in result.metrics))
    setting_columns = {
        key: f"setting.{key}" if key in metric_names else key
        for result in results
        for key in result.settings
    }
    return [
        {
            "run": result.name,
            **{column: result.settings.get(key) for key, column in setting_columns.items()},
            "status": "failed" if result.error else "finished",
            **{caveat: caveat in result.caveats for caveat in CAVEAT_MESSAGES},
            **{name: result.metrics.get(name) for name in metric_names},
            "error": result.error,
        }
        for result in results
    ]


def write_summary(path: Path, results: Sequence[RunResult]) -> None:
    write_csv(path, build_summary_rows(results))


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write `rows` under the keys of the first, escaping cells that a spreadsheet would execute."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    if rows:
        writer.writerow(escape_row_formulas(rows[0].keys()))
    writer.writerows(escape_row_formulas(row.values()) for row in rows)
    write_text_atomically(path, buffer.getvalue())
