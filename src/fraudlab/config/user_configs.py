"""Making a user's config directory and data set YAML files available to Hydra."""

import sys
from collections.abc import Mapping
from pathlib import Path

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.config_store import ConfigStore
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf

from fraudlab.config.groups import CONFIG_DIRECTORY
from fraudlab.config.limits import check_yaml_file
from fraudlab.config.overrides import parse_value, quote_value
from fraudlab.errors import UserError
from fraudlab.hashing import compute_hash

_added_directories: set[str] = set()


class _CheckedFileSource(FileConfigSource):
    """A config directory whose files are checked against the size limits as Hydra loads them."""

    @staticmethod
    def scheme() -> str:
        return "checked"

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        if path.is_file():
            check_yaml_file(path)
        return super().load_config(config_path)


def register_config_directory(directory: Path) -> str:
    """Make the modules in `directory` importable, and return the override that adds its configs."""
    _check_config_directory(directory)
    SourcesRegistry.instance().register(_CheckedFileSource)
    _add_import_directory(str(directory.resolve()))
    source = f"{_CheckedFileSource.scheme()}://{directory.resolve()}"
    return f"hydra.searchpath=[{quote_value(source)}]"


def find_dataset_yaml(overrides: Mapping[str, str]) -> Path | None:
    """Return the path in `dataset=PATH.yaml`, or None if `dataset` names an option of the group."""
    choice = str(parse_value(overrides.get("dataset", "synthetic"))).replace(r"\${", "${")
    if not choice.endswith((".yaml", ".yml")):
        return None
    path = Path(choice).expanduser()
    if not path.is_file():
        raise UserError(f"dataset={choice}: there is no such file.")
    return path


def register_dataset_yaml(path: Path) -> str:
    """Add the file to the group `dataset`, and return the option's name.

    A file without `defaults` or `_target_` extends `dataset=file`.
    """
    check_yaml_file(path)
    node = OmegaConf.load(path)
    if not isinstance(node, DictConfig):
        raise UserError(f"{path} must hold settings such as `path:` and `target:`, not a list.")
    if "defaults" not in node and "_target_" not in node:
        node.defaults = ["file", "_self_"]
    option_name = compute_hash(path.read_bytes())
    ConfigStore.instance().store(group="dataset", name=option_name, node=node)
    return option_name


def _check_config_directory(directory: Path) -> None:
    if not directory.is_dir():
        raise UserError(f"--config-dir {directory}: there is no such directory.")
    for path in directory.glob("*/*.yaml"):
        # Hydra would silently load the packaged file instead.
        packaged_path = CONFIG_DIRECTORY / path.relative_to(directory)
        if packaged_path.exists() and not packaged_path.samefile(path):
            raise UserError(f"{path} has the name of a built-in config. Rename it.")


def _add_import_directory(directory: str) -> None:
    """Add `directory` to `sys.path`, after installed packages and before earlier config dirs."""
    if directory in sys.path and directory not in _added_directories:
        return
    other_entries = [entry for entry in sys.path if entry not in _added_directories]
    earlier_entries = [
        entry for entry in sys.path if entry in _added_directories and entry != directory
    ]
    sys.path[:] = [*other_entries, directory, *earlier_entries]
    _added_directories.add(directory)
