"""Rendering of saved results as HTML pages, figures and tables. Nothing here fits a model.

This module does not import matplotlib, so the command line can import it at start-up.
"""

from pathlib import Path

from fraudlab.errors import UserError


def find_sweep_directory(directory: Path) -> Path:
    """Return `directory` if it is a sweep directory, or its parent if it is a run directory."""
    if not directory.is_dir():
        raise UserError(f"There is no directory {directory}.")
    if (directory / "run.json").is_file():
        directory = directory.resolve().parent
    if (directory / "sweep.json").is_file():
        return directory
    message = f"{directory} is not a sweep directory: it has no sweep.json."
    if record_paths := list(directory.glob("*/sweep.json")):
        latest_path = max(record_paths, key=lambda path: path.stat().st_mtime)
        message += f" The latest sweep in it is {latest_path.parent}."
    raise UserError(message)
