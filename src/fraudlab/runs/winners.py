"""The runs of a sweep that get a final fit."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from fraudlab.config.sweep_plan import PlannedRun
from fraudlab.hashing import compute_hash
from fraudlab.persistence.run_directory import RunResult


def select_winners(
    results: Mapping[str, RunResult], planned_runs: Mapping[str, PlannedRun]
) -> list[RunResult]:
    """Return one run for each data set, split and protocol: the first seed of the best settings.

    As in the report, settings that finished more seeds rank first, then those with the highest
    mean `deciding_auroc`.
    """
    comparisons: dict[str, dict[str, list[RunResult]]] = defaultdict(lambda: defaultdict(list))
    for name, result in results.items():
        if not result.error:
            spec = planned_runs[name].spec
            settings = {key: value for key, value in result.settings.items() if key != "seed"}
            comparison_key = compute_hash(spec.dataset, spec.split, spec.protocol)
            comparisons[comparison_key][compute_hash(settings)].append(result)
    return [max(runs.values(), key=_get_rank_key)[0] for runs in comparisons.values()]


def _get_rank_key(runs: list[RunResult]) -> tuple[int, float]:
    return len(runs), fmean(run.deciding_auroc for run in runs)
