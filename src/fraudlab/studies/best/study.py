"""Choosing a split for the table, dividing the budget among its fits, and running the search."""

import math
from dataclasses import replace

from fraudlab.config.instantiate import build_spec
from fraudlab.config.overrides import quote_value
from fraudlab.config.sweep_plan import PlannedRun
from fraudlab.data.table import Table
from fraudlab.data.timeline import infer_timeline
from fraudlab.errors import UserError
from fraudlab.formatting import format_list
from fraudlab.recipe import RunSpec
from fraudlab.runs.table_loader import TableLoader
from fraudlab.studies.best.tables import build_candidate_table, build_test_table
from fraudlab.studies.context import StudyContext
from fraudlab.studies.results import publish_results
from fraudlab.validation import check_number

_DEFAULT_BUDGET_SECONDS = 300
# The fraction of the budget that is reserved for preprocessing, scoring and saving.
_MIN_OVERHEAD_FRACTION, _MAX_OVERHEAD_FRACTION = 0.1, 0.5
_SCORING_SECONDS_PER_ROW = 6e-5  # for the largest blend, on two cores
# Above this size one test set is precise enough, so a single search gets all of the budget.
_MAX_KFOLD_ROW_COUNT = 50_000
_MIN_OUT_OF_TIME_FRAUD_COUNT = 10  # in the validation set, and in the test set


def run_study(context: StudyContext) -> bool:
    """Run the study, and return whether every run succeeded."""
    budget_seconds = context.get_override("budget_seconds", _DEFAULT_BUDGET_SECONDS)
    check_number("budget_seconds", budget_seconds, 0, math.inf, brackets="()")
    if context.get_override("model.budget_seconds", None) is not None:
        raise UserError("This study computes model.budget_seconds. Set budget_seconds instead.")
    table_loader = TableLoader(context.console)
    split_overrides, split_reason = _choose_split(context, table_loader)
    planned_runs = [
        _allocate_budget(planned_run, table_loader(planned_run), budget_seconds)
        for planned_run in _plan_runs(context, *split_overrides)
    ]
    budget_scope = " per seed" if len(planned_runs) > 1 else ""
    budget_note = f"The search budget is {budget_seconds:g} s{budget_scope}."
    context.console.print_message(f"{split_reason} {budget_note}".strip())

    with context.open_sweep(planned_runs, table_loader) as sweep:
        results = [result for result in sweep.execute_runs(planned_runs) if not result.error]
        if results:
            # One seed's validation rows are another's test rows, so seeds are never compared.
            winner = results[0]
            sweep.run_final_fit(winner)
            tables = [build_test_table(results)]
            if candidate_table := build_candidate_table(winner):
                tables.insert(0, candidate_table)
            publish_results(sweep, tables, [], winner)
    return not sweep.has_failures


def _plan_runs(context: StudyContext, *overrides: str) -> list[PlannedRun]:
    """Plan one run per seed. `overrides` take precedence over the user's."""
    axes = ["model=blend", "uq=own", f"seed={','.join(map(str, context.seeds))}"]
    context = replace(context, overrides=[*context.overrides, *overrides])
    planned_runs = context.plan_runs(["split=forward"], axes, study_keys=["budget_seconds"])
    if len(planned_runs) == 1:
        return [planned_runs[0].with_settings({"model": "blend"})]
    return planned_runs


def _choose_split(context: StudyContext, table_loader: TableLoader) -> tuple[list[str], str]:
    """Return the overrides of the split that suits the table, and the reason as text."""
    # The user's split.* keys may exist only in the split that is yet to be chosen.
    probe_run = _plan_runs(context.drop_overrides("split."))[0]
    table = table_loader(probe_run, quiet=True)
    if table.labels is None:
        raise UserError("The search needs labelled claims. Set dataset.target, or run model=som.")
    if context.get_override("split", None):
        return [], ""

    timeline = infer_timeline(table)
    if timeline is None:
        obstacle = "dataset.time is not set"
    elif _supports_forward_split(probe_run.spec, replace(table, timeline=timeline)):
        overrides = ["split=forward"]
        reason = "Validation is out-of-time: the model is tested on claims after its training set."
        if table.timeline is None:
            overrides.append(f"dataset.time=[{','.join(map(quote_value, timeline.columns))}]")
            reason += (
                f" Time is inferred from {format_list(timeline.columns)}; "
                "set dataset.time to change that."
            )
        return overrides, reason
    else:
        obstacle = "There are too few frauds or dates for out-of-time validation"
    if len(table) > _MAX_KFOLD_ROW_COUNT:
        return ["split=three_way"], f"{obstacle}, so the test set is a random sample."
    return ["split=kfold"], f"{obstacle}, so the search runs in nested cross-validation."


def _supports_forward_split(spec: RunSpec, table: Table) -> bool:
    assert table.labels is not None
    try:
        (fold,) = spec.split.make_folds(table, spec.seed)
    except UserError:
        return False
    min_fraud_count = min(table.labels[fold.validation].sum(), table.labels[fold.test].sum())
    return bool(min_fraud_count >= _MIN_OUT_OF_TIME_FRAUD_COUNT)


def _allocate_budget(planned_run: PlannedRun, table: Table, budget_seconds: float) -> PlannedRun:
    """Set `model.budget_seconds` to one fit's part of `budget_seconds`.

    Each fold has its own search, since one fold's training rows are another's test rows.
    """
    folds = planned_run.spec.split.make_folds(table, planned_run.spec.seed)
    scored_row_count = sum(len(fold.validation) + len(fold.test) for fold in folds)
    scoring_fraction = _SCORING_SECONDS_PER_ROW * scored_row_count / budget_seconds
    overhead_fraction = min(_MIN_OVERHEAD_FRACTION + scoring_fraction, _MAX_OVERHEAD_FRACTION)
    fit_count = len(folds) + 1  # the final fit may search again
    seconds_per_fit = float(f"{budget_seconds * (1 - overhead_fraction) / fit_count:.3g}")
    model_config = planned_run.config["model"] | {"budget_seconds": seconds_per_fit}
    config = planned_run.config | {"model": model_config}
    return replace(planned_run, config=config, spec=build_spec(config))
