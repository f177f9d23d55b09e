"""The further fit that gives a saved model a valid bound on cleared frauds.

A tested model's validation rows must relate to its training rows as future claims will: later in
time, from other fraud rings, and unused in the fit. Where they do not, the model clears nothing,
and a sweep's winner is fitted again on a split that does.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fraudlab.capabilities import get_capabilities
from fraudlab.data.entities import DECLARED_GROUP, find_repeated_entities, find_ring_column
from fraudlab.data.splits import Fold, Forward, Holdout
from fraudlab.data.table import Table
from fraudlab.data.timeline import Timeline, infer_timeline
from fraudlab.errors import UserError
from fraudlab.formatting import format_count, format_list
from fraudlab.monitoring.time_dependence import find_time_dependent_features
from fraudlab.pipeline_steps import fit_preprocessor
from fraudlab.recipe import RunSpec
from fraudlab.seeding import SeedKey, derive_seed
from fraudlab.selection import is_selector_active

# The smallest of these that holds enough frauds for the bound is held out.
_VALIDATION_FRACTIONS = (0.2, 0.3, 0.4, 0.5)
_MAX_LISTED_FEATURES = 40


@dataclass(frozen=True, eq=False)
class FinalFitPlan:
    """The inputs of a final fit.

    Attributes:
        spec: The run's specification, with strict row roles and the excluded features.
        table: The run's table, with its inferred time and groups.
        fold: The training and validation rows. There are no test rows.
        is_temporal: Whether the validation rows are later than the training rows.
        description: A note for the user.
    """

    spec: RunSpec
    table: Table
    fold: Fold
    is_temporal: bool
    description: str


def needs_final_fit(
    spec: RunSpec, table: Table, fold: Fold, feature_names: Collection[str]
) -> bool:
    """Return whether the model of `fold`, which uses `feature_names`, lacks a usable bound."""
    if table.labels is None:
        return False
    if _reuses_threshold_rows(spec):
        return True
    threshold_indices = fold.test if spec.protocol.decide_on == "test" else fold.validation
    if spec.split.is_temporal:
        preprocessor = fit_preprocessor(spec, table, fold.train)
        time_dependent_names = find_time_dependent_features(
            preprocessor, table, fold.train, threshold_indices
        )
        return not set(time_dependent_names).isdisjoint(feature_names)
    if _find_timeline(table) is not None:
        return True
    ring_column = find_ring_column(find_repeated_entities(table), table.labels)
    if ring_column == DECLARED_GROUP:
        return _count_fraud_entities(table, threshold_indices) < spec.triage.min_fraud_count
    return ring_column is not None


def plan_final_fit(spec: RunSpec, table: Table) -> FinalFitPlan:
    """Hold out the latest claims or, without a time, whole entities at random."""
    protocol = replace(
        spec.protocol, decide_on="validation", select_on="training", stop_on="held_back"
    )
    entities = find_repeated_entities(table)
    ring_column = None if table.labels is None else find_ring_column(entities, table.labels)
    groups = table.groups if ring_column is None else entities[ring_column]
    timeline = _find_timeline(spec.split.attach_timeline(table))
    table = replace(table, groups=groups, timeline=timeline)
    fold = _hold_out_rows(spec, table)
    excluded_features: tuple[str, ...] = ()
    if timeline is not None:
        preprocessor = fit_preprocessor(spec, table, fold.train)
        excluded_features = find_time_dependent_features(
            preprocessor, table, fold.train, fold.validation
        )
    return FinalFitPlan(
        replace(spec, protocol=protocol, excluded_features=excluded_features),
        table,
        fold,
        is_temporal=timeline is not None,
        description=_format_description(fold, timeline, ring_column, excluded_features),
    )


def _reuses_threshold_rows(spec: RunSpec) -> bool:
    has_selector = is_selector_active(spec.selection)
    if spec.protocol.decide_on == "test":
        return has_selector and spec.protocol.select_on == "all"
    stops_early = get_capabilities(spec.model).stops_early
    return spec.protocol.stop_on == "validation" and (has_selector or stops_early)


def _find_timeline(table: Table) -> Timeline | None:
    """Return the declared or inferred timeline, unless all claims have the same time."""
    timeline = infer_timeline(table)
    return timeline if timeline is not None and (timeline.time > 0).any() else None


def _hold_out_rows(spec: RunSpec, table: Table) -> Fold:
    split = Holdout() if table.timeline is None else Forward()
    seed = derive_seed(spec.seed, SeedKey.FINAL_FIT_SPLIT)
    min_fraction = _VALIDATION_FRACTIONS[0]
    if spec.split.is_temporal and spec.split.validation:
        min_fraction = spec.split.validation
    if table.labels is not None and spec.triage.missed:
        larger_fractions = [value for value in _VALIDATION_FRACTIONS if value > min_fraction]
        for fraction in (min_fraction, *larger_fractions):
            with suppress(UserError):
                fold = split.make_final_fold(table, fraction, seed)
                if _count_fraud_entities(table, fold.validation) >= spec.triage.min_fraud_count:
                    return fold
    return split.make_final_fold(table, min_fraction, seed)


def _count_fraud_entities(table: Table, row_indices: np.ndarray) -> int:
    assert table.labels is not None
    fraud_indices = row_indices[table.labels[row_indices] == 1]
    return len(fraud_indices if table.groups is None else np.unique(table.groups[fraud_indices]))


def _format_description(
    fold: Fold,
    timeline: Timeline | None,
    ring_column: str | None,
    excluded_features: tuple[str, ...],
) -> str:
    if timeline is not None:
        source = f"later claims, by {format_list(timeline.columns) or 'the order of the rows'}"
    elif ring_column in (None, DECLARED_GROUP):
        source = "other claims"
    else:
        source = f"other claims, which share no {ring_column!r} with those"
    description = (
        f"The saved model is a further fit on {format_count(len(fold.train), 'claim')}. Its "
        f"thresholds and calibration come from {len(fold.validation):,} {source}."
    )
    if excluded_features:
        names = format_list(excluded_features, _MAX_LISTED_FEATURES)
        description += f" It omits the features that shift with time: {names}."
    return description
