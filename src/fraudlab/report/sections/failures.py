"""The error messages of the failed runs."""

from fraudlab.formatting import format_count
from fraudlab.report.blocks import Block, Collapsible, Preformatted, Section, Statement
from fraudlab.report.formatting import join_names
from fraudlab.runs.loader import SweepResults


def build_failures_section(results: SweepResults) -> Section:
    run_names_by_error: dict[str, list[str]] = {}
    for run_name, error in sorted(results.failures.items()):
        run_names_by_error.setdefault(error.strip(), []).append(run_name)
    blocks: list[Block] = []
    for error, run_names in run_names_by_error.items():
        *traceback_lines, message = error.splitlines() or [""]
        run_list = join_names(run_names, max_count=len(run_names))
        tag = format_count(len(run_names), "run")
        blocks.append(Statement(message, run_list, tag=tag, status="bad"))
        if traceback_lines:
            blocks.append(Collapsible("Full error message", [Preformatted(error)]))
    return Section("Failed runs", blocks)
