"""Composing a plain, resolved config from overrides with Hydra."""

import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fraudlab.config.containers import decode_keys
from fraudlab.config.groups import COMPONENT_GROUPS, CONFIG_DIRECTORY, list_options
from fraudlab.config.instantiate import Config, build_spec, instantiate_section
from fraudlab.config.limits import check_interpolations
from fraudlab.config.overrides import is_column_mapping, parse_value, split_column_key
from fraudlab.config.user_configs import (
    find_dataset_yaml,
    register_config_directory,
    register_dataset_yaml,
)
from fraudlab.errors import UserError
from fraudlab.recipe import RunSpec

# Normally the files of these groups write only to their own section, and no other file does.
_INDEPENDENT_GROUPS = ("sampling", "selection")
_DEFAULT_UQ = "own"  # for a model whose file names none


class _UnknownKeyError(UserError):
    """An override names a key that the chosen options do not have."""

    def __init__(self, key: str) -> None:
        super().__init__(f"There is no setting {key}.")
        self.key = key


@dataclass(frozen=True)
class _Composition:
    """The result of one call of Hydra, with unresolved interpolations."""

    config: Config
    choices: Config  # the option of each component group
    launcher: Config | None  # None for Hydra's default launcher
    unknown_keys: frozenset[str] = frozenset()


