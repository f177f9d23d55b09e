"""The last step of a sweep or study: save the report's inputs, then render it."""

from pathlib import Path

from fraudlab.hashing import compute_hash
from fraudlab.runs.sweep import Sweep

_INPUT_FILE_NAMES = ("summary.csv", "audit.json", "study.json")
_INPUT_HASH_FILE_NAME = ".reported"


def update_report(sweep: Sweep) -> None:
    """Write the sweep's report, unless its inputs are unchanged since the last one."""
    input_hash = _compute_input_hash(sweep.directory)
    hash_path = sweep.directory / _INPUT_HASH_FILE_NAME
    is_up_to_date = hash_path.is_file() and hash_path.read_text(encoding="utf-8") == input_hash
    if is_up_to_date and (sweep.directory / "report.html").is_file():
        return

    # These import matplotlib and the explainers, which `report=false` never needs.
    from fraudlab.report.builder import write_report
    from fraudlab.report.publishing import format_edited_file_warning
    from fraudlab.runs.artifacts import save_report_artifacts
    from fraudlab.runs.loader import SweepResults

    results = SweepResults.from_directory(sweep.directory)
    save_report_artifacts(sweep, results)
    for edited_path in write_report(results):
        sweep.console.print_line(format_edited_file_warning(edited_path), "yellow")
    hash_path.write_text(input_hash, encoding="utf-8")


def _compute_input_hash(sweep_directory: Path) -> str:
    paths = [sweep_directory / name for name in _INPUT_FILE_NAMES]
    return compute_hash([path.read_bytes() for path in paths if path.is_file()])
