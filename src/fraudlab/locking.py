"""Inter-process file locks, also on network file systems that do not support `flock`."""

import errno
import sys
import tempfile
from pathlib import Path

import filelock

# filelock falls back on ENOSYS only, and NFS without a lock manager returns ENOLCK.
_UNSUPPORTED_ERRNOS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP}
_LEASE_MARKER_NAME = ".use-leases"
_LEASE_DURATION_SECONDS = 120


def create_file_lock(path: Path, timeout: float = -1) -> filelock.BaseFileLock:
    """Return an unacquired exclusive lock for `path`; a negative `timeout` waits indefinitely.

    Without `flock` the lock is a lease: an exclusively created file that its holder renews. A
    killed holder's lease is reclaimed immediately on the same host, and after
    `_LEASE_DURATION_SECONDS` on another.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    marker_path = path.parent / _LEASE_MARKER_NAME
    if not marker_path.exists():
        if _supports_native_locks(path.parent):
            return filelock.FileLock(path, timeout=timeout)
        # A lease does not exclude an `flock`, so hosts on which `flock` works must switch too.
        marker_path.touch()
    # `flock` leaves an empty file at `path`, which a lease would treat as held indefinitely.
    lease_path = path.with_name(f"{path.name}.lease")
    return filelock.SoftFileLease(
        lease_path, timeout=timeout, lease_duration=_LEASE_DURATION_SECONDS
    )


def _supports_native_locks(directory: Path) -> bool:
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(dir=directory) as probe_file:
        try:
            fcntl.flock(probe_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno not in _UNSUPPORTED_ERRNOS:
                raise
            return False
    return True
