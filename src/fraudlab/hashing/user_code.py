"""Hashes of the user's code that describe what this process executes, not only what is on disk."""

import hashlib
import importlib
import os
import sys
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from fraudlab.hashing.import_graph import UserModule, build_import_graph, describe_distribution


def _get_process_start_time_ns() -> int:
    """Only Linux exposes it without a dependency; elsewhere, this is the time of the call."""
    with suppress(OSError, AttributeError):
        # Field 22 of proc_pid_stat(5), in clock ticks since boot; field 2 may contain spaces.
        start_ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
        uptime_seconds = time.clock_gettime(time.CLOCK_BOOTTIME)
        # The field is rounded down, and the interpreter needs more than a tick to start.
        age_seconds = uptime_seconds - (start_ticks + 1) / os.sysconf("SC_CLK_TCK")
        return time.time_ns() - int(age_seconds * 1e9)
    return time.time_ns()


_PROCESS_START_TIME_NS = _get_process_start_time_ns()
# The state of each module's file, recorded before the module was imported.
_recorded_modules: dict[str, UserModule] = {}
_code_hashes: dict[Any, tuple[str, dict[str, UserModule]]] = {}


def unload_stale_modules(target: str) -> None:
    """Make the next import of the dotted name `target` execute the code that is on disk now.

    Unloads the edited modules that it depends on, and the modules that import those.
    """
    if target.startswith("fraudlab."):
        return
    importlib.invalidate_caches()
    modules, _ = build_import_graph([target])
    stale_names = {name for name, module in modules.items() if _is_stale(name, module)}
    # An import that now resolves, or no longer does, changes the importing module too.
    added_or_deleted = modules.keys() ^ _recorded_modules.keys()
    stale_names |= {
        name
        for name in modules.keys() & _recorded_modules.keys()
        if modules[name].imports & added_or_deleted
    }
    known_modules = _recorded_modules | modules
    while dependents := {
        name
        for name, module in known_modules.items()
        if name not in stale_names
        and (name.rpartition(".")[0] in stale_names or module.imports & stale_names)
    }:
        stale_names |= dependents
    _recorded_modules.update(modules)
    for name in stale_names:
        _unload_module(name)
    for module in modules.values():
        _remove_stale_bytecode(module)
    if "__main__" in stale_names or (target.startswith("__main__.") and _is_interactive()):
        for code in [code for code in _code_hashes if "__main__" in _get_module_names(code)]:
            del _code_hashes[code]


def hash_code(code: Any) -> str:
    """Return a hash that changes whenever the behavior of a class or function can.

    Code whose source cannot be established gets a random hash, and so matches no stored result.
    """
    if code not in _code_hashes:
        module_names = _get_module_names(code)
        modules, distributions = build_import_graph(module_names)
        is_unverifiable = (
            ("__main__" in module_names and _is_interactive())
            or any(_is_stale(name, module) for name, module in modules.items())
            or any(
                _is_detached(base) for base in _get_bases(code) if _get_module_name(base) in modules
            )
        )
        description = (
            _get_module_name(code),
            code.__qualname__,
            sorted((name, module.content_hash) for name, module in modules.items()),
            [describe_distribution(name) for name in sorted(distributions)],
            uuid.uuid4().hex if is_unverifiable else None,
        )
        _code_hashes[code] = hashlib.sha256(repr(description).encode()).hexdigest(), modules
    return _code_hashes[code][0]


def is_source_modified(code: Any) -> bool:
    """Return whether a source file of `code` has changed since `hash_code` read it."""
    _, modules = _code_hashes.get(code, (None, {}))
    try:
        statuses = [(module, module.path.stat()) for module in modules.values()]
    except OSError:
        return True
    return any(
        module.change_time_ns != max(status.st_mtime_ns, status.st_ctime_ns)
        for module, status in statuses
    )


def _get_bases(code: Any) -> Sequence[Any]:
    return getattr(code, "__mro__", [code])


def _get_module_name(code: Any) -> str:
    return getattr(code, "__module__", None) or ""


def _get_module_names(code: Any) -> set[str]:
    return set(map(_get_module_name, _get_bases(code)))


def _is_interactive() -> bool:
    return not hasattr(sys.modules["__main__"], "__file__")


def _is_detached(code: Any) -> bool:
    """Return whether the module that now has the name `code.__module__` did not define `code`."""
    module = sys.modules.get(code.__module__)
    if code.__module__ == "__main__":
        # A worker receives a script's classes by value, and has another `__main__`.
        return getattr(module, code.__qualname__, None) is not code
    is_replaced = isinstance(code, type) and getattr(module, code.__qualname__, code) is not code
    return module is None or is_replaced


def _is_stale(name: str, module: UserModule) -> bool:
    if name in _recorded_modules:
        return _recorded_modules[name] != module
    if name not in sys.modules:
        return False
    loaded_path = Path(getattr(sys.modules[name], "__file__", None) or "").absolute()
    return loaded_path != module.path or module.change_time_ns >= _PROCESS_START_TIME_NS


def _unload_module(name: str) -> None:
    recorded = _recorded_modules[name]
    loaded = sys.modules.get(name)
    if loaded is None:
        return
    if name == "__main__" or recorded.path.suffix != ".py":
        # A script or an extension module cannot be imported again, so it stays stale.
        _recorded_modules[name] = replace(recorded, content_hash="")
        return
    del sys.modules[name]
    # `from package import module` reads the package's attribute before it tries to import.
    parent_name, _, base_name = name.rpartition(".")
    if getattr(sys.modules.get(parent_name), base_name, None) is loaded:
        delattr(sys.modules[parent_name], base_name)


def _remove_stale_bytecode(module: UserModule) -> None:
    """Python validates bytecode by source size and whole seconds, which misses a quick edit."""
    bytecode_path = Path(cache_from_source(str(module.path)))
    with suppress(OSError):
        if bytecode_path.stat().st_mtime_ns <= module.change_time_ns:
            bytecode_path.unlink()
