"""The checksum that each output file had when fraudlab wrote it.

A CSV file has no metadata, so the checksum is stored outside the content: in an extended attribute
of the file or, where there are none (macOS, Windows, most network file systems), in the user's
state directory.
"""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

_ATTRIBUTE_NAME = "user.fraudlab.sha256"


def compute_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record_checksum(path: Path, checksum: str) -> None:
    """Record `checksum` if possible. A file without a record is treated as the user's own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(path, _ATTRIBUTE_NAME, checksum.encode())
            return
    # Path.home() raises RuntimeError for a user without a home directory.
    with suppress(OSError, RuntimeError):
        record_path = _get_record_path(path)
        record_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record_path.write_bytes(checksum.encode())


def is_unmodified_output(path: Path) -> bool:
    """Return whether fraudlab wrote `path` and its content has not changed since."""
    recorded_checksums = []
    if sys.platform == "linux":
        with suppress(OSError):
            recorded_checksums.append(os.getxattr(path, _ATTRIBUTE_NAME))
    with suppress(OSError, RuntimeError):
        recorded_checksums.append(_get_record_path(path).read_bytes())
    return bool(recorded_checksums) and compute_checksum(path).encode() in recorded_checksums


def _get_record_path(path: Path) -> Path:
    state_directory = (
        os.environ.get("XDG_STATE_HOME")
        or os.environ.get("LOCALAPPDATA")
        or Path.home() / ".local" / "state"
    )
    path_hash = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
    return Path(state_directory, "fraudlab", "output-checksums", path_hash)
