"""Make a decision on each new claim with a run's model: clear, review or investigate.

fraudlab score RUN_DIRECTORY new_claims.csv -o scored.csv
fraudlab score RUN_DIRECTORY new_claims.csv --top 50 --keep Make,Adjuster -o list.xlsx
fraudlab score RUN_DIRECTORY new_claims.csv --missed 2% --budget 10% -o scored.csv
"""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fraudlab.cli.options import (
    MODEL_PARAMETER_FLAGS,
    add_output_arguments,
    add_run_arguments,
    add_saved_model_arguments,
    get_read_options,
    import_trusted_classes,
    rename_parameters,
)

if TYPE_CHECKING:
    from fraudlab.runs.console import Console
    from fraudlab.scoring.output_table import OutputTable
    from fraudlab.scoring.writers import OutputWriter

_TRIAGE_FLAGS = {"triage.missed": "--missed", "triage.budget": "--budget"}
# These are also English words, so they are renamed only in the errors of `OutputOptions`.
_OUTPUT_FLAGS = {name: f"--{name}" for name in ("top", "keep", "reasons", "capacity")}
_PRINTED_CLAIM_COUNT = 10  # without -o or --top
# Without a terminal, a file of this many claims gets this many lines of progress.
_MIN_PROGRESS_CLAIM_COUNT = 100_000
_PROGRESS_LINE_COUNT = 5


def add_arguments(parser: ArgumentParser) -> None:
    add_run_arguments(parser)
    add_output_arguments(parser, "a .csv, .tsv, .xlsx or .parquet file")
    parser.add_argument(
        "--missed",
        type=_parse_fraction,
        metavar="FRACTION",
        help="the maximum fraction of frauds that are cleared, such as 0.05 or 5%%",
    )
    parser.add_argument(
        "--budget",
        type=_parse_fraction,
        metavar="FRACTION",
        help="the average fraction of claims to investigate",
    )
    parser.add_argument(
        "--capacity", type=int, metavar="N", help="investigate at most N claims of this file"
    )
    parser.add_argument("--top", type=int, metavar="N", help="output only the N top-ranked claims")
    parser.add_argument(
        "--keep",
        action="extend",
        nargs="+",
        default=[],
        metavar="COLUMN",
        help="input columns to copy to the output, or all",
    )
    parser.add_argument(
        "--reasons", type=int, default=3, metavar="N", help="per claim not cleared (default: 3)"
    )
    add_saved_model_arguments(parser)


def run_command(arguments: Namespace) -> int:
    from fraudlab.persistence.output_file import OutputFile
    from fraudlab.persistence.run_directory import CAVEAT_MESSAGES
    from fraudlab.runs.console import Console
    from fraudlab.scoring.summary import ScoringSummary
    from fraudlab.scoring.writers import OutputWriter

    console = Console()
    output_path = arguments.output_path
    writer = None
    if output_path is not None:
        writer = OutputWriter(OutputFile(output_path, arguments.claims_path, arguments.force))
    with rename_parameters(MODEL_PARAMETER_FLAGS | _TRIAGE_FLAGS):
        output_table, caveats = _score_file(arguments, writer, console)
        summary = ScoringSummary.from_batch(output_table.batch)
    # The other caveat concerns the run's metrics, which this command does not show.
    warnings = [CAVEAT_MESSAGES["synthetic"]] if "synthetic" in caveats else []

    if writer is None:
        _print_claims(output_table, console)
    else:
        note_rows = [[text] for text in (*summary.notes, *warnings)]
        summary_rows = [summary.headings, *summary.queue_rows, (), *note_rows]
        with _show_progress("Writing", len(output_table.row_indices)) as report_progress:
            writer.write_blocks(output_table.iterate_blocks(report_progress), summary_rows)

    title = f"Decisions on {output_table.batch.scoring_input.raw_table.name}"
    console.print_table(title, summary.headings, summary.queue_rows)
    console.print_message()
    for note in summary.notes:
        console.print_message(note)
    for warning in warnings:
        console.print_message(warning, "yellow")
    console.print_message(f"Output: {output_path}" if writer else "Add -o PATH to save all rows.")
    return 0


def _score_file(
    arguments: Namespace, writer: "OutputWriter | None", console: "Console"
) -> tuple["OutputTable", Collection[str]]:
    """Return the scored claims and the model's caveats. Every option is checked before scoring."""
    import fraudlab
    from fraudlab.scoring.output_table import OutputOptions

    with rename_parameters(_OUTPUT_FLAGS):
        options = OutputOptions(
            top=arguments.top,
            keep=arguments.keep,
            reasons=arguments.reasons,
            capacity=arguments.capacity,
        )
    model = fraudlab.load(arguments.run_directory, classes=import_trusted_classes(arguments))
    triage = model.override_triage(missed=arguments.missed, budget=arguments.budget)
    with console.show_spinner("Reading"):
        scoring_input = model.read(arguments.claims_path, **get_read_options(arguments))
    with rename_parameters({"keep": _OUTPUT_FLAGS["keep"]}):
        options.resolve_keep_columns(scoring_input.raw_table)

    claim_count = len(scoring_input)
    if writer is None:
        options = replace(options, top=options.top or _PRINTED_CLAIM_COUNT)
    else:
        writer.check_row_count(min(claim_count, options.top or claim_count))
    with _show_progress("Scoring", claim_count) as report_progress:
        output_table = model.build_output_table(scoring_input, triage, options, report_progress)
    return output_table, model.caveats


def _print_claims(output_table: "OutputTable", console: "Console") -> None:
    for block in output_table.iterate_blocks():
        id_column, *columns = block.column_names
        input_columns = [name for name in columns if name in output_table.input_columns]
        reason_columns = [
            name for name in columns if name.startswith("reason_") and name not in input_columns
        ]
        for claim in block.to_pylist():
            console.print_line(f"{id_column} {claim[id_column]}: {_format_decision(claim)}", "bold")
            reasons = [claim[name] for name in reason_columns]
            inputs = [f"{name}: {claim[name]}" for name in input_columns if claim[name]]
            for items in (reasons, [claim["notes"]], inputs):
                if any(items):
                    console.print_line(f"  {'; '.join(filter(None, items))}")


def _format_decision(claim: Mapping[str, Any]) -> str:
    if claim["probability"] is None:
        text = f"{claim['decision']}, score {claim['score']:.3f}"
    else:
        text = f"{claim['decision']}, probability {claim['probability']:.1%}"
    if claim.get("expected_saving") is not None:
        text += f", expected saving {claim['expected_saving']:,.0f}"
    return text


@contextmanager
def _show_progress(stage: str, claim_count: int) -> Iterator[Callable[[float], None]]:
    """Yield a progress callback that updates a bar on a terminal, or else prints a few lines."""
    import rich.console
    from rich.progress import Progress

    stderr = rich.console.Console(stderr=True)
    prints_lines = not stderr.is_terminal and claim_count >= _MIN_PROGRESS_CLAIM_COUNT
    last_step = 0

    def report_progress(fraction: float) -> None:
        nonlocal last_step
        bar.update(task_id, completed=fraction)
        step = int(fraction * _PROGRESS_LINE_COUNT)
        if prints_lines and step > last_step:
            last_step = step
            print(f"{stage}: {fraction:.0%} of {claim_count:,} claims", file=sys.stderr)

    with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task_id = bar.add_task(stage, total=1)
        yield report_progress


def _parse_fraction(text: str) -> float:
    with suppress(ValueError):
        fraction = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        if 0 <= fraction <= 1:
            return fraction
    raise ArgumentTypeError(f"expected a fraction such as 0.05 or 5%, not {text!r}")
