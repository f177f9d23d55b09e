"""Running three uncertainty methods × three samplings, for each seed."""

from collections.abc import Sequence

import numpy as np

from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.loader import Configuration, StoredRun
from fraudlab.studies.context import StudyContext
from fraudlab.studies.published_dataset import is_published_dataset
from fraudlab.studies.results import publish_results
from fraudlab.studies.uncertainty.hypotheses import evaluate_hypotheses_over_seeds
from fraudlab.studies.uncertainty.published import METHOD_LABELS, SAMPLING_LABELS, MetricGrids
from fraudlab.studies.uncertainty.tables import build_table_4

_DEFAULTS = ("dataset=oracle_2025", "split=holdout", "protocol=paper", "model=mlp")


def run_study(context: StudyContext) -> bool:
    """Run the study, and return whether every run succeeded."""
    seeds = context.seeds
    axes = [
        f"seed=range({seeds.start},{seeds.stop})",
        f"sampling={','.join(SAMPLING_LABELS)}",
        f"uq={','.join(METHOD_LABELS)}",
    ]
    planned_runs = context.plan_runs(_DEFAULTS, axes)
    with context.open_sweep(planned_runs) as sweep:
        results = sweep.execute_runs(planned_runs)
        sweep.console.print_results(results)
        if not sweep.has_failures:
            grids = _collect_metrics(results)
            is_comparable = is_published_dataset(sweep.load_table(planned_runs[0]))
            table_4 = build_table_4(grids, is_comparable=is_comparable)
            # One seed's validation rows are another's test rows, so seeds are never compared.
            first_seed_results = results[: len(SAMPLING_LABELS) * len(METHOD_LABELS)]
            winner = max(first_seed_results, key=lambda result: result.deciding_auroc)
            publish_results(sweep, [table_4], evaluate_hypotheses_over_seeds(grids), winner)
    return not sweep.has_failures


def _collect_metrics(results: Sequence[RunResult]) -> MetricGrids:
    """Return each metric that all runs have, as (seed, sampling, method)."""
    run_metrics = [{**result.metrics, **_compute_rates_at_half(result)} for result in results]
    shape = (-1, len(SAMPLING_LABELS), len(METHOD_LABELS))
    return {
        name: np.array([metrics[name] for metrics in run_metrics], float).reshape(shape)
        for name in set(run_metrics[0]).intersection(*run_metrics)
    }


def _compute_rates_at_half(result: RunResult) -> dict[str, float]:
    """Return the test sensitivity and specificity at a score threshold of 0.5."""
    assert result.directory is not None
    configuration = Configuration(result.settings, [StoredRun.from_directory(result.directory)])
    predictions = configuration.read_pooled_predictions("label", "score")
    is_fraud = predictions["label"] == 1
    is_flagged = predictions["score"] >= 0.5
    return {
        "sensitivity_at_half": is_flagged[is_fraud].mean(),
        "specificity_at_half": (~is_flagged)[~is_fraud].mean(),
    }
