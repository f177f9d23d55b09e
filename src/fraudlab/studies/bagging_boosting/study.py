"""Running the study: tuning, then baselines, resamplers and selectors, then their combinations."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fraudlab.config.instantiate import build_spec
from fraudlab.config.sweep_plan import PlannedRun
from fraudlab.errors import UserError
from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.sweep import Sweep
from fraudlab.runs.table_loader import TableLoader
from fraudlab.studies.bagging_boosting.hypotheses import (
    evaluate_absolute_hypotheses,
    evaluate_relative_hypotheses,
)
from fraudlab.studies.bagging_boosting.planning import StudyPlan, plan_combinations, plan_table_6
from fraudlab.studies.bagging_boosting.published import MODELS, STAGES, Technique, format_option
from fraudlab.studies.bagging_boosting.results import SeedResults, StudyResults, select_winner
from fraudlab.studies.bagging_boosting.tables import (
    TuningResults,
    build_table_6,
    build_table_7,
    build_tuning_table,
    build_winner_table,
)
from fraudlab.studies.context import StudyContext
from fraudlab.studies.published_dataset import DATASET_MISMATCH_NOTE, is_published_dataset
from fraudlab.studies.results import publish_results
from fraudlab.validation import check_choice


def run_study(context: StudyContext) -> bool:
    """Run the study, and return whether every run succeeded."""
    seeds = context.seeds
    table_6_plan = plan_table_6(context)
    first_run = table_6_plan[seeds[0], Technique(MODELS[0])]
    table_loader = TableLoader(context.console)
    tuning_scope = _get_tuning_scope(context, first_run, table_loader)
    tuning_seeds = seeds if tuning_scope == "seed" else seeds[:1]
    if len(tuning_seeds) > 1:
        # tune_per is in no run's config, so only the name separates the two sweep directories.
        context = replace(context, name=f"{context.name}-tuned-per-seed")
    results_by_seed: dict[int, dict[Technique, RunResult]] = {seed: {} for seed in seeds}

    with context.open_sweep(list(table_6_plan.values()), table_loader) as sweep:
        tuning_results = _tune_baselines(sweep, table_6_plan, tuning_seeds)

        def execute_plan(heading: str, plan: StudyPlan) -> None:
            sweep.console.print_message()
            sweep.console.print_message(heading, "bold")
            tuned_runs = [
                _apply_tuning(planned_run, technique.model, tuning_results)
                for (_, technique), planned_run in plan.items()
            ]
            for (seed, technique), result in zip(plan, sweep.execute_runs(tuned_runs), strict=True):
                results_by_seed[seed][technique] = result

        execute_plan(
            "Table 6: baselines, resamplers, selectors and the paper's combination", table_6_plan
        )
        if combination_plan := plan_combinations(context, results_by_seed):
            execute_plan("The winners combined, in both orders", combination_plan)
        if any(select_winner(results, [1]) for results in results_by_seed.values()):
            _publish_study(sweep, first_run, results_by_seed, tuning_results)
    return not sweep.has_failures


def _get_tuning_scope(
    context: StudyContext, planned_run: PlannedRun, table_loader: TableLoader
) -> str:
    """Return `tune_per`. Tuning once leaks other seeds' test rows, so `strict` tunes per seed."""
    spec = planned_run.spec
    is_strict = not spec.protocol.is_optimistic
    tune_per = context.get_override("tune_per", "seed" if is_strict else "model")
    check_choice("tune_per", tune_per, ("model", "seed"))
    if is_strict and tune_per == "seed" and spec.tuning:
        folds = spec.split.make_folds(table_loader(planned_run, quiet=True), spec.seed)
        if len(folds) > 1:
            raise UserError(
                f"With split={planned_run.config['choices']['split']}, tuning on one fold would "
                "use the test rows of the others. Set tune=false, or tune_per=model to accept that."
            )
    return tune_per


def _tune_baselines(sweep: Sweep, plan: StudyPlan, seeds: range) -> TuningResults:
    """Tune each stage-1 model of `seeds` on the training rows of its first fold."""
    results = {}
    for (seed, technique), planned_run in plan.items():
        spec = planned_run.spec
        if spec.tuning is None or technique.stage_number > 1 or seed not in seeds:
            continue
        table = sweep.load_table(planned_run)
        fold = spec.split.make_folds(table, seed)[0]
        sweep.console.print_message(
            f"Tuning {format_option(technique.model)} on seed {seed}: "
            f"{spec.tuning.trials} trials of up to {spec.tuning.folds} folds."
        )
        with sweep.console.show_spinner("Tuning"):
            results[technique.model, seed] = spec.tuning.search(spec, table, fold, sweep.cache)
    return results


def _apply_tuning(planned_run: PlannedRun, model: str, tuning_results: TuningResults) -> PlannedRun:
    """Write the parameters tuned for the run's seed, or else for the first one, into its config."""
    by_seed = {seed: result for (name, seed), result in tuning_results.items() if name == model}
    if not by_seed:
        return planned_run
    settings = by_seed.get(planned_run.spec.seed, by_seed[min(by_seed)]).settings
    model_config = {**planned_run.config["model"], **settings}
    config = planned_run.config | {"tune": False, "model": model_config}
    return replace(planned_run, config=config, spec=build_spec(config))


def _publish_study(
    sweep: Sweep,
    first_run: PlannedRun,
    results_by_seed: Mapping[int, SeedResults],
    tuning_results: TuningResults,
) -> None:
    table = sweep.load_table(first_run)
    folds_by_seed = [first_run.spec.split.make_folds(table, seed) for seed in results_by_seed]
    first_fold = folds_by_seed[0][0]
    test_train_ratio = len(first_fold.test) / len(first_fold.train)
    results = StudyResults(list(results_by_seed.values()), test_train_ratio)

    hypotheses = list(evaluate_relative_hypotheses(results))
    dataset_notes = []
    if is_published_dataset(table):
        hypotheses += evaluate_absolute_hypotheses(results)
    else:
        dataset_notes.append(DATASET_MISMATCH_NOTE)

    test_sets = {
        np.unique(np.concatenate([fold.test for fold in folds])).tobytes()
        for folds in folds_by_seed
    }
    split_notes = []
    if results.seed_count > 1 and len(test_sets) == 1:
        split_notes.append("All seeds have the same test rows, so the intervals are too narrow.")
    tables = [
        build_table_6(results, [*split_notes, *dataset_notes]),
        build_winner_table(results, first_run.spec.protocol.decide_on),
        build_table_7(results, dataset_notes),
    ]
    if tuning_results:
        notes = _describe_tuning(tuning_results, len(test_sets), len(folds_by_seed[0]))
        tables.insert(0, build_tuning_table(tuning_results, notes))

    # One seed's validation rows are another's test rows, so seeds are never compared.
    first_seed_results = results.seed_results[0]
    winner = select_winner(first_seed_results, STAGES)
    publish_results(sweep, tables, hypotheses, first_seed_results[winner] if winner else None)


def _describe_tuning(
    tuning_results: TuningResults, test_set_count: int, fold_count: int
) -> list[str]:
    is_tuned_once = len(tuning_results) == len(MODELS)
    frequency = "once" if is_tuned_once else "once per seed"
    notes = [
        f"Each model was tuned {frequency}, without resampling or selection, and keeps those "
        "settings in every stage."
    ]
    if is_tuned_once and test_set_count > 1:
        notes.append("Later seeds test on rows that tuning used; tune_per=seed avoids that.")
    if fold_count > 1:
        notes.append("Tuning used the test rows of every fold but the first.")
    return notes
