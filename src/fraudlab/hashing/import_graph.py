"""Static discovery of the source files and installed distributions that a module imports."""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path

_INSTALLATION_DIRECTORIES = {"site-packages", "dist-packages"}
_IMPORT_FUNCTIONS = {"import_module", "__import__"}
_FILE_LOADERS = {"spec_from_file_location", "SourceFileLoader", "run_path", "run_module", "exec"}


@dataclass(frozen=True)
class UserModule:
    """A module that belongs to neither Python, fraudlab nor an installed distribution.

    Attributes:
        path: The absolute path of its file.
        content_hash: The SHA-256 of that file.
        change_time_ns: The later of the file's modification and status change times.
        imports: The absolute names that it imports, some of which may be attributes or missing.
    """

    path: Path
    content_hash: str
    change_time_ns: int
    imports: frozenset[str]


def build_import_graph(root_names: Iterable[str]) -> tuple[dict[str, UserModule], set[str]]:
    """Return the user modules and the distribution names reachable from `root_names`.

    Nothing is imported, and imports inside functions count.
    """
    modules: dict[str, UserModule] = {}
    distributions: set[str] = set()
    visited: set[str] = set()
    pending = list(root_names)
    while pending:
        name = pending.pop()
        top_level_name = name.partition(".")[0]
        if name in visited or top_level_name in ("", "fraudlab"):
            continue
        visited.add(name)
        pending.append(name.rpartition(".")[0])
        path = _find_module_path(name)
        if path is None or _is_standard_library(top_level_name, path):
            continue
        if _INSTALLATION_DIRECTORIES.intersection(path.parts) and (
            owners := _get_package_distributions().get(top_level_name)
        ):
            distributions.update(owners)
            continue
        modules[name] = _read_module(name, path)
        pending += modules[name].imports
    return modules, distributions


@cache
def describe_distribution(name: str) -> dict[str, str]:
    """Return the version and file checksums of a distribution, and its requirements' versions."""
    description = {"RECORD": metadata.distribution(name).read_text("RECORD") or ""}
    pending = [name]
    while pending:
        if (required_name := pending.pop().lower()) in description:
            continue
        with suppress(metadata.PackageNotFoundError):
            distribution = metadata.distribution(required_name)
            description[required_name] = distribution.version
            requirements = (line for line in distribution.requires or () if "extra ==" not in line)
            pending += (re.split(r"[^\w.-]", line)[0] for line in requirements)
    return description


@cache
def _get_package_distributions() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


def _is_standard_library(top_level_name: str, path: Path) -> bool:
    return top_level_name in sys.stdlib_module_names and path.is_relative_to(sys.base_prefix)


def _find_module_path(name: str) -> Path | None:
    """Return the file that a new import would execute or, failing that, the loaded one's."""
    spec = None if name == "__main__" else _find_spec(name)
    if spec is not None and spec.has_location:
        filename = spec.origin
    else:
        filename = getattr(sys.modules.get(name), "__file__", None)
    return Path(filename).absolute() if filename and Path(filename).is_file() else None


def _find_spec(name: str) -> ModuleSpec | None:
    """`importlib.util.find_spec` would import the parent packages, and consult `sys.modules`."""
    parent_name, _, base_name = name.rpartition(".")
    if not parent_name:
        if name in sys.stdlib_module_names:
            return PathFinder.find_spec(name)
        # Editable installations register finders of their own.
        return next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    parent = _find_spec(parent_name)
    if parent is None or not parent.submodule_search_locations:
        return None
    return PathFinder.find_spec(base_name, list(parent.submodule_search_locations))


def _read_module(name: str, path: Path) -> UserModule:
    status = path.stat()
    content = path.read_bytes()
    imports: frozenset[str] = frozenset()
    if path.suffix not in (".so", ".pyd", ".pyc"):
        # The import itself reports a syntax error, if it is ever executed.
        with suppress(SyntaxError, ValueError):
            imports = frozenset(_list_imports(ast.parse(content), name, path))
    change_time_ns = max(status.st_mtime_ns, status.st_ctime_ns)
    return UserModule(path, hashlib.sha256(content).hexdigest(), change_time_ns, imports)


def _list_imports(tree: ast.AST, name: str, path: Path) -> Iterator[str]:
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    if name == "__main__":
        package = sys.modules[name].__package__ or ""
    has_computed_import = False
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                source = resolve_name("." * node.level + (node.module or ""), package)
                yield source
                for alias in node.names:
                    is_wildcard = alias.name == "*"
                    yield from (
                        _list_submodules(source) if is_wildcard else [f"{source}.{alias.name}"]
                    )
        elif isinstance(node, ast.Call):
            callee = ast.unparse(node.func)
            function_name = callee.rpartition(".")[2]
            if function_name in _IMPORT_FUNCTIONS:
                literal = getattr(node.args[0], "value", None) if node.args else None
                if isinstance(literal, str) and len(node.args) == 1 and not node.keywords:
                    yield literal
                else:
                    has_computed_import = True
            elif function_name in _FILE_LOADERS or callee.startswith("sys.path."):
                has_computed_import = True
    if has_computed_import:
        # The imported name is unknown, so every module beside or below this one counts.
        yield from _list_modules_below(path.parent, package)


def _list_submodules(package: str) -> Iterator[str]:
    """`from package import *` imports the submodules that `__all__` lists."""
    spec = _find_spec(package)
    for directory in (spec and spec.submodule_search_locations) or ():
        yield from (f"{package}.{path.stem}" for path in Path(directory).glob("[!_.]*.py"))


def _list_modules_below(root: Path, package: str) -> Iterator[str]:
    for directory, subdirectories, filenames in os.walk(root):
        is_environment = "pyvenv.cfg" in filenames or "conda-meta" in subdirectories
        subdirectories[:] = [] if is_environment else filter(str.isidentifier, subdirectories)
        prefix = [*filter(None, [package]), *Path(directory).relative_to(root).parts]
        for path in map(Path, filenames):
            if path.suffix == ".py":
                yield ".".join(prefix if path.stem == "__init__" else [*prefix, path.stem])
