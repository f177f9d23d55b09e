"""Planning a run that fits a finished run's settings on newer claims."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from fraudlab.config.checks import COMMAND_SETTINGS
from fraudlab.config.instantiate import Config, build_spec
from fraudlab.config.overrides import parse_overrides, parse_value, split_column_key
from fraudlab.config.saved_config import check_trusted_targets, read_saved_config
from fraudlab.config.sweep_plan import PlannedRun, plan_sweep
from fraudlab.data.dataset import File
from fraudlab.data.normalization import normalize_column_name
from fraudlab.data.settings import to_tuple
from fraudlab.data.splits import Fold, Forward
from fraudlab.data.table import Table
from fraudlab.data.target import ClassSizeError
from fraudlab.data.timeline import Timeline, infer_timeline
from fraudlab.errors import UserError
from fraudlab.features.post_report import find_post_report_columns
from fraudlab.features.serialization import get_source_names
from fraudlab.formatting import format_list
from fraudlab.persistence.manifest import check_manifest, find_model_directory
from fraudlab.validation import check_number


@dataclass(frozen=True)
class Newest(Forward):
    """The split of a refit: the saved model is fitted on older rows and calibrated on the newest.

    No later rows remain to test that model on, so the run's metrics come from a forward split with
    the same settings. Without `dataset.time`, the row order is the time. The parameters are those
    of `Forward`.
    """

    prefers_final_fit = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("split.validation", self.validation, 0, 1, brackets="()")

    def attach_timeline(self, table: Table) -> Table:
        timeline = table.timeline or Timeline((), table.source_indices.astype(np.float64), ())
        return replace(table, timeline=timeline)

    def make_folds(self, table: Table, seed: int) -> list[Fold]:
        return super().make_folds(self.attach_timeline(table), seed)

    def split_early_stopping(
        self, table: Table, row_indices: np.ndarray, seed: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return super().split_early_stopping(self.attach_timeline(table), row_indices, seed)

    def make_inner_folds(
        self, table: Table, row_indices: np.ndarray, fold_count: int, seed: int
    ) -> list[Fold]:
        return super().make_inner_folds(self.attach_timeline(table), row_indices, fold_count, seed)


_SPLIT_TARGET = f"{__name__}.{Newest.__name__}"


@dataclass(frozen=True)
class RefitPlan:
    """The result of `plan_refit`.

    Attributes:
        planned_run: The run to execute.
        notes: The assumptions made about the new file, for the user.
    """

    planned_run: PlannedRun
    notes: tuple[str, ...]


def plan_refit(
    run_directory: Path,
    claims_path: Path,
    overrides: Sequence[str] = (),
    *,
    trusted: Sequence[str] = (),
    config_dir: Path | None = None,
) -> RefitPlan:
    """Plan a fit of the settings in `run_directory` on the claims in `claims_path`.

    Args:
        run_directory: A finished run.
        claims_path: All claims to fit on, earlier and newer.
        overrides: Changes to single settings of that run.
        trusted: The dotted names of classes that the saved config may instantiate, beyond those
            that the packaged configs and those in `config_dir` name.
        config_dir: The user's config directory.
    """
    command_overrides = [text for text in overrides if _is_command_override(text)]
    run_overrides = [text for text in overrides if not _is_command_override(text)]
    model_directory = find_model_directory(run_directory)
    saved_config = read_saved_config(model_directory.parent)
    default_overrides = ["dataset=file", "split=forward", "model=logistic", *command_overrides]
    defaults = plan_sweep(default_overrides, multirun=False, config_dir=config_dir)[0].config

    config = _build_refit_config(saved_config, defaults, claims_path, model_directory)
    check_trusted_targets(config, [*trusted, _SPLIT_TARGET], config_dir)
    parsed_overrides = parse_overrides(run_overrides, multirun=False)
    if "dataset.path" in parsed_overrides:
        raise UserError(f"refit reads {claims_path}. Remove the override of dataset.path.")
    for override in parsed_overrides.values():
        _apply_override(config, override.key, parse_value(override.values[0]))
    config |= {key: value for key, value in defaults.items() if key in COMMAND_SETTINGS}

    table = _load_table(config)
    notes = []
    if table.timeline is None:
        timeline = None if "dataset.time" in parsed_overrides else infer_timeline(table)
        notes.append(_set_time_columns(config["dataset"], timeline))
    if "dataset.keep" not in parsed_overrides:
        model_columns = _read_model_columns(model_directory)
        notes += _drop_new_columns(config["dataset"], table, model_columns, saved_config["dataset"])
    settings = {"model": str(config["choices"]["model"])}
    return RefitPlan(PlannedRun("refit", settings, config, build_spec(config)), tuple(notes))


def _is_command_override(override: str) -> bool:
    return override.lstrip("+~").startswith(COMMAND_SETTINGS)


def _build_refit_config(
    saved_config: Config, defaults: Config, claims_path: Path, model_directory: Path
) -> Config:
    """Replace the data set, split and protocol of `saved_config`, and omit its command settings."""
    config = {key: value for key, value in saved_config.items() if key not in COMMAND_SETTINGS}
    file_settings = {
        field.name: saved_config["dataset"][field.name]
        for field in fields(File)
        if saved_config["dataset"].get(field.name) is not None
    }
    config["dataset"] = defaults["dataset"] | file_settings
    config["dataset"] |= {"path": str(claims_path), "name": None}
    config["split"] = defaults["split"] | {"_target_": _SPLIT_TARGET}
    config["previous_model"] = str(model_directory.resolve())
    # Under any saved protocol, the newest rows must affect only calibration and thresholds.
    strict_keys = ("name", "decide_on", "select_on", "stop_on")
    config["protocol"] |= {key: defaults["protocol"][key] for key in strict_keys}
    config["choices"] |= {"dataset": "file", "split": "newest", "protocol": "strict"}
    return config


def _apply_override(config: Config, key: str, value: object) -> None:
    if column_key := split_column_key(key):
        setting, column = column_key
        config["dataset"][setting] = {**(config["dataset"].get(setting) or {}), column: value}
        return
    *section_names, name = key.split(".")
    section: Any = config
    for section_name in section_names:
        section = section.get(section_name) if isinstance(section, dict) else None
    if not isinstance(section, dict) or name not in section:
        raise UserError(f"There is no setting {key} in this run. Its config.yaml lists them.")
    if isinstance(section[name], dict):
        raise UserError(f"refit cannot replace the run's {key}. Use `fraudlab run` for that.")
    section[name] = value


def _load_table(config: Config) -> Table:
    try:
        return build_spec(config).dataset.load()
    except ClassSizeError as error:
        raise UserError(
            f"{error} For refit, the file must also hold the earlier claims, on which the previous "
            "model was fitted."
        ) from None


def _set_time_columns(dataset: Config, timeline: Timeline | None) -> str:
    """Set `dataset["time"]` to the columns of `timeline`, and return a note that names them."""
    if timeline is None:
        dataset["time"] = None
        order = "their position in the file, the newest last"
    else:
        dataset["time"] = list(timeline.columns)
        order = format_list(timeline.columns)
    return f"Claims are ordered by {order}. For another order, add dataset.time=COLUMN."


def _drop_new_columns(
    dataset: Config, table: Table, model_columns: Sequence[str], saved_dataset: Config
) -> Iterator[str]:
    """Add the columns that the previous model lacked to `dataset["drop"]`, and yield notes.

    A newer export may hold outcomes, such as the decisions of a scored file. The columns that the
    previous run dropped or protected are not new, so an override may restore them.
    """
    fields_by_name = {normalize_column_name(field.name): field for field in table.fields}
    missing_columns = [
        name for name in model_columns if normalize_column_name(name) not in fields_by_name
    ]
    if missing_columns:
        yield (
            f"The new model is fitted without {format_list(missing_columns)}, which {table.name} "
            "lacks."
        )

    withheld_columns = [
        *to_tuple(saved_dataset.get("drop")),
        *to_tuple(saved_dataset.get("protected")),
    ]
    known_names = {normalize_column_name(str(name)) for name in (*model_columns, *withheld_columns)}
    new_columns = [
        field.name
        for name, field in fields_by_name.items()
        if field.is_feature and name not in known_names
    ]
    if not new_columns:
        return
    dataset["drop"] = [*to_tuple(dataset["drop"]), *new_columns]
    # This reads all rows, but selects only the note: the columns are dropped in either case.
    post_report_columns = find_post_report_columns(table, np.arange(len(table))).excluded
    if leaking_columns := [name for name in new_columns if name in post_report_columns]:
        yield f"Excluded as written after the claim is reported: {format_list(leaking_columns)}."
    if other_columns := [name for name in new_columns if name not in post_report_columns]:
        yield (
            f"Dropped, because the previous model did not have them: {format_list(other_columns)}. "
            "To use them, add dataset.keep=null."
        )


def _read_model_columns(model_directory: Path) -> list[str]:
    check_manifest(model_directory)
    stored = json.loads((model_directory / "scorer.json").read_text(encoding="utf-8"))
    return get_source_names(stored["preparation"])