class Composer:
    """Composes the configs of a sweep.

    Hydra takes 0.15 s per composition, so runs share the parts that they have in common. Methods
    take `overrides` as a mapping from a key to the text of its value in Hydra's grammar.

    Args:
        config_dir: A directory of the user's configs and modules, searched after the packaged one.
    """

    def __init__(self, config_dir: Path | None = None) -> None:
        self._directories = [CONFIG_DIRECTORY]
        self._search_path_overrides = []
        if config_dir is not None:
            self._directories.append(config_dir)
            self._search_path_overrides.append(register_config_directory(config_dir))
        self._get_composition = cache(self._compose_known_overrides)
        self._get_option = cache(self._compose_option)
        # No run mutates a component, so runs can share one instance.
        self._get_component = cache(instantiate_section)
        self._resolved_sections: dict[str, Any] = {}

    def compose_config(
        self, overrides: Mapping[str, str], swept_keys: Collection[str] = ()
    ) -> tuple[Config, frozenset[str]]:
        """Return the resolved config, and the keys of the overrides that it has no setting for.

        The config's `choices` holds the option of each component group.
        """
        separate_sections = self._compose_separate_sections(overrides, swept_keys)
        separate_groups = [group for group in _INDEPENDENT_GROUPS if group in separate_sections]
        shared_overrides = {
            key: text for key, text in overrides.items() if key not in separate_sections
        }
        shared_overrides |= {f"~{group}": "" for group in separate_groups}
        shared = self._get_composition(tuple(shared_overrides.items()))
        if any(group in shared.config for group in separate_groups):
            # Another file writes to that section too, so only a full composition is correct.
            return self.compose_config(overrides)

        with self._translate_errors(overrides):
            sections = self._resolve_interpolations(shared.config | separate_sections)
        _apply_column_overrides(sections, overrides)
        root_keys = _list_root_keys()
        if unknown_keys := sections.keys() - set(root_keys):
            raise UserError(f"There is no setting {min(unknown_keys)}. See `fraudlab run --help`.")

        choices = shared.choices.copy()
        for group in separate_groups:
            choices[group] = str(parse_value(overrides[group]))
        if dataset_path := find_dataset_yaml(overrides):
            choices["dataset"] = dataset_path.stem
        config = {"choices": choices} | {key: sections[key] for key in root_keys if key in sections}
        if shared.launcher is not None:
            # These stay unresolved, because they may refer to the sweep directory.
            config["hydra"] = {"launcher": shared.launcher}
        return config, shared.unknown_keys

    def compose_hydra_config(self, overrides: Mapping[str, str]) -> DictConfig:
        """Return Hydra's composition with its `hydra` section, but without column overrides."""
        hydra_overrides = {
            key: text
            for key, text in overrides.items()
            if not split_column_key(key) and not is_column_mapping(key, text)
        }
        with self.initialize_hydra(overrides):
            if dataset_path := find_dataset_yaml(overrides):
                hydra_overrides["dataset"] = register_dataset_yaml(dataset_path)
            arguments = [
                key if key.startswith("~") else f"{key}={text}"
                for key, text in hydra_overrides.items()
            ]
            return compose(
                "config", [*self._search_path_overrides, *arguments], return_hydra_config=True
            )

    def build_spec(self, config: Config) -> RunSpec:
        return build_spec(config, self._get_component)

    @contextmanager
    def initialize_hydra(self, overrides: Mapping[str, str]) -> Iterator[None]:
        """Initialize Hydra for the block, and convert its errors to `UserError`."""
        with (
            self._translate_errors(overrides),
            initialize_config_dir(str(CONFIG_DIRECTORY), version_base="1.3"),
        ):
            yield

    def _compose_separate_sections(
        self, overrides: Mapping[str, str], swept_keys: Collection[str]
    ) -> Config:
        """Return the swept sections that do not depend on the rest of the config."""
        modified_sections = {key.lstrip("+~").partition(".")[0] for key in overrides if "." in key}
        sections = {"seed": parse_value(overrides["seed"])} if "seed" in swept_keys else {}
        for group in _INDEPENDENT_GROUPS:
            if group in swept_keys and group not in modified_sections:
                option_config = self._get_option(group, str(parse_value(overrides[group])))
                if option_config.keys() == {group}:
                    sections |= option_config
        return sections

    def _compose_known_overrides(self, overrides: tuple[tuple[str, str], ...]) -> _Composition:
        """Compose with `overrides`, omitting those that name no existing key."""
        try:
            composed = self.compose_hydra_config(dict(overrides))
        except _UnknownKeyError as error:
            remaining_overrides = tuple((key, text) for key, text in overrides if key != error.key)
            if error.key == "uq":
                # The model's file names no default, so the group must be appended.
                return self._get_composition((("+uq", dict(overrides)["uq"]), *remaining_overrides))
            composition = self._get_composition(remaining_overrides)
            return replace(composition, unknown_keys=composition.unknown_keys | {error.key})
        if "uq" not in composed and "+uq" not in dict(overrides):
            return self._get_composition((("+uq", _DEFAULT_UQ), *overrides))
        config = cast(Config, decode_keys(OmegaConf.to_container(composed)))
        hydra_section = config.pop("hydra")
        choices = hydra_section["runtime"]["choices"]
        return _Composition(
            config=config,
            choices={group: choices.get(group) for group in COMPONENT_GROUPS},
            launcher=None if choices["hydra/launcher"] == "basic" else hydra_section["launcher"],
        )

    def _compose_option(self, group: str, option: str) -> Config:
        with self.initialize_hydra({}):
            composed = compose(None, [*self._search_path_overrides, f"+{group}={option}"])
            return cast(Config, OmegaConf.to_container(composed))

    def _resolve_interpolations(self, config: Config) -> Config:
        # OmegaConf is slow, so it gets only the sections that interpolate and those that they name.
        interpolating_text = repr([item for item in config.items() if "${" in repr(item)])
        sections = {name: value for name, value in config.items() if name in interpolating_text}
        cache_key = repr(sections)
        if cache_key not in self._resolved_sections:
            check_interpolations(sections)
            resolved = OmegaConf.to_container(OmegaConf.create(sections), resolve=True)
            self._resolved_sections[cache_key] = resolved
        return deepcopy(config | self._resolved_sections[cache_key])

    @contextmanager
    def _translate_errors(self, overrides: Mapping[str, str]) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                yield
        except RecursionError:
            raise UserError(
                "The configuration's interpolations or defaults lists are nested too deeply."
            ) from None
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            match = re.match(r"Could not override '([^']+)'", str(error).strip())
            if match and match[1] in overrides:
                raise _UnknownKeyError(match[1]) from None
            raise UserError(self._format_error(error)) from None

    def _format_error(self, error: Exception) -> str:
        if isinstance(error, MissingConfigException):
            group, _, option = str(error.missing_cfg_file).rpartition("/")
            if options := list_options(group, self._directories):
                suffix = ", or the path of a YAML file" if group == "dataset" else ""
                return f"There is no {group}={option}. Choose from {', '.join(options)}{suffix}."
        first_paragraph = str(error).strip().partition("\n\n")[0]
        return " ".join(first_paragraph.split())


def _apply_column_overrides(config: Config, overrides: Mapping[str, str]) -> None:
    """Apply the overrides that are keyed by column name, which Hydra's grammar cannot express."""
    for key, text in overrides.items():
        if column_key := split_column_key(key):
            setting, column = column_key
            values_by_column = {column: parse_value(text)}
        elif is_column_mapping(key, text):
            setting = key.partition(".")[2]
            values_by_column = parse_value(text)
        else:
            continue
        config["dataset"][setting] = (config["dataset"].get(setting) or {}) | values_by_column


@cache
def _list_root_keys() -> tuple[str, ...]:
    root_config = yaml.safe_load((CONFIG_DIRECTORY / "config.yaml").read_text(encoding="utf-8"))
    return (*COMPONENT_GROUPS, *root_config)
