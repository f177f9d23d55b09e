"""An output file that is written atomically and never replaces a user's data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from fraudlab.atomic_io import create_file_atomically
from fraudlab.errors import UserError
from fraudlab.persistence.output_checksums import (
    compute_checksum,
    is_unmodified_output,
    record_checksum,
)


@dataclass(frozen=True)
class OutputFile:
    """A destination, validated on construction and again just before it is replaced.

    Attributes:
        path: If it exists, it is replaced only if it is empty or an unmodified output of fraudlab.
        input_path: The command's input, which is never replaced.
        force: Whether to replace any other regular file at `path`.
    """

    path: Path
    input_path: Path
    force: bool = False

    def __post_init__(self) -> None:
        if not self.path.parent.is_dir():
            raise UserError(
                f"Cannot write {self.path}: there is no directory {str(self.path.parent)!r}."
            )
        self._check_replaceable()

    @contextmanager
    def open_atomically(self) -> Iterator[BinaryIO]:
        """Yield a temporary file, which replaces `path` if the block completes."""
        target_path = self.path.resolve()
        try:
            with create_file_atomically(target_path) as temporary_path:
                with temporary_path.open("wb") as file:
                    if target_path.exists():
                        # Before any content is written, so that a private file stays private.
                        temporary_path.chmod(target_path.stat().st_mode)
                    yield file
                checksum = compute_checksum(temporary_path)
                self._check_replaceable()
        except OSError as error:
            raise UserError(
                f"Cannot write {self.path}: {error.strerror or error}. Close the file if it is "
                "open, or pass another path to -o."
            ) from None
        record_checksum(target_path, checksum)

    def write_bytes(self, content: bytes) -> None:
        with self.open_atomically() as file:
            file.write(content)

    def _check_replaceable(self) -> None:
        if not self.path.exists():
            return
        if self.input_path.exists() and self.path.samefile(self.input_path):
            raise UserError(f"{self.path} is the input file itself. Pass another path to -o.")
        if not self.path.is_file():
            raise UserError(f"{self.path} is not a regular file. Pass another path to -o.")
        if not (self.force or self.path.stat().st_size == 0 or is_unmodified_output(self.path)):
            raise UserError(
                f"{self.path} exists, and either it was modified or fraudlab has no record of "
                "writing it. Pass another path to -o, or add --force to replace it."
            )
