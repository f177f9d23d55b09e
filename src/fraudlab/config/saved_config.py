"""Reading the config.yaml of a run directory, which may come from someone else."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

from fraudlab.config.groups import CONFIG_DIRECTORY
from fraudlab.config.instantiate import Config
from fraudlab.config.limits import check_yaml_file
from fraudlab.errors import UserError

_REQUIRED_KEYS = {
    "choices",
    "dataset",
    "protocol",
    "model",
    "threshold",
    "triage",
    "seed",
    "device",
}


def read_saved_config(run_directory: Path) -> Config:
    path = run_directory / "config.yaml"
    try:
        check_yaml_file(path)
        config = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError):
        config = None
    if not isinstance(config, dict) or not config.keys() >= _REQUIRED_KEYS:
        raise UserError(f"{path} is missing or damaged. Name a complete run directory.")
    return config


def check_trusted_targets(
    config: Config, trusted: Collection[str], config_dir: Path | None
) -> None:
    """Reject a `_target_` that is not in `trusted`, in a packaged config or in `config_dir`."""
    known_targets = {*trusted, *_list_file_targets(CONFIG_DIRECTORY)}
    if config_dir is not None:
        known_targets.update(_list_file_targets(config_dir))
    if unknown_targets := set(_list_config_targets(config)) - known_targets:
        target = min(unknown_targets)
        raise UserError(
            f"The run's config.yaml names {target}, which no known config does. If you trust "
            f"that class, add --trust {target}, or its --config-dir."
        )


def _list_file_targets(directory: Path) -> Iterator[str]:
    for path in directory.rglob("*.yaml"):
        yield from re.findall(r"_target_: *([\w.]+)", path.read_text(encoding="utf-8"))


def _list_config_targets(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if "_target_" in node:
            yield str(node["_target_"])
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _list_config_targets(child)
