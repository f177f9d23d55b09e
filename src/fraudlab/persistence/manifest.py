"""pipeline.json: a saved model's format, and a checksum for each of its files."""

import json
from collections.abc import Sequence
from pathlib import Path

from fraudlab.errors import UserError
from fraudlab.persistence.output_checksums import compute_checksum

MODEL_FORMAT_VERSION = 2

_MANIFEST_FILE_NAME = "pipeline.json"


def find_model_directory(directory: Path) -> Path:
    """Return the model directory of a run, a study or a sweep of one run, or `directory` itself."""
    directory = directory.expanduser()
    if not directory.is_dir():
        raise UserError(f"There is no directory {str(directory)!r}. Pass the directory of one run.")
    model_entries = (_MANIFEST_FILE_NAME, "scorer.json", "predictor")
    if any((directory / name).exists() for name in model_entries):
        return directory
    for candidate in (directory / "model", directory / "winner" / "model"):
        if candidate.is_dir():
            return candidate
    candidates = sorted(directory.glob("[!.]*/model/"))
    if not candidates:
        raise UserError(f"{directory} holds no saved model. Pass the directory of one run.")
    if len(candidates) > 1:
        raise UserError(
            f"{directory} holds {len(candidates):,} runs. Pass one, such as {candidates[0].parent}."
        )
    return candidates[0]


def write_manifest(directory: Path, caveats: Sequence[str]) -> None:
    checksums = {name: compute_checksum(path) for name, path in _list_files(directory).items()}
    stored = {"format": MODEL_FORMAT_VERSION, "caveats": list(caveats), "files": checksums}
    (directory / _MANIFEST_FILE_NAME).write_text(json.dumps(stored, indent=1))


def check_manifest(directory: Path) -> tuple[str, ...]:
    """Verify the format version and every file's checksum, and return the model's caveats."""
    try:
        stored = json.loads((directory / _MANIFEST_FILE_NAME).read_bytes())
        if stored["format"] > MODEL_FORMAT_VERSION:
            raise UserError(
                f"{directory} is in format {stored['format']}, and this fraudlab reads up to "
                f"{MODEL_FORMAT_VERSION}. Upgrade fraudlab."
            )
        checksums = dict(stored["files"])
        caveats = tuple(stored["caveats"])
    except FileNotFoundError:
        raise _make_damage_error(directory, f"{_MANIFEST_FILE_NAME} is missing") from None
    except (OSError, ValueError, LookupError, TypeError):
        raise _make_damage_error(directory, f"{_MANIFEST_FILE_NAME} cannot be read") from None
    paths = _list_files(directory)
    for name, checksum in checksums.items():
        if name not in paths:
            raise _make_damage_error(directory, f"{name} is missing")
        if compute_checksum(paths[name]) != checksum:
            raise _make_damage_error(directory, f"{name} does not match its checksum")
    return caveats


def _list_files(directory: Path) -> dict[str, Path]:
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path for path in paths}


def _make_damage_error(directory: Path, reason: str) -> UserError:
    return UserError(
        f"The model in {directory} is damaged: {reason}. Copy it again, or repeat its run."
    )
