"""Content hashes of values, of source code and of library versions."""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from fraudlab.hashing.user_code import hash_code

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "imbalanced-learn", "lightgbm", "optuna", "torch")
_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_UNCACHED_PACKAGES = {"__pycache__", "cli", "conf", "report", "scoring", "studies", "tracking"}


@cache
def get_library_versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that can change a result."""
    python = ".".join(map(str, sys.version_info[:3]))
    return {"python": python} | {name: metadata.version(name) for name in ("fraudlab", *_LIBRARIES)}


@cache
def get_code_version() -> str:
    """Return a hash of this package's source and of its libraries' versions."""
    return compute_hash(hash_files(_PACKAGE_DIRECTORY, "*.py"), get_library_versions())


@cache
def get_fit_code_version() -> str:
    """Return the same hash without the packages that no cached result depends on."""
    source_hashes = [
        hash_files(path, "*.py") if path.is_dir() else path.read_bytes()
        for path in sorted(_PACKAGE_DIRECTORY.iterdir())
        if path.name not in _UNCACHED_PACKAGES and (path.is_dir() or path.suffix == ".py")
    ]
    return compute_hash(source_hashes, get_library_versions())


def compute_hash(*parts: object) -> str:
    """Hash plain values, arrays, dataclasses and estimators, by content and by class source."""
    return hash_with_code(parts, set())


def hash_files(directory: Path, pattern: str, excluded_name: str = "") -> str:
    files = sorted(
        path
        for path in directory.rglob(pattern)
        if path.is_file() and path != directory / excluded_name
    )
    return compute_hash(
        [(path.relative_to(directory).as_posix(), path.read_bytes()) for path in files]
    )


def hash_with_code(value: object, hashed_code: set[Any]) -> str:
    """Hash `value`, and collect its classes and functions in `hashed_code`."""
    hasher = hashlib.sha256()
    for chunk in _serialize_value(value, hashed_code):
        hasher.update(len(chunk).to_bytes(8, "little"))
        hasher.update(chunk)
    return hasher.hexdigest()[:32]


def _serialize_value(value: Any, hashed_code: set[Any]) -> Iterator[bytes | memoryview]:
    """Serialize `value` injectively, adding its classes and functions to `hashed_code`."""
    if isinstance(value, bytes):
        yield from (b"bytes", value)
    elif isinstance(value, np.generic):
        yield from _serialize_value(value.item(), hashed_code)
    elif value is None or isinstance(value, str | int | float | Path):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"array {value.dtype} {value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif isinstance(value, Mapping):
        yield b"mapping"
        yield from _serialize_value(
            sorted(value.items(), key=lambda item: str(item[0])), hashed_code
        )
    elif isinstance(value, set | frozenset):
        item_hashes = sorted(hash_with_code((item,), hashed_code) for item in value)
        yield from _serialize_value(item_hashes, hashed_code)
    elif isinstance(value, list | tuple | np.ndarray):
        yield f"sequence {len(value)}".encode()
        for item in value:
            yield from _serialize_value(item, hashed_code)
    elif inspect.isclass(value) or inspect.isroutine(value):
        hashed_code.add(value)
        yield hash_code(value).encode()
    else:
        yield from _serialize_value((type(value), _get_parameters(value)), hashed_code)


def _get_parameters(instance: Any) -> Mapping[str, Any]:
    if isinstance(instance, partial):
        return {"func": instance.func, "args": instance.args, "keywords": instance.keywords}
    if is_dataclass(instance) and not _overrides_dataclass_init(type(instance)):
        return {
            field.name: getattr(instance, field.name) for field in fields(instance) if field.compare
        }
    if hasattr(instance, "get_params") and not is_dataclass(instance):
        return instance.get_params(deep=False)
    return getattr(instance, "__dict__", {"repr": repr(instance)})


def _overrides_dataclass_init(cls: type) -> bool:
    """Return whether an undecorated subclass may set attributes that are not fields."""
    owner = next(base for base in cls.__mro__ if "__init__" in vars(base))
    return "__dataclass_fields__" not in vars(owner)
