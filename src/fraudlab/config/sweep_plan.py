"""Expanding overrides into the runs of a sweep. All are validated before any work starts."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fraudlab.config.checks import (
    check_group_overrides,
    check_root_settings,
    check_sweep_overrides,
    format_key_hint,
    reject_unknown_keys,
)
from fraudlab.config.compose import Composer
from fraudlab.config.containers import decode_text
from fraudlab.config.groups import get_active_choices
from fraudlab.config.instantiate import Config
from fraudlab.config.overrides import ParsedOverride, parse_overrides, parse_value
from fraudlab.config.unused_settings import (
    find_condition,
    find_unused_settings,
    serialize_effective_config,
)
from fraudlab.errors import UserError
from fraudlab.hashing import compute_hash
from fraudlab.recipe import RunSpec

_MAX_NAME_LENGTH = 120


@dataclass(frozen=True, eq=False)
class PlannedRun:
    """A validated run that has not been executed.

    Attributes:
        name: The name of the run and of its directory, such as "uq=emcd,sampling=smote".
        settings: The settings that distinguish it from the sweep's other runs.
        config: The resolved config.
        spec: The components that `config` instantiates.
        unknown_keys: The overrides for which its options have no setting.
        unused_keys: The overrides that cannot change its result.
        merged_keys: The swept settings in which it differs from identical runs merged into it.
    """

    name: str
    settings: Mapping[str, str]
    config: Config
    spec: RunSpec
    unknown_keys: frozenset[str] = frozenset()
    unused_keys: frozenset[str] = frozenset()
    merged_keys: frozenset[str] = frozenset()

    def with_settings(self, settings: Mapping[str, str]) -> "PlannedRun":
        """Return the same run, named by `settings`, for a sweep that joins several grids."""
        return replace(self, name=format_run_name(settings), settings=settings)


def plan_sweep(
    overrides: Iterable[str],
    *,
    multirun: bool = True,
    config_dir: Path | None = None,
    is_complete: bool = True,
    merge_duplicates: bool = True,
) -> list[PlannedRun]:
    """Return a run for every combination of the swept values; the last key varies fastest.

    An override such as `sampling.ratio` applies to the runs that have the setting, and at least
    one must have it.

    Args:
        overrides: Arguments of the form `key=value`.
        multirun: Whether an override may have several values.
        config_dir: The user's config directory.
        is_complete: If false, the runs are part of a sweep, which the caller must pass to
            `check_known_keys`.
        merge_duplicates: Whether combinations that differ only in unused settings give one run.
    """
    composer = Composer(config_dir)
    parsed_overrides = parse_overrides(overrides, multirun=multirun)
    check_group_overrides(parsed_overrides)
    if experiment := parsed_overrides.get("experiment"):
        parsed_overrides = _read_experiment_axes(composer, experiment) | parsed_overrides
    check_sweep_overrides(parsed_overrides)

    compositions = list(_compose_grid(composer, list(parsed_overrides.values())))
    if is_complete:
        _, configs, unknown_key_sets = zip(*compositions, strict=True)
        reject_unknown_keys(frozenset.intersection(*unknown_key_sets), configs)

    planned_runs = []
    for settings, config, unknown_keys in compositions:
        check_root_settings(config)
        spec = composer.build_spec(config)
        unused_settings = find_unused_settings(config, spec)
        unused_keys = frozenset(
            name for name in parsed_overrides if find_condition(name, unused_settings)
        )
        name = format_run_name(settings)
        planned_runs.append(PlannedRun(name, settings, config, spec, unknown_keys, unused_keys))
    if not merge_duplicates:
        return planned_runs
    return merge_duplicate_runs(
        planned_runs, lambda run: serialize_effective_config(run.config, run.spec)
    )


def merge_duplicate_runs(
    planned_runs: Sequence[PlannedRun], get_key: Callable[[PlannedRun], str]
) -> list[PlannedRun]:
    """Keep the first of the runs with equal keys, named without the axes that its group spans."""
    groups = defaultdict(list)
    for planned_run in planned_runs:
        groups[get_key(planned_run)].append(planned_run)
    if len(groups) == len(planned_runs):
        return list(planned_runs)

    axis_sizes = _count_setting_values(planned_runs)
    merged_runs = []
    for group in groups.values():
        first_run = group[0]
        value_counts = _count_setting_values(group)
        settings = {
            key: value
            for key, value in first_run.settings.items()
            if value_counts[key] < axis_sizes[key]
        }
        merged_keys = {key for key, count in value_counts.items() if count > 1}
        renamed_run = first_run.with_settings(settings or get_active_choices(first_run.config))
        merged_runs.append(replace(renamed_run, merged_keys=first_run.merged_keys | merged_keys))
    return merged_runs


def check_known_keys(planned_runs: Sequence[PlannedRun]) -> None:
    """Reject an override for which none of `planned_runs` has a setting."""
    unknown_keys = frozenset.intersection(*(run.unknown_keys for run in planned_runs))
    reject_unknown_keys(unknown_keys, [run.config for run in planned_runs])


def describe_unused_overrides(planned_runs: Sequence[PlannedRun]) -> Iterator[str]:
    """Yield a message for each override that changes none of `planned_runs`, and for merged runs.

    Such overrides are accepted, so that one list of overrides serves every `uq`.
    """
    ignored_key_sets = (run.unknown_keys | run.unused_keys for run in planned_runs)
    for key in sorted(frozenset.intersection(*ignored_key_sets)):
        conditions = (
            find_condition(key, find_unused_settings(run.config, run.spec)) for run in planned_runs
        )
        yield f"{key} has no effect {' or '.join(dict.fromkeys(filter(None, conditions)))}."
    if merged_keys := sorted({key for run in planned_runs for key in run.merged_keys}):
        yield (
            f"Identical runs that differ only in {' or '.join(merged_keys)} were merged, "
            f"leaving {len(planned_runs):,}."
        )


def format_run_name(settings: Mapping[str, object]) -> str:
    return sanitize_name(",".join(f"{key}={value}" for key, value in settings.items()))


def sanitize_name(name: str) -> str:
    """Return a name that any file system accepts. A changed name gets a hash, to stay unique."""
    safe_name = re.sub(r"[^\w=,.+\-\[\]]", "_", name)[:_MAX_NAME_LENGTH]
    return name if safe_name == name else f"{safe_name}-{compute_hash(name)[:6]}"


def _read_experiment_axes(
    composer: Composer, experiment: ParsedOverride
) -> dict[str, ParsedOverride]:
    """Return the overrides in the experiment's `hydra.sweeper.params`."""
    if len(experiment.values) > 1:
        raise UserError("experiment takes one value. Run each experiment with its own command.")
    sweeper = composer.compose_hydra_config({"experiment": experiment.values[0]}).hydra.sweeper
    overrides = [f"{key}={values}" for key, values in (sweeper.get("params") or {}).items()]
    return parse_overrides(overrides, multirun=True)


