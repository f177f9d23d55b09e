import errno
import os
import subprocess
import sys

import pytest
from filelock import Timeout

from fraudlab.locking import create_file_lock

fcntl = pytest.importorskip("fcntl")


def make_flock_fail(monkeypatch, error_number):
    def raise_error(file, operation):
        raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(fcntl, "flock", raise_error)


@pytest.mark.parametrize("error_number", [None, errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_create_file_lock_excludes_second_holder(tmp_path, monkeypatch, error_number):
    path = tmp_path / "new" / ".lock"
    with create_file_lock(path):
        pass
    if error_number:
        make_flock_fail(monkeypatch, error_number)
    with create_file_lock(path, timeout=5), pytest.raises(Timeout):
        create_file_lock(path, timeout=0).acquire()
    with create_file_lock(path, timeout=0) as lock:
        assert lock.is_locked


def test_create_file_lock_excludes_host_with_working_flock(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        make_flock_fail(patch, errno.ENOLCK)
        lease = create_file_lock(tmp_path / ".lock")
    with lease, pytest.raises(Timeout):
        create_file_lock(tmp_path / ".lock", timeout=0).acquire()


def test_create_file_lock_reclaims_lease_of_dead_process(tmp_path, monkeypatch):
    make_flock_fail(monkeypatch, errno.ENOLCK)
    lock = create_file_lock(tmp_path / ".lock", timeout=10)
    script = (
        "import os, pathlib, sys; from fraudlab.locking import create_file_lock\n"
        "with create_file_lock(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / ".lock"], check=True)
    assert os.path.lexists(lock.lock_file)
    with lock:
        assert lock.is_locked


def test_create_file_lock_propagates_other_errors(tmp_path, monkeypatch):
    make_flock_fail(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        create_file_lock(tmp_path / ".lock")
