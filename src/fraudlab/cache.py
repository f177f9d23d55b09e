"""A cache of stage results, keyed by a hash of their inputs, code and library versions."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import BaseFileLock

from fraudlab.array_io import load_arrays, save_arrays
from fraudlab.atomic_io import create_directory_atomically, remove_directory_atomically
from fraudlab.hashing import get_fit_code_version, hash_files, hash_with_code
from fraudlab.hashing.user_code import is_source_modified
from fraudlab.locking import create_file_lock

Result = TypeVar("Result")

logger = logging.getLogger(__name__)

_CHECKSUM_NAME = "checksum"
# Written first, so that a damaged or incomplete entry is still known to be ours.
_OWNER_MARKER_NAME = ".fraudlab-cache-entry"
_ENTRY_NAME = re.compile(r"(?:\.draft-)?([0-9a-f]{32})(?:-[0-9a-f]{12})?")


@dataclass(frozen=True)
class Cache:
    """A store of stage results.

    Attributes:
        directory: Holds a subdirectory for each stage. With None, nothing is stored.
    """

    directory: Path | None = None

    def get_or_compute(
        self,
        stage: str,
        key: object,
        compute: Callable[[], Result],
        *,
        save: Callable[[Result, Path], object],
        load: Callable[[Path], Result],
    ) -> Result:
        """Load the entry for `key`, or compute and store it if it is missing or damaged."""
        if self.directory is None:
            return compute()
        hashed_code: set[Any] = set()
        entry = self.directory / stage / hash_with_code((key, get_fit_code_version()), hashed_code)
        entry.parent.mkdir(parents=True, exist_ok=True)
        # A second worker that needs the same entry waits for it instead of repeating the work.
        with _create_entry_lock(entry):
            if _has_valid_checksum(entry):
                logger.info("Cache hit: stage=%s key=%s", stage, entry.name)
                entry.touch()
                return load(entry)
            logger.info("Cache miss: stage=%s key=%s", stage, entry.name)
            remove_directory_atomically(entry)
            result = compute()
            if any(map(is_source_modified, hashed_code)):
                # A module that `compute` imported late may be newer than the hash in the key.
                return result
            with create_directory_atomically(entry) as temporary_path:
                (temporary_path / _OWNER_MARKER_NAME).touch()
                save(result, temporary_path)
                (temporary_path / _CHECKSUM_NAME).write_text(
                    hash_files(temporary_path, "*", _CHECKSUM_NAME)
                )
            return result

    def get_or_compute_arrays(
        self, stage: str, key: object, compute: Callable[[], dict[str, np.ndarray]]
    ) -> dict[str, np.ndarray]:
        """Call `get_or_compute` for a result that is a set of named arrays."""
        return self.get_or_compute(
            stage,
            key,
            compute,
            save=lambda arrays, entry: save_arrays(entry / "arrays.npz", arrays),
            load=lambda entry: load_arrays(entry / "arrays.npz"),
        )

    def list_entries(self) -> list[tuple[Path, int]]:
        """Return our own entries with their sizes in bytes, most recently used first."""
        entries = []
        for entry in self.directory.glob("*/*/") if self.directory else ():
            # A concurrent sweep may rename or delete the entry.
            with suppress(FileNotFoundError):
                if _is_own_entry(entry):
                    size = sum(file.stat().st_size for file in entry.rglob("*") if file.is_file())
                    entries.append((entry.stat().st_mtime, entry, size))
        return [(entry, size) for _, entry, size in sorted(entries, reverse=True)]

    def evict_entries(self, max_bytes: int) -> int:
        """Delete the least recently used entries beyond `max_bytes`. Return the bytes freed."""
        total_bytes = freed_bytes = 0
        for entry, size in self.list_entries():
            total_bytes += size
            if total_bytes > max_bytes:
                with _create_entry_lock(entry):
                    remove_directory_atomically(entry)
                freed_bytes += size
        return freed_bytes


def _create_entry_lock(entry: Path) -> BaseFileLock:
    """Return the lock that an entry shares with its temporary directories."""
    return create_file_lock(entry.with_name(_ENTRY_NAME.sub(r"\1.lock", entry.name)))


def _is_own_entry(entry: Path) -> bool:
    """An entry without the marker, as version 0.1.0 wrote them, is identified by its checksum."""
    if not _ENTRY_NAME.fullmatch(entry.name) or entry.is_symlink():
        return False
    try:
        return (entry / _OWNER_MARKER_NAME).is_file() or _has_valid_checksum(entry)
    except PermissionError:
        return False


def _has_valid_checksum(entry: Path) -> bool:
    checksum = entry / _CHECKSUM_NAME
    return (
        checksum.is_file()
        and checksum.read_bytes() == hash_files(entry, "*", _CHECKSUM_NAME).encode()
    )