def _compose_grid(
    composer: Composer, overrides: Sequence[ParsedOverride]
) -> Iterator[tuple[dict[str, str], Config, frozenset[str]]]:
    """Yield the distinguishing settings, the config and the unknown keys of each combination."""
    axes = [override for override in overrides if len(override.values) > 1]
    first_values = {override.key: override.values[0] for override in overrides}
    for combination in itertools.product(*(axis.values for axis in axes)):
        axis_values = list(zip(axes, combination, strict=True))
        swept_values = {axis.key: text for axis, text in axis_values}
        config, unknown_keys = composer.compose_config(first_values | swept_values, swept_values)
        if unknown_axes := unknown_keys & swept_values.keys():
            key = min(unknown_axes)
            raise UserError(
                f"Cannot sweep {key}: {_format_key_owner(key, config)} has no such setting. "
                f"{format_key_hint(key, [config])}"
            )
        reject_unknown_keys([key for key in unknown_keys if "." not in key], [config])
        settings = {axis.setting_name: _format_value(text) for axis, text in axis_values}
        yield settings or get_active_choices(config), config, unknown_keys


def _format_key_owner(key: str, config: Config) -> str:
    """Name the option that defines the section of `key`, such as "sampling=none"."""
    group = key.partition(".")[0]
    option = config["choices"].get(group)
    return f"{group}={option}" if option else "this configuration"


def _count_setting_values(planned_runs: Sequence[PlannedRun]) -> dict[str, int]:
    keys = {key for run in planned_runs for key in run.settings}
    return {key: len({run.settings.get(key) for run in planned_runs}) for key in keys}


def _format_value(text: str) -> str:
    value = parse_value(text)
    return value if isinstance(value, str) else decode_text(text)
