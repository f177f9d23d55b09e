import os
import sys
import threading
import types

import numpy as np
import pytest

from fraudlab import cache as cache_module
from fraudlab import hashing
from fraudlab.atomic_io import create_directory_atomically
from fraudlab.cache import Cache
from fraudlab.cli import main
from fraudlab.hashing import compute_hash


@pytest.fixture
def is_cache_miss(tmp_path):
    """Return a function that fetches a key, and returns whether the value was computed."""

    def is_cache_miss(key):
        computed = []
        arrays = Cache(tmp_path).get_or_compute_arrays(
            "stage", key, lambda: computed.append(1) or {"a": np.arange(9)}
        )
        assert arrays["a"].tolist() == list(range(9))
        return bool(computed)

    return is_cache_miss


def test_get_or_compute_misses_on_a_changed_key_or_code_version(is_cache_miss, monkeypatch):
    assert [is_cache_miss(1), is_cache_miss(1), is_cache_miss(2)] == [True, False, True]
    monkeypatch.setattr(cache_module, "get_fit_code_version", lambda: "another")
    assert is_cache_miss(1)


@pytest.mark.parametrize("file", ["arrays.npz", "checksum"])
@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 9)])
def test_get_or_compute_replaces_a_damaged_entry(is_cache_miss, tmp_path, file, damage):
    is_cache_miss(1)
    damage(next(tmp_path.rglob(file)))
    assert [is_cache_miss(1), is_cache_miss(1)] == [True, False]


def test_evict_entries_keeps_the_most_recently_used(is_cache_miss, tmp_path):
    cache = Cache(tmp_path)
    for key in (1, 2, 3):
        is_cache_miss(key)
    for entry, _ in cache.list_entries():
        os.utime(entry, (0, 0))
    is_cache_miss(1)
    size = cache.list_entries()[0][1]
    assert cache.evict_entries(size) == 2 * size
    assert [is_cache_miss(1), is_cache_miss(3)] == [False, True]


def test_cache_command_clears_only_entries_and_temporary_directories(tmp_path, capsys):
    cache_directory = tmp_path / "cache"
    Cache(cache_directory).get_or_compute_arrays("fit", 1, lambda: {"a": np.zeros(1000)})
    (temporary_path := cache_directory / "fit" / f".draft-{'a' * 32}-{'b' * 12}").mkdir()
    (temporary_path / ".fraudlab-cache-entry").touch()
    (foreign_directory := cache_directory / "photos" / "2020").mkdir(parents=True)
    for directory in (temporary_path, foreign_directory):
        (directory / "file").write_text("text")

    assert main(["cache", "--limit", "1MB", f"output_dir={tmp_path}"]) == 0
    assert "fit: 8.3 kB in 2" in capsys.readouterr().out
    assert main(["cache", "--clear", f"output_dir={tmp_path}"]) == 0
    assert not list(cache_directory.glob("fit/*/"))
    assert (foreign_directory / "file").is_file()


@pytest.mark.parametrize("action", [["--clear"], ["--limit", "1kB"]])
def test_cache_command_keeps_foreign_entries_with_hash_names(tmp_path, action):
    names = ["a" * 32, f".draft-{'b' * 32}-{'c' * 12}", f"{'d' * 32}-{'e' * 12}"]
    for name in names:
        (directory := tmp_path / "cache" / "fit" / name).mkdir(parents=True)
        (directory / "arrays.npz").write_bytes(bytes(5000))
        (directory / "checksum").write_text("f" * 32)
    expected = sorted(tmp_path.rglob("*"))
    assert main(["cache", *action, f"output_dir={tmp_path}"]) == 0
    assert sorted(tmp_path.rglob("*")) == expected


def test_evict_entries_deletes_an_unmarked_entry_with_a_valid_checksum(tmp_path):
    (entry := tmp_path / "tune" / ("a" * 32)).mkdir(parents=True)
    (entry / "tuned.json").write_text("{}")
    (entry / "checksum").write_text("6bc30c788b93016d5f75e1170ee95c96")  # computed by version 0.1.0
    assert Cache(tmp_path).evict_entries(0) == 34
    assert not entry.exists()


def test_evict_entries_deletes_a_damaged_entry(is_cache_miss, tmp_path):
    is_cache_miss(1)
    os.truncate(next(tmp_path.rglob("arrays.npz")), 9)
    Cache(tmp_path).evict_entries(0)
    assert not list(tmp_path.glob("stage/*/"))


def test_evict_entries_waits_for_an_entry_that_is_being_written(tmp_path):
    cache = Cache(tmp_path)
    eviction_thread = threading.Thread(target=cache.evict_entries, args=[0])

    def save(result, temporary_path):
        (temporary_path / "first").write_text(result)
        eviction_thread.start()
        eviction_thread.join(0.2)
        assert (temporary_path / "first").is_file()

    cache.get_or_compute("stage", 1, lambda: "text", save=save, load=str)
    eviction_thread.join()


def test_compute_hash_changes_for_a_redefined_notebook_class(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", types.ModuleType("__main__"))
    first, second = (type("Own", (), {"__module__": "__main__"}) for _ in range(2))
    assert compute_hash(first()) == compute_hash(first()) != compute_hash(second())


def test_compute_hash_covers_attributes_of_an_undecorated_dataclass_subclass():
    class SizedCache(Cache):
        def __init__(self, size):
            self.size = size

    assert compute_hash(SizedCache(1)) == compute_hash(SizedCache(1)) != compute_hash(SizedCache(2))


def test_compute_hash_distinguishes_unequal_values():
    zeros = [np.zeros(4), np.zeros((2, 2)), np.zeros(4, np.int64)]
    values = [1, 1.0, "1", True, None, [1], [[1]], ["a", "b"], ["ab"], {"a": 1}, b"1", *zeros]
    assert len({compute_hash(value) for value in values}) == len(values)
    assert compute_hash({"a": 1, "b": 2}) == compute_hash({"b": 2, "a": 1})


def test_create_directory_atomically_leaves_nothing_after_an_error(tmp_path):
    def fail_halfway():
        with create_directory_atomically(tmp_path / "run") as temporary_path:
            (temporary_path / "half").touch()
            raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        fail_halfway()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("package", "expected"), [("report", True), ("models", False)])
def test_get_fit_code_version_ignores_the_report(tmp_path, monkeypatch, package, expected):
    monkeypatch.setattr(hashing, "_PACKAGE_DIRECTORY", tmp_path)
    (tmp_path / package).mkdir()
    versions = []
    for source in ("a = 1", "a = 2"):
        (tmp_path / package / "module.py").write_text(source)
        versions.append(hashing.get_fit_code_version.__wrapped__())
    assert (versions[0] == versions[1]) == expected
