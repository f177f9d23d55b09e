"""Validation of a sweep's overrides and of the settings that no component validates."""

import difflib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence

from fraudlab.config.groups import list_groups, list_options
from fraudlab.config.instantiate import Config
from fraudlab.config.limits import MAX_RUN_COUNT
from fraudlab.config.overrides import ParsedOverride, parse_value
from fraudlab.errors import ParameterError, UserError
from fraudlab.validation import check_boolean

# These control where and how a command runs, and change no result.
COMMAND_SETTINGS = ("workers", "cache", "output_dir", "mlflow", "report", "hydra")
# These reject a table that is too large, and change no result.
_ROW_LIMIT_KEYS = ("sampling.max_rows", "selection.max_rows")
_MLFLOW_KEYS = {"mlflow.enabled", "mlflow.experiment"}
_REQUIRED_KEYS = {
    *("order", "seed", "tune", "device", "workers", "cache", "report", "output_dir"),
    *_MLFLOW_KEYS,
}


def check_group_overrides(overrides: Mapping[str, ParsedOverride]) -> None:
    """Reject `sampling=null`, on which Hydra fails, and `sampling=[ros,smote]`, which it merges."""
    for group in overrides.keys() & list_groups():
        for text in overrides[group].values:
            if not isinstance(parse_value(text), str):
                raise UserError(
                    f"There is no {group}={text}. Choose from {', '.join(list_options(group))}, "
                    "and sweep with -m and commas, without brackets."
                )


def check_sweep_overrides(overrides: Mapping[str, ParsedOverride]) -> None:
    """Reject unsupported Hydra settings, swept command settings and too many runs."""
    for name, override in overrides.items():
        if name.startswith("hydra") and not name.startswith(("hydra/launcher", "hydra.launcher.")):
            raise UserError(
                f"{name} has no effect: of Hydra's own settings, only the launcher's are used. "
                "Set output_dir to choose the output directory."
            )
        is_sweepable = not name.startswith(COMMAND_SETTINGS) and name not in _ROW_LIMIT_KEYS
        if len(override.values) > 1 and not is_sweepable:
            raise UserError(f"{name} applies to all runs of a command. Give it one value.")
    if math.prod(len(override.values) for override in overrides.values()) > MAX_RUN_COUNT:
        raise UserError(f"A sweep has at most {MAX_RUN_COUNT:,} runs. Split this one into several.")


def check_root_settings(config: Config) -> None:
    if missing_keys := _REQUIRED_KEYS - set(_list_dotted_keys(config)):
        raise UserError(f"Every run needs the setting {min(missing_keys)}. Give it a value.")
    reject_unknown_keys({f"mlflow.{key}" for key in config["mlflow"]} - _MLFLOW_KEYS, [])
    if config["output_dir"] is None:
        raise ParameterError("output_dir", None, "the path of a directory")
    worker_count = config["workers"]
    if worker_count != "auto" and (type(worker_count) is not int or worker_count < 1):
        raise ParameterError("workers", worker_count, "auto or a positive integer")
    check_boolean("cache", config["cache"])
    check_boolean("report", config["report"])
    check_boolean("mlflow.enabled", config["mlflow"]["enabled"])


def reject_unknown_keys(keys: Collection[str], configs: Sequence[Config]) -> None:
    """Raise `UserError` unless `keys` is empty, with the closest key of `configs` as a hint."""
    if keys:
        key = min(keys)
        hint = format_key_hint(key, configs)
        raise UserError(f"There is no setting {key} in this configuration. {hint}")


def format_key_hint(key: str, configs: Sequence[Config]) -> str:
    known_keys = {name for config in configs for name in _list_dotted_keys(config)}
    matches = difflib.get_close_matches(key, known_keys, n=1, cutoff=0.8)
    return f"Did you mean {matches[0]}?" if matches else "Add --cfg to list the settings."


def _list_dotted_keys(config: Config, prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        yield f"{prefix}{key}"
        if isinstance(value, dict):
            yield from _list_dotted_keys(value, f"{prefix}{key}.")
