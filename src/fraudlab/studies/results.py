"""A study's tables and hypothesis tests, printed and stored in its sweep directory."""

from collections.abc import Sequence
from dataclasses import dataclass

from fraudlab.atomic_io import write_json
from fraudlab.persistence.run_directory import CAVEAT_MESSAGES, RunResult
from fraudlab.runs.console import Console
from fraudlab.runs.summary import write_csv
from fraudlab.runs.sweep import Sweep


@dataclass(frozen=True)
class StudyTable:
    """A table of formatted values.

    Attributes:
        name: The stem of its CSV file.
        title: The caption.
        headings: The column names.
        rows: One string per heading in each row.
        label_column_count: The number of leading columns that hold labels rather than numbers.
        note: The text below the table.
    """

    name: str
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    label_column_count: int = 1
    note: str = ""


@dataclass(frozen=True)
class HypothesisResult:
    """The test of one statement of a paper.

    Attributes:
        statement: The hypothesis, as a sentence.
        is_supported: Whether the study's results agree with it.
        evidence: The measured values, as sentences.
    """

    statement: str
    is_supported: bool
    evidence: str


def publish_results(
    sweep: Sweep,
    tables: Sequence[StudyTable],
    hypotheses: Sequence[HypothesisResult],
    winner: RunResult | None,
) -> None:
    """Print the results, and write study.json, a CSV file per table and a copy of `winner`."""
    run_caveats = {caveat for result in sweep.results.values() for caveat in result.caveats}
    caveats = [caveat for caveat in CAVEAT_MESSAGES if caveat in run_caveats]
    caveat_columns = dict.fromkeys(caveats, True)
    for table in tables:
        _print_table(sweep.console, table, caveats)
        rows = [dict(zip(table.headings, row, strict=True)) | caveat_columns for row in table.rows]
        write_csv(sweep.directory / f"{table.name}.csv", rows)
    if hypotheses:
        _print_hypotheses(sweep.console, hypotheses)
    if winner is not None:
        sweep.save_winner(winner)
        sweep.console.print_message()
        winner_directory = sweep.directory / "winner"
        sweep.console.print_message(f"Winner: {winner.name}, copied to {winner_directory}")
    record = {
        "caveats": caveats,
        "exhibits": [_serialize_table(table) for table in tables],
        "findings": [_serialize_hypothesis(hypothesis) for hypothesis in hypotheses],
        "winner": None if winner is None else winner.name,
    }
    write_json(sweep.directory / "study.json", record)


def _print_table(console: Console, table: StudyTable, caveats: Sequence[str]) -> None:
    title = f"{table.title} ({', '.join(caveats)})" if caveats else table.title
    console.print_table(
        title, table.headings, table.rows, label_column_count=table.label_column_count
    )
    if table.note:
        console.print_message(table.note)


def _print_hypotheses(console: Console, hypotheses: Sequence[HypothesisResult]) -> None:
    console.print_message()
    console.print_message("The paper's hypotheses", "bold")
    for hypothesis in hypotheses:
        status = "supported" if hypothesis.is_supported else "not supported"
        style = "green" if hypothesis.is_supported else "red"
        console.print_message(f"{status:<15}{hypothesis.statement}", style)
        console.print_message(f"{'':<15}{hypothesis.evidence}")


def _serialize_table(table: StudyTable) -> dict[str, object]:
    return {
        "name": table.name,
        "title": table.title,
        "headings": table.headings,
        "rows": table.rows,
        "labels": table.label_column_count,
        "note": table.note,
    }


def _serialize_hypothesis(hypothesis: HypothesisResult) -> dict[str, object]:
    return {
        "claim": hypothesis.statement,
        "held": hypothesis.is_supported,
        "evidence": hypothesis.evidence,
    }
