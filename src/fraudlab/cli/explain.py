"""Give the reasons for one claim's score, and write its plots as HTML and its values as JSON.

fraudlab explain RUN_DIRECTORY claims.csv --id 7990
fraudlab explain SWEEP_DIRECTORY claims.csv --row 0 -o claim.html
fraudlab explain RUN_DIRECTORY claims.csv --id 7990 -o claim.json

A sweep directory compares the explanations of its best runs.
"""

import json
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from fraudlab.cli.options import (
    MODEL_PARAMETER_FLAGS,
    add_output_arguments,
    add_run_arguments,
    add_saved_model_arguments,
    get_read_options,
    import_trusted_classes,
    rename_parameters,
)
from fraudlab.errors import UserError
from fraudlab.persistence.output_file import OutputFile
from fraudlab.validation import check_integer

if TYPE_CHECKING:
    from fraudlab.runs.claim_explanation import ClaimExplanation, RunExplanation
    from fraudlab.runs.console import Console

_MAX_RUN_COUNT = 48
_OUTPUT_LABELS = {".html": "Page:  ", ".json": "Values:"}


def add_arguments(parser: ArgumentParser) -> None:
    add_run_arguments(parser, "a finished run, or a sweep directory")
    parser.add_argument(
        "--id", dest="claim_id", metavar="ID", help="the claim's value in the run's id column"
    )
    parser.add_argument(
        "--row", dest="row_index", type=int, metavar="INDEX", help="or its data row, from 0"
    )
    add_output_arguments(parser, "write only this .html or .json file")
    parser.add_argument(
        "--reasons", type=int, default=3, metavar="N", help="the number of reasons (default: 3)"
    )
    parser.add_argument(
        "--runs", type=int, default=12, metavar="N", help="compare the N best runs (default: 12)"
    )
    add_saved_model_arguments(parser)


def run_command(arguments: Namespace) -> int:
    from fraudlab.runs.claim_explanation import ClaimExplanation
    from fraudlab.runs.console import Console

    _check_arguments(arguments)
    console = Console()
    output_file = None
    if arguments.output_path is not None:
        output_file = OutputFile(arguments.output_path, arguments.claims_path, arguments.force)
    with rename_parameters(MODEL_PARAMETER_FLAGS), console.show_spinner("Explaining"):
        explanation = ClaimExplanation.from_file(
            arguments.run_directory,
            arguments.claims_path,
            claim_id=arguments.claim_id,
            row_index=arguments.row_index,
            reason_count=arguments.reasons,
            max_runs=arguments.runs,
            trusted_classes=import_trusted_classes(arguments),
            read_options=get_read_options(arguments),
        )
    _print_explanation(explanation, console)

    with console.show_spinner("Plotting"):
        if output_file is None:
            directory = arguments.run_directory / "explanations"
            paths = _write_default_outputs(
                explanation, directory, arguments.claims_path, arguments.force
            )
        else:
            paths = [arguments.output_path]
            output_file.write_bytes(_render_output(explanation, paths[0].suffix.lower()))
    for path in paths:
        console.print_line(f"{_OUTPUT_LABELS[path.suffix.lower()]} {path}")
    return 0


def _check_arguments(arguments: Namespace) -> None:
    if arguments.claim_id is not None and arguments.row_index is not None:
        raise UserError("Choose the claim with --id or with --row, not with both.")
    check_integer("--reasons", arguments.reasons)
    check_integer("--runs", arguments.runs, maximum=_MAX_RUN_COUNT)
    output_path = arguments.output_path
    if output_path and output_path.suffix.lower() not in _OUTPUT_LABELS:
        raise UserError(f"-o {output_path} must name a file that ends in .html or .json.")


def _render_output(
    explanation: "ClaimExplanation", suffix: str, figure_directory: Path | None = None
) -> bytes:
    from fraudlab.report.sections.explanations.claim_page import render_claim_page

    if suffix == ".html":
        text = render_claim_page(explanation, figure_directory)
    else:
        text = json.dumps(explanation.to_json(), indent=1, allow_nan=False, ensure_ascii=False)
        text += "\n"
    # The name of the input file may hold bytes that the locale could not decode.
    return text.encode("utf-8", "surrogateescape")


def _write_default_outputs(
    explanation: "ClaimExplanation", directory: Path, input_path: Path, force: bool
) -> list[Path]:
    """Write the page, the values and the figures, or none of them; return the first two paths."""
    stem = _format_file_stem(explanation)
    figure_directory = directory / f"{stem}-figures"
    try:
        figure_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {directory}: {error.strerror}. Pass a path to -o.") from None
    outputs = [
        OutputFile(directory / f"{stem}{suffix}", input_path, force) for suffix in _OUTPUT_LABELS
    ]
    with TemporaryDirectory() as temporary_directory:
        staging_directory = Path(temporary_directory, figure_directory.name)
        contents = {
            output: _render_output(explanation, output.path.suffix, staging_directory)
            for output in outputs
        }
        for staged_path in staging_directory.iterdir():
            figure_output = OutputFile(figure_directory / staged_path.name, input_path, force)
            contents[figure_output] = staged_path.read_bytes()
    for output, content in contents.items():
        output.write_bytes(content)
    return [output.path for output in outputs]


def _format_file_stem(explanation: "ClaimExplanation") -> str:
    """Use the claim's ID if it is safe in a file name, and else its row index, which is unique."""
    if re.fullmatch(r"\w+ [\w-]{1,60}", explanation.claim_name, re.ASCII):
        return explanation.claim_name.replace(" ", "-")
    return f"row-{explanation.row_index}"


def _print_explanation(explanation: "ClaimExplanation", console: "Console") -> None:
    from fraudlab.persistence.run_directory import CAVEAT_MESSAGES

    title = f"In {explanation.file_name}, {explanation.claim_name}"
    if explanation.label:
        title += f", recorded as {explanation.label}"
    console.print_line(title, "bold")
    for run_explanation in explanation.run_explanations:
        console.print_message()
        _print_run_explanation(run_explanation, console)
    console.print_message()
    for note in explanation.notes:
        console.print_line(note)
    for caveat in explanation.caveats:
        console.print_message(CAVEAT_MESSAGES[caveat], "yellow")


def _print_run_explanation(explanation: "RunExplanation", console: "Console") -> None:
    from fraudlab.report.sections.explanations.claim_page import (
        NO_REASONS_MESSAGE,
        format_prediction_cells,
    )
    from fraudlab.report.sections.explanations.claim_plots import format_contribution

    console.print_line(f"{explanation.run_name}: {explanation.decision}", "bold")
    cells = format_prediction_cells(explanation)
    predictions = [f"{name} {cell.text}" for name, cell in cells if cell.value is not None]
    console.print_message(f"  {', '.join(predictions)}")

    shap = explanation.record["shap"]
    reasons = explanation.record["reasons"]
    contributions = [step["contribution"] for step in shap["steps"] if step["contribution"] > 0]
    for reason, contribution in zip(reasons, contributions, strict=False):
        console.print_line(f"  {format_contribution(contribution, 0.1)} {shap['units']}  {reason}")
    if not reasons:
        console.print_message(f"  {NO_REASONS_MESSAGE}")
