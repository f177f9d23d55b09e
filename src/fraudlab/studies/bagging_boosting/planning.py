"""Planning the runs of Table 6, and those that combine each seed's winners."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from fraudlab.config.sweep_plan import PlannedRun
from fraudlab.studies.bagging_boosting.published import (
    MODELS,
    ORDERS,
    SAMPLINGS,
    SELECTIONS,
    STAGE_5,
    TABLE_6,
    Technique,
)
from fraudlab.studies.bagging_boosting.results import SeedResults, combine_winners
from fraudlab.studies.context import StudyContext

_DEFAULTS = ("dataset=oracle_2024", "split=three_way", "protocol=paper", "tune=true")

StudyPlan = dict[tuple[int, Technique], PlannedRun]  # by seed and technique


def plan_table_6(context: StudyContext) -> StudyPlan:
    seeds = context.seeds
    plan = plan_grid(context, seeds, MODELS, samplings=("none", *SAMPLINGS))
    plan |= plan_grid(context, seeds, MODELS, selections=SELECTIONS)
    plan |= _plan_both_orders(context, seeds, STAGE_5)
    # Ordered by model, so that concurrent workers do not wait for the same cached selection.
    return {(seed, technique): plan[seed, technique] for seed in seeds for technique in TABLE_6}


def plan_combinations(
    context: StudyContext, results_by_seed: Mapping[int, SeedResults]
) -> StudyPlan:
    """Plan each seed's combination of winners, unless it is the paper's, which has already run."""
    plan: StudyPlan = {}
    for seed, results in results_by_seed.items():
        combination = combine_winners(results, ORDERS[0])
        if combination is not None and combination not in results:
            plan |= _plan_both_orders(context, [seed], combination)
    return plan


def plan_grid(
    context: StudyContext,
    seeds: Sequence[int],
    models: Sequence[str],
    samplings: Sequence[str] = ("none",),
    selections: Sequence[str] = ("none",),
    orders: Sequence[str] = ("sample_first",),
) -> StudyPlan:
    """Plan the Cartesian product of the options."""
    grid: dict[str, Sequence[Any]] = {
        "seed": seeds,
        "model": models,
        "sampling": samplings,
        "selection": selections,
        "order": orders,
    }
    axes = [f"{key}={','.join(map(str, values))}" for key, values in grid.items()]
    planned_runs = context.plan_runs(_DEFAULTS, axes, study_keys=["tune_per"], is_complete=False)
    has_several_seeds = len(context.seeds) > 1
    plan = {}
    for (seed, *options), planned_run in zip(product(*grid.values()), planned_runs, strict=True):
        technique = Technique(*options)
        # These settings name the run's directory.
        settings = {"seed": str(seed)} if has_several_seeds else {}
        settings["model"] = technique.model
        settings["sampling"] = technique.sampling
        settings["selection"] = technique.selection
        if technique.stage_number >= 4:
            settings["order"] = technique.order
        plan[seed, technique] = planned_run.with_settings(settings)
    return plan


def _plan_both_orders(
    context: StudyContext, seeds: Sequence[int], technique: Technique
) -> StudyPlan:
    return plan_grid(
        context, seeds, [technique.model], [technique.sampling], [technique.selection], ORDERS
    )
