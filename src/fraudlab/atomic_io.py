"""Writing files and directories so that a reader sees the old version or the new, never a part."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

TEMPORARY_PREFIX = ".draft-"


@contextmanager
def create_directory_atomically(directory: Path) -> Iterator[Path]:
    """Yield an empty temporary directory, which is renamed to `directory` if the block succeeds."""
    temporary_path = _make_temporary_path(directory)
    temporary_path.mkdir(parents=True)
    try:
        yield temporary_path
        try:
            temporary_path.rename(directory)
        except OSError:
            # A worker that outlived its sweep may have created the same directory.
            if not directory.is_dir():
                raise
    finally:
        shutil.rmtree(temporary_path, ignore_errors=True)


def remove_directory_atomically(directory: Path) -> None:
    """Delete `directory` if it exists."""
    with suppress(FileNotFoundError):
        shutil.rmtree(directory.rename(_make_temporary_path(directory)), ignore_errors=True)


@contextmanager
def create_file_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, whose file replaces `path` if the block succeeds."""
    temporary_path = _make_temporary_path(path)
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text_atomically(path: Path, text: str) -> None:
    with create_file_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: object) -> None:
    text = json.dumps(value, indent=1, allow_nan=False, ensure_ascii=False)
    write_text_atomically(path, f"{text}\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def _make_temporary_path(path: Path) -> Path:
    name = path.name.removeprefix(TEMPORARY_PREFIX)[:32]
    return path.with_name(f"{TEMPORARY_PREFIX}{name}-{uuid.uuid4().hex[:12]}")
