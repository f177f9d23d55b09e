"""The triage queues of one configuration, and its rates for each protected group."""

from collections.abc import Mapping
from typing import Any

from fraudlab.evaluation.triage import DECISIONS
from fraudlab.report.blocks import MISSING_CELL, Block, Cell, ReportTable, Section, Statement
from fraudlab.report.formatting import Row, build_table, format_number, format_with_interval
from fraudlab.report.table_writer import TableWriter
from fraudlab.runs.loader import Configuration

# By key of fairness.json.
_RATE_HEADINGS = {
    "flag_rate": "Flagged",
    "false_alarm_rate": "False positive rate",
    "miss_rate": "False negative rate",
    "clear_rate": "Cleared",
    "investigate_rate": "Investigated",
}


def build_decisions_section(configuration: Configuration, table_writer: TableWriter) -> Section:
    blocks: list[Block] = [
        Statement(
            "The queues below are those of the tested model.",
            f"The model that {run.result.name} saved for scoring is a further fit, with its own "
            "thresholds, so its queues can differ. The notes under Runs describe that fit.",
            tag="Final fit",
        )
        for run in configuration.runs
        if run.has_final_fit
    ]
    blocks.append(table_writer.write_table("queues", _build_queue_table(configuration)))
    if fairness_table := _build_fairness_table(configuration):
        blocks.append(table_writer.write_table("fairness", fairness_table))
    return Section("Decisions", blocks)


def _build_queue_table(configuration: Configuration) -> ReportTable:
    metrics = configuration.mean_metrics
    has_unexamined_claims = any(run.has_unexamined_claims for run in configuration.runs)
    fraud_noun = "detected frauds" if has_unexamined_claims else "frauds"
    rows: list[Row] = [
        {
            "Queue": queue,
            "Fraction of claims": format_number(metrics[f"{queue}_share"], ".1%"),
            f"Fraction of {fraud_noun}": format_number(metrics[f"{queue}_frauds"], ".1%"),
        }
        for queue in DECISIONS
    ]
    return build_table(
        f"Triage queues of {configuration.full_name}, on test claims",
        rows,
        label_column_count=1,
        caption=_describe_triage_targets(configuration, fraud_noun),
    )


def _describe_triage_targets(configuration: Configuration, fraud_noun: str) -> str:
    metrics = configuration.mean_metrics
    triage = configuration.first_run.config["triage"]
    text = (
        "The queues have their own thresholds, separate from the classification threshold. The "
        f"target is to investigate up to {triage['budget'] * 100:g}% of claims"
    )
    if not configuration.has_labels:
        return f"{text}. Without labels, no claim is cleared."
    text += (
        f" and, with {triage['confidence'] * 100:g}% confidence, to clear at most "
        f"{triage['missed'] * 100:g}% of {fraud_noun}."
    )
    if not metrics["clear_share"]:
        return f"{text} No claim could be cleared within that bound."
    if (metrics["clear_frauds"] or 0) > triage["missed"]:
        return f"{text} On these test claims, that bound was exceeded."
    return text


def _build_fairness_table(configuration: Configuration) -> ReportTable | None:
    run = configuration.first_run
    rows: list[Row] = [
        {
            "Column": column_name,
            "Group": group["group"],
            "Claims": format_number(group["claims"], ",d"),
            **{heading: _format_rate(group[key]) for key, heading in _RATE_HEADINGS.items()},
        }
        for column_name, groups in run.read_group_rates().items()
        for group in groups
    ]
    if not rows:
        return None
    caption = (
        "On test claims, with 95% Wilson intervals. The false positive rate is the fraction of the "
        "group's legitimate claims that is flagged, and the false negative rate is the fraction of "
        "its frauds that is not."
    )
    if len(configuration.runs) > 1:
        caption += f" For seed {run.random_seed}."
    return build_table("Rates by protected group", rows, label_column_count=2, caption=caption)


def _format_rate(stored_rate: Mapping[str, Any] | None) -> Cell:
    if stored_rate is None:
        return MISSING_CELL
    return format_with_interval(stored_rate["rate"], stored_rate["low"], stored_rate["high"], ".1%")
