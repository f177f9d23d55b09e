"""The tables of the uncertainty section."""

from collections.abc import Sequence

from fraudlab.report.blocks import MISSING_CELL, Cell, ReportTable
from fraudlab.report.formatting import format_number, format_settings
from fraudlab.report.sections.thresholds import UNCERTAINTY_METRICS
from fraudlab.runs.loader import Configuration

# By column of predictions.parquet.
_MEASURE_LABELS = {
    "entropy": "Entropy",
    "sd": "SD of the draws",
    "mutual_information": "Mutual information",
    "score": "Raw score",
}
# By suffix of the metric's name.
_SUBSET_HEADINGS = {
    "": "All claims",
    "_flagged": "Flagged claims",
    "_cleared": "Claims not flagged",
}
_CLASS_LABELS = {"legit": "legitimate", "fraud": "fraud"}
_MATRIX_COUNTS = ("TC", "FU", "FC", "TU")


def get_measure_labels(configuration: Configuration) -> dict[str, str]:
    """Return the label of each uncertainty measure that `configuration` defines, by column."""
    if configuration.has_multiple_draws:
        return _MEASURE_LABELS
    return {measure: _MEASURE_LABELS[measure] for measure in ("entropy", "score")}


def build_error_detection_table(configuration: Configuration) -> ReportTable:
    rows: list[list[str | Cell]] = []
    for measure, label in get_measure_labels(configuration).items():
        metric_names = [f"error_auroc_{measure}{suffix}" for suffix in _SUBSET_HEADINGS]
        aurocs = map(configuration.mean_metrics.get, metric_names)
        rows.append([label, *map(format_number, aurocs)])
    return ReportTable(
        title=f"Misclassification detection for {configuration.full_name}",
        headings=["Uncertainty measure", *_SUBSET_HEADINGS.values()],
        rows=rows,
        caption="The AUROC with which each measure ranks misclassified claims first; 0.5 is "
        "chance. If most errors are false positives, the raw score detects them too, so compare "
        "each measure with that row.",
    )


def build_uncertainty_matrix_table(
    configurations: Sequence[Configuration], setting_keys: Sequence[str]
) -> ReportTable:
    rows: list[list[str | Cell]] = [
        [
            *format_settings(configuration, setting_keys).values(),
            format_number(configuration.mean_metrics["uncertainty_threshold"]),
            *(format_number(configuration.mean_metrics[name], ",.0f") for name in _MATRIX_COUNTS),
            *(format_number(configuration.mean_metrics[name]) for name in UNCERTAINTY_METRICS),
        ]
        for configuration in configurations
    ]
    return ReportTable(
        title="Uncertainty confusion matrices",
        headings=[*setting_keys, "Entropy threshold", *_MATRIX_COUNTS, *UNCERTAINTY_METRICS],
        rows=rows,
        label_column_count=len(setting_keys),
        caption="USen is the fraction of errors that are uncertain; USpe, of correct predictions "
        "that are certain; UPre, of uncertain predictions that are errors; and UAcc, of all "
        "predictions that are either correct and certain, or incorrect and uncertain.",
    )


def build_score_distribution_table(
    configurations: Sequence[Configuration], setting_keys: Sequence[str]
) -> ReportTable:
    columns = {
        f"{statistic_label}, {class_label}": [
            format_number(each.mean_metrics[f"{statistic}_{class_name}"]) for each in configurations
        ]
        for statistic, statistic_label in (("mean", "Mean"), ("sd", "SD"))
        for class_name, class_label in _CLASS_LABELS.items()
    }
    caption = (
        "The mean score of each class and its SD across claims, as in Table 4 of the 2025 paper."
    )
    change_columns = {
        f"Change in SD, {class_label}": _format_resampling_changes(configurations, f"sd_{name}")
        for name, class_label in _CLASS_LABELS.items()
    }
    if any(cell is not MISSING_CELL for cells in change_columns.values() for cell in cells):
        columns |= change_columns
        caption += " The change is relative to the same configuration without resampling."
    rows = [
        [*format_settings(configuration, setting_keys).values(), *cells]
        for configuration, *cells in zip(configurations, *columns.values(), strict=True)
    ]
    return ReportTable(
        title="Scores by true class (Table 4)",
        headings=[*setting_keys, *columns],
        rows=rows,
        label_column_count=len(setting_keys),
        caption=caption,
    )


def _format_resampling_changes(configurations: Sequence[Configuration], metric: str) -> list[Cell]:
    """Format each configuration's change in `metric` relative to its version without resampling."""
    reference_values = {
        _get_settings_without_sampling(configuration): configuration.mean_metrics[metric]
        for configuration in configurations
        if configuration.group_choices["sampling"] == "none"
    }
    cells = []
    for configuration in configurations:
        reference = reference_values.get(_get_settings_without_sampling(configuration))
        value = configuration.mean_metrics[metric]
        if configuration.group_choices["sampling"] == "none" or not reference or value is None:
            cells.append(MISSING_CELL)
        else:
            cells.append(format_number(value / reference - 1, "+.0%"))
    return cells


def _get_settings_without_sampling(configuration: Configuration) -> frozenset[tuple[str, str]]:
    return frozenset(
        (key, value)
        for key, value in configuration.settings.items()
        if key.partition(".")[0] not in ("sampling", "order")
    )
