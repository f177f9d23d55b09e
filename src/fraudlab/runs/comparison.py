"""Paired comparisons between configurations that were tested on the same claims."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

import numpy as np

from fraudlab.array_io import load_arrays
from fraudlab.evaluation.curves import compute_auroc, compute_average_precision
from fraudlab.evaluation.statistics import Bootstrap, Estimate
from fraudlab.runs.loader import Configuration, StoredRun, SweepResults

_BASELINE_CHOICES = {"model": "logistic", "uq": "own", "sampling": "none", "selection": "none"}
_METRIC_FUNCTIONS = {"auroc": compute_auroc, "auprc": compute_average_precision}
_ARTIFACT_DIRECTORY_NAME = "evidence"

# For each seed, a metric's value on each fold or, for a single test set, its value on that set
# followed by its value on each bootstrap replicate.
SamplesBySeed = Mapping[int, np.ndarray]


class Significance(Enum):
    """How a configuration's test AUROC compares with the winner's."""

    WORSE = auto()
    BETTER = auto()
    NOT_SIGNIFICANT = auto()
    UNKNOWN = auto()  # too few frauds or shared splits for a confidence interval


@dataclass(frozen=True, eq=False)
class ComparisonGroup:
    """Configurations with the same test claims and protocol.

    Attributes:
        configurations: The winner, followed by the others in rank order.
    """

    configurations: Sequence[Configuration]

    @property
    def winner(self) -> Configuration:
        return self.configurations[0]

    @cached_property
    def logistic_baseline(self) -> Configuration | None:
        """Plain logistic regression on the winner's data: a run of the sweep, or a later fit."""
        fingerprint = self.winner.first_run.dataset_fingerprint
        for configuration in self.configurations:
            is_baseline = _BASELINE_CHOICES.items() <= configuration.group_choices.items()
            if is_baseline and configuration.first_run.dataset_fingerprint == fingerprint:
                return configuration
        runs = [replace(run, predictions_path=get_baseline_path(run)) for run in self.winner.runs]
        if all(run.predictions_path.is_file() for run in runs):
            return Configuration({"model": "logistic baseline"}, runs)
        return None

    @property
    def configurations_with_baseline(self) -> list[Configuration]:
        baseline = self.logistic_baseline
        if baseline is None or baseline in self.configurations:
            return list(self.configurations)
        return [*self.configurations, baseline]

    @cached_property
    def comparison_count(self) -> int:
        """The number of tests for the Bonferroni correction.

        If test rows influenced the choice of the winner, every pair counts. That includes repeated
        splits, because one split's validation rows are another split's test rows.
        """
        testable_count = sum(
            not np.isnan(self.estimate_difference(configuration).standard_error)
            for configuration in self.configurations_with_baseline
        )
        if self.winner.deciding_part == "test" or self.shared_bootstrap is None:
            return max(1, testable_count * (testable_count - 1) // 2)
        return max(1, testable_count - 1)

    @cached_property
    def shared_bootstrap(self) -> Bootstrap | None:
        """The resamples of the winner's test set, or None if it has several test sets."""
        first_run = self.winner.first_run
        first_fold, *other_folds = first_run.read_test_predictions("row", "label")
        if other_folds or len({run.test_set_hash for run in self.winner.runs}) > 1:
            return None
        groups = None
        groups_path = get_groups_path(first_run)
        if groups_path.is_file():
            stored = load_arrays(groups_path)
            groups = stored["groups"][np.searchsorted(stored["rows"], first_fold["row"])]
        return Bootstrap.from_labels(first_fold["label"], groups)

    @cached_property
    def split_count(self) -> int:
        """The number of the winner's fits, over all seeds and folds."""
        return len(self.winner.read_test_predictions())

    def get_samples(self, configuration: Configuration, metric: str) -> SamplesBySeed:
        """Return the samples of `metric`, which is "auroc" or "auprc"."""
        return {run.random_seed: self._samples_by_run[run][metric] for run in configuration.runs}

    def estimate_mean(self, samples: SamplesBySeed) -> Estimate:
        """Estimate by the bootstrap, or by the corrected resampled t-test over several splits."""
        arrays = list(samples.values())
        bootstrap = self.shared_bootstrap
        if bootstrap is not None:
            if all(len(replicates) > 1 for replicates in arrays):
                return Estimate.from_bootstrap(np.array(arrays), bootstrap.degrees_of_freedom)
            # This configuration was also tested on splits that the winner was not.
            arrays = [replicates[:1] for replicates in arrays]
        values = np.concatenate([np.empty(0), *arrays])
        return Estimate.from_splits(values, self.winner.first_run.test_train_ratio)

    def estimate_metric(self, configuration: Configuration, metric: str = "auroc") -> Estimate:
        return self.estimate_mean(self.get_samples(configuration, metric))

    def estimate_difference(self, configuration: Configuration, metric: str = "auroc") -> Estimate:
        """Estimate the winner's metric minus that of `configuration`, paired by seed and sample."""
        other_samples = self.get_samples(configuration, metric)
        differences = {
            seed: winner_samples - other_samples[seed]
            for seed, winner_samples in self.get_samples(self.winner, metric).items()
            if seed in other_samples
        }
        return self.estimate_mean(differences)

    def compare_with_winner(self, configuration: Configuration) -> Significance:
        low, high = self.estimate_difference(configuration).compute_interval(self.comparison_count)
        if np.isnan(low):
            return Significance.UNKNOWN
        if low > 0:
            return Significance.WORSE
        return Significance.BETTER if high < 0 else Significance.NOT_SIGNIFICANT

    @cached_property
    def _samples_by_run(self) -> dict[StoredRun, Mapping[str, np.ndarray]]:
        return {
            run: self._compute_samples(run)
            for configuration in self.configurations_with_baseline
            for run in configuration.runs
        }

    def _compute_samples(self, run: StoredRun) -> Mapping[str, np.ndarray]:
        folds = run.read_test_predictions("label", "score")
        bootstrap = self.shared_bootstrap
        if bootstrap is not None and run.test_set_hash == self.winner.first_run.test_set_hash:
            return bootstrap.compute_ranking_metrics(folds[0]["score"])
        return {
            name: np.array([compute(fold["label"], fold["score"]) for fold in folds], float)
            for name, compute in _METRIC_FUNCTIONS.items()
        }


def build_comparison_groups(results: SweepResults) -> list[ComparisonGroup]:
    """Group the labelled configurations, and rank those of each group.

    A study's winner ranks first, and so does its group. The others rank by their number of finished
    seeds, then by `deciding_auroc`.
    """
    study_winner_name = results.read_study().get("winner")

    def is_study_winner(configuration: Configuration) -> bool:
        return any(run.result.name == study_winner_name for run in configuration.runs)

    def get_rank_key(configuration: Configuration) -> tuple[bool, int, float]:
        return is_study_winner(configuration), len(configuration.runs), configuration.deciding_auroc

    groups = [
        ComparisonGroup(sorted(members, key=get_rank_key, reverse=True))
        for members in _group_by_test_conditions(results.configurations)
    ]
    return sorted(groups, key=lambda group: not is_study_winner(group.winner))


def get_primary_configuration(
    results: SweepResults, groups: Sequence[ComparisonGroup]
) -> Configuration | None:
    """Return the first group's winner or, without labels, the first configuration."""
    return groups[0].winner if groups else next(iter(results.configurations), None)


def select_top_configurations(
    groups: Sequence[ComparisonGroup], max_count: int
) -> list[Configuration]:
    """Return each group's winner, then each group's second, and so on, up to `max_count`."""
    ranks = {
        configuration: rank
        for group in groups
        for rank, configuration in enumerate(group.configurations)
    }
    return sorted(ranks, key=ranks.__getitem__)[:max_count]


def get_baseline_path(run: StoredRun) -> Path:
    """Return the file of the logistic baseline's predictions on the folds of `run`."""
    file_name = f"logistic-{run.directory.name}.parquet"
    return run.directory.parent / _ARTIFACT_DIRECTORY_NAME / file_name


def get_groups_path(run: StoredRun) -> Path:
    """Return the file of each claim's `dataset.group` code, for the cluster bootstrap."""
    file_name = f"groups-{run.dataset_fingerprint}.npz"
    return run.directory.parent / _ARTIFACT_DIRECTORY_NAME / file_name


def _group_by_test_conditions(configurations: Sequence[Configuration]) -> list[list[Configuration]]:
    """Group configurations whose shared seeds have the same test claims and protocol."""
    groups: list[tuple[dict[int, object], list[Configuration]]] = []
    for configuration in configurations:
        if not configuration.has_labels:
            continue
        # The caveats keep optimistic metrics from being compared with unbiased ones.
        conditions: dict[int, object] = {
            run.random_seed: (run.test_set_hash, run.result.caveats, configuration.deciding_part)
            for run in configuration.runs
        }
        for group_conditions, members in groups:
            seeds = group_conditions.keys() & conditions.keys()
            if seeds and all(group_conditions[seed] == conditions[seed] for seed in seeds):
                group_conditions |= conditions
                members.append(configuration)
                break
        else:
            groups.append((conditions, [configuration]))
    return [members for _, members in groups]
