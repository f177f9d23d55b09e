"""Saving and loading estimators and custom transformers through skops, which uses no pickle."""

import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fraudlab.errors import UserError

_TRUSTED_CLASS_PREFIXES = ("sklearn.", "numpy.")
# Score functions and metrics. Other functions of these libraries can read files or run code.
_TRUSTED_FUNCTION_PREFIXES = ("sklearn.feature_selection.", "sklearn.metrics.")
# Plain containers that skops does not trust by default.
_CONTAINER_TYPES = ("collections.Counter", "collections.OrderedDict", "collections.defaultdict")


class SerializationError(Exception):
    """An object has state that cannot be saved without pickle."""


def get_class_path(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def save_object(instance: object, path: Path) -> None:
    """Write `instance`, or raise `SerializationError`."""
    import skops.io

    try:
        content = skops.io.dumps(instance)
    except Exception as error:  # skops calls the object's own __getstate__ and __reduce__
        raise SerializationError(f"{type(instance).__name__}: {error}") from error
    path.write_bytes(content)


def load_object(path: Path, classes: Sequence[type] = ()) -> Any:
    """Load a file for which `find_untrusted_types` is empty, or raise `UserError`."""
    import skops.io

    if untrusted := find_untrusted_types(path, classes):
        raise UserError(
            f"This model uses {', '.join(untrusted)}, outside scikit-learn and NumPy. "
            "If you trust those types, name each with fraudlab.load(classes=...)."
        )
    return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))


def find_untrusted_types(path: Path, classes: Sequence[type]) -> list[str]:
    """Return the file's types that are not built in, scikit-learn's, NumPy's or in `classes`."""
    import skops.io

    # skops records a nested class by its `__name__`.
    trusted = {*_CONTAINER_TYPES, *(f"{cls.__module__}.{cls.__name__}" for cls in classes)}
    type_paths = skops.io.get_untrusted_types(file=path)
    return [name for name in type_paths if not (name in trusted or _is_library_type(name))]


def _is_library_type(type_path: str) -> bool:
    """Look in imported modules only. Importing skops imports all of scikit-learn's estimators."""
    module_name, _, name = type_path.rpartition(".")
    if module_name not in sys.modules:
        return False
    member = vars(sys.modules[module_name]).get(name)
    if inspect.isclass(member):
        prefixes = _TRUSTED_CLASS_PREFIXES
    elif inspect.isfunction(member):
        prefixes = _TRUSTED_FUNCTION_PREFIXES
    else:
        return False
    # A library's module also holds the names that it imports from elsewhere.
    return f"{member.__module__}.".startswith(prefixes)
