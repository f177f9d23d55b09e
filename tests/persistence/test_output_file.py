import errno
import os

import pytest

from fraudlab.errors import UserError
from fraudlab.persistence.output_file import OutputFile


@pytest.fixture(params=["default", "no extended attributes"])
def path(request, tmp_path, monkeypatch):
    def reject_attribute(*arguments):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    if request.param == "no extended attributes":
        monkeypatch.setattr(os, "setxattr", reject_attribute, raising=False)
    (tmp_path / "lists").mkdir()
    return tmp_path / "lists" / "list.csv"


def make_output(path):
    return OutputFile(path, path.with_name("input.csv"))


def test_write_bytes_replaces_unmodified_output(path):
    make_output(path).write_bytes(b"first")
    path.chmod(0o600)
    make_output(path).write_bytes(b"second")
    assert path.read_bytes() == b"second"
    assert path.stat().st_mode & 0o777 == 0o600
    assert [*path.parent.iterdir()] == [path]


def test_output_file_refuses_edit_with_same_size_and_time(path):
    make_output(path).write_bytes(b"open")
    status = path.stat()
    path.write_bytes(b"paid")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(UserError, match="--force"):
        make_output(path)


@pytest.mark.parametrize("exists", [False, True])
def test_write_bytes_refuses_file_saved_after_validation(path, exists):
    if exists:
        make_output(path).write_bytes(b"first")
    output = make_output(path)
    path.write_bytes(b"notes")
    with pytest.raises(UserError, match="--force"):
        output.write_bytes(b"second")
    assert path.read_bytes() == b"notes"
    assert [*path.parent.iterdir()] == [path]


def test_write_bytes_replaces_empty_file(path):
    path.touch()
    make_output(path).write_bytes(b"first")
    assert path.read_bytes() == b"first"


def test_write_bytes_follows_symbolic_link(path):
    link_path = path.with_name("latest.csv")
    link_path.symlink_to(path)
    make_output(link_path).write_bytes(b"first")
    make_output(path).write_bytes(b"second")
    assert link_path.read_bytes() == b"second"


def test_write_bytes_succeeds_with_unwritable_state_directory(path, tmp_path):
    (tmp_path / "state").write_text("a file, so no directory can be created below it")
    make_output(path).write_bytes(b"first")
    assert path.read_bytes() == b"first"
