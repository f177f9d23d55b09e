"""The packaged config groups and options, listed without Hydra so that `--help` is fast."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

# The groups whose options each instantiate one component of a `RunSpec`.
COMPONENT_GROUPS = (
    "dataset",
    "split",
    "protocol",
    "sampling",
    "selection",
    "model",
    "uq",
    "threshold",
)
# The options that switch a stage off, as in sampling=none and uq=own.
INACTIVE_OPTIONS = ("none", "own")
_OPTIONAL_STAGE_GROUPS = ("uq", "sampling", "selection")

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_INSTALLED_DIRECTORY = _PACKAGE_DIRECTORY / "conf"
_CHECKOUT_DIRECTORY = _PACKAGE_DIRECTORY.parents[1] / "conf"
CONFIG_DIRECTORY = _INSTALLED_DIRECTORY if _INSTALLED_DIRECTORY.is_dir() else _CHECKOUT_DIRECTORY


def list_groups() -> list[str]:
    return sorted({path.parent.name for path in CONFIG_DIRECTORY.glob("*/*.yaml")})


def list_options(group: str, directories: Sequence[Path] = (CONFIG_DIRECTORY,)) -> list[str]:
    """Return the group's options. A file whose name starts with `_` is only included by others."""
    return sorted(
        path.stem for directory in directories for path in (directory / group).glob("[!_]*.yaml")
    )


def get_active_choices(config: Mapping[str, Any]) -> dict[str, str]:
    """Return the settings that name a run without axes: its model and its active stages."""
    choices = config["choices"]
    stage_choices = {
        group: choices[group]
        for group in _OPTIONAL_STAGE_GROUPS
        if choices[group] not in INACTIVE_OPTIONS
    }
    return {"model": choices["model"], **stage_choices}
