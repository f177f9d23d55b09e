"""Numbers, confidence intervals and names as a report displays them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fraudlab.config.groups import INACTIVE_OPTIONS
from fraudlab.evaluation.statistics import Estimate
from fraudlab.report.blocks import MISSING_CELL, Cell, ReportTable
from fraudlab.runs.comparison import ComparisonGroup
from fraudlab.runs.loader import Configuration, SweepResults

RANKING_METRIC_LABELS = {"auroc": "AUROC", "auprc": "AUPRC"}

_MAX_LABEL_LENGTH = 44

# A table row, by column heading.
Row = dict[str, str | Cell]


def format_number(value: float | None, format_spec: str = ".3f") -> Cell:
    if value is None or np.isnan(value):
        return MISSING_CELL
    return Cell(format(value, format_spec).replace("-", "−"), float(value))


def format_with_interval(
    value: float | None, low: float, high: float, format_spec: str = ".3f"
) -> Cell:
    """Format `value` with the interval from `low` to `high`, or alone if `low` is NaN."""
    cell = format_number(value, format_spec)
    if cell is MISSING_CELL or np.isnan(low):
        return cell
    separator = " to " if format_spec.startswith("+") else "–"
    interval_text = separator.join(format_number(end, format_spec).text for end in (low, high))
    return replace(cell, interval_text=interval_text, interval=(low, high))


def format_estimate(estimate: Estimate, format_spec: str = ".3f") -> Cell:
    """Format a metric in [0, 1] with its 95% confidence interval."""
    low, high = np.clip(estimate.compute_interval(), 0, 1).tolist()
    return format_with_interval(estimate.mean, low, high, format_spec)


def format_difference(
    group: ComparisonGroup, configuration: Configuration, metric: str = "auroc"
) -> Cell:
    """Format the winner's `metric` minus that of `configuration`, with the corrected interval."""
    estimate = group.estimate_difference(configuration, metric)
    low, high = np.clip(estimate.compute_interval(group.comparison_count), -1, 1).tolist()
    return format_with_interval(estimate.mean, low, high, "+.3f")


def format_interval_method(group: ComparisonGroup) -> str:
    if group.shared_bootstrap is None:
        return f"the corrected resampled t-test over {group.split_count} splits"
    return "a bootstrap of the test claims"


def format_label(configuration: Configuration) -> str:
    """Return a name that is short enough for a figure, such as "gbm + ncr"."""
    parts = []
    for key, value in configuration.settings.items():
        if key not in configuration.group_choices and key != "order":
            parts.append(f"{key.rpartition('.')[2]}={value}")
        elif value not in INACTIVE_OPTIONS:
            parts.append(value)
    return truncate_text(" + ".join(parts) or configuration.full_name, _MAX_LABEL_LENGTH)


def format_settings(configuration: Configuration, keys: Sequence[str]) -> Row:
    """Return the leading columns of a table row, which identify `configuration`."""
    return {key: configuration.settings.get(key, "") for key in keys}


def get_configuration_noun(results: SweepResults) -> str:
    """Return "run" if each configuration is a single run, and otherwise "configuration"."""
    return "configuration" if results.seed_count > 1 else "run"


def join_names(names: Sequence[str], max_count: int = 8) -> str:
    """Join the first `max_count` names with semicolons, since a name may contain commas."""
    suffix = f"; and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return "; ".join(names[:max_count]) + suffix


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` on one line, with an ellipsis for its middle if it exceeds `max_length`."""
    text = " ".join(text.split())
    if len(text) <= max_length:
        return text
    prefix_length = max_length // 2
    suffix_length = max_length - prefix_length - 1
    return f"{text[:prefix_length]}…{text[-suffix_length:]}"


def build_table(
    title: str,
    rows: Sequence[Mapping[str, str | Cell]],
    *,
    label_column_count: int,
    caption: str = "",
) -> ReportTable:
    """Build a table from rows with the same keys, omitting the columns that have no value."""
    headings = [name for name in rows[0] if any(row[name] is not MISSING_CELL for row in rows)]
    cells = [[row[name] for name in headings] for row in rows]
    return ReportTable(title, headings, cells, label_column_count, caption)
