"""Fitting one full-size map, and small maps on repeated splits."""

from collections.abc import Mapping, Sequence

import numpy as np

from fraudlab.config.sweep_plan import PlannedRun
from fraudlab.data.table import Table
from fraudlab.evaluation.statistics import Estimate
from fraudlab.persistence.model_format import load_scorer
from fraudlab.persistence.run_directory import RunResult
from fraudlab.studies.context import StudyContext
from fraudlab.studies.feature_map.assessors import parse_assessor_levels
from fraudlab.studies.feature_map.samples import MAP_SOURCE, Sample
from fraudlab.studies.feature_map.tables import (
    build_consistency_table,
    build_label_table,
    build_source_agreement_table,
    build_stability_table,
    build_table_1,
)
from fraudlab.studies.results import HypothesisResult, publish_results
from fraudlab.validation import check_integer

# The paper holds out 50 of its 127 claims.
_DEFAULTS = ("dataset=red_flags", "protocol=paper", "split.test=0.394", "model.ordering=flags")
_FIXED_OVERRIDES = ("model=som", "uq=own", "split=holdout")
_DEFAULT_SAMPLE_COUNT = 10
_DEFAULT_SMALL_SIZE = 9


def run_study(context: StudyContext) -> bool:
    """Run the study, and return whether every run succeeded."""
    planned_runs = _plan_runs(context)
    with context.open_sweep(planned_runs) as sweep:
        table = sweep.load_table(planned_runs[0])
        assessor_levels = parse_assessor_levels(table)
        results = sweep.execute_runs(planned_runs)
        sweep.console.print_results(results)
        if not sweep.has_failures:
            full_sample, *small_samples = (
                _load_sample(planned_run, result, table, assessor_levels)
                for planned_run, result in zip(planned_runs, results, strict=True)
            )
            tables = [
                build_table_1(full_sample),
                build_consistency_table(full_sample, small_samples),
                build_stability_table(small_samples),
            ]
            if len(full_sample.levels) > 1:
                tables.append(build_source_agreement_table(full_sample))
            if table.labels is not None:
                tables.append(build_label_table(full_sample, small_samples, table.labels))
            hypotheses = [_compare_consistency(small_samples, name) for name in assessor_levels]
            publish_results(sweep, tables, hypotheses, winner=results[0])
    return not sweep.has_failures


def _plan_runs(context: StudyContext) -> list[PlannedRun]:
    """Plan the full map, then the small ones. The first small map has the full map's split."""
    first_seed = context.seeds.start
    sample_count = context.get_override("seeds", _DEFAULT_SAMPLE_COUNT)
    small_size = context.get_override("small_size", _DEFAULT_SMALL_SIZE)
    check_integer("seeds", sample_count, minimum=2)
    check_integer("small_size", small_size, minimum=2)

    full_axes = [*_FIXED_OVERRIDES, f"seed={first_seed}"]
    seed_axis = f"seed=range({first_seed},{first_seed + sample_count})"
    small_axes = [*_FIXED_OVERRIDES, f"model.size={small_size}", seed_axis]
    small_context = context.drop_overrides("model.size")
    runs_by_size = {
        "full": context.plan_runs(_DEFAULTS, full_axes, study_keys=["small_size"]),
        "small": small_context.plan_runs(_DEFAULTS, small_axes, study_keys=["small_size"]),
    }
    return [
        planned_run.with_settings({"map": size, "seed": str(planned_run.spec.seed)})
        for size, planned_runs in runs_by_size.items()
        for planned_run in planned_runs
    ]


def _load_sample(
    planned_run: PlannedRun,
    result: RunResult,
    table: Table,
    assessor_levels: Mapping[str, np.ndarray],
) -> Sample:
    assert result.directory is not None
    spec = planned_run.spec
    (fold,) = spec.split.make_folds(table, spec.seed)
    scorer = load_scorer(result.directory / "model", spec.get_trusted_classes())
    return Sample.from_scorer(scorer, table, fold, assessor_levels, spec.seed)


def _compare_consistency(samples: Sequence[Sample], assessor: str) -> HypothesisResult:
    """Compare by kappa, which corrects for the chance agreement of a skewed level distribution."""
    kappa_gains = np.array(
        [
            sample.compute_consistency(MAP_SOURCE).kappa
            - sample.compute_consistency(assessor).kappa
            for sample in samples
        ]
    )
    fold = samples[0].fold
    gain = Estimate.from_splits(kappa_gains, len(fold.test) / len(fold.train))
    return HypothesisResult(
        f"A network predicts the map's levels more consistently than those of {assessor!r}.",
        bool(gain.mean > 0 and gain.is_significant),
        f"The map's kappa differs by {gain:+} (95% confidence interval), and is higher in "
        f"{np.sum(kappa_gains > 0)} of {len(samples)} samples. Any function of the flags has this "
        "advantage.",
    )
