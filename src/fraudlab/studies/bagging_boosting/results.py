"""The study's results by seed, and the selection of each seed's winners."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fraudlab.evaluation.statistics import Estimate
from fraudlab.persistence.run_directory import RunResult
from fraudlab.studies.bagging_boosting.published import ORDERS, STAGES, Technique

SeedResults = Mapping[Technique, RunResult]
# One technique for all seeds, or one per seed, with None for a seed that has no winner.
TechniqueChoice = Technique | Sequence[Technique | None]


def select_winner(results: SeedResults, stages: Sequence[int]) -> Technique | None:
    """Return the successful technique of `stages` that is best on the `protocol.decide_on` rows."""
    candidates = [
        technique
        for technique, result in results.items()
        if technique.stage_number in stages and not result.error
    ]
    return max(candidates, key=lambda technique: results[technique].deciding_auroc, default=None)


def combine_winners(results: SeedResults, order: str) -> Technique | None:
    """Combine the best resampler and the best selector, on the model of the better of the two."""
    best_sampling = select_winner(results, [2])
    best_selection = select_winner(results, [3])
    best = select_winner(results, [2, 3])
    if best_sampling is None or best_selection is None or best is None:
        return None
    return Technique(best.model, best_sampling.sampling, best_selection.selection, order)


@dataclass(frozen=True)
class StudyResults:
    """Test metrics over seeds.

    Attributes:
        seed_results: Each seed's results by technique.
        test_train_ratio: Test rows per training row, for the corrected resampled t-test.
    """

    seed_results: Sequence[SeedResults]
    test_train_ratio: float

    @property
    def seed_count(self) -> int:
        return len(self.seed_results)

    def get_metric_values(self, choice: TechniqueChoice, metric: str = "auroc") -> np.ndarray:
        """Return each seed's test metric, with NaN for a failed or absent run."""
        techniques = [choice] * self.seed_count if isinstance(choice, Technique) else choice
        values = [
            None if technique is None else results[technique].metrics.get(metric)
            for results, technique in zip(self.seed_results, techniques, strict=True)
        ]
        return np.array(values, float)

    def estimate_mean(self, values: np.ndarray) -> Estimate:
        return Estimate.from_splits(values, self.test_train_ratio)

    def estimate_metric(self, choice: TechniqueChoice, metric: str = "auroc") -> Estimate:
        return self.estimate_mean(self.get_metric_values(choice, metric))

    def estimate_gain(
        self, choice: TechniqueChoice, reference: TechniqueChoice, metric: str = "auroc"
    ) -> Estimate:
        """Estimate `choice` minus `reference`, paired by seed to cancel the split's variance."""
        values = self.get_metric_values(choice, metric)
        return self.estimate_mean(values - self.get_metric_values(reference, metric))

    def estimate_baseline_gains(self, techniques: Iterable[Technique]) -> dict[Technique, Estimate]:
        """Estimate each technique's gain in AUROC over its model in stage 1."""
        return {
            technique: self.estimate_gain(technique, technique.baseline_technique)
            for technique in techniques
        }

    def find_best(self, techniques: Iterable[Technique]) -> Technique:
        """Return the technique with the highest mean test AUROC, for description only."""
        return max(
            techniques, key=lambda technique: np.nan_to_num(self.estimate_metric(technique).mean)
        )

    def select_winners(self, stages: Sequence[int]) -> list[Technique | None]:
        return [select_winner(results, stages) for results in self.seed_results]

    def select_stage_winners(self) -> dict[str, list[Technique | None]]:
        """Return each seed's winner by stage number, and the overall winners under "any"."""
        winners = {str(stage): self.select_winners([stage]) for stage in (1, 2, 3)}
        for stage, order in enumerate(ORDERS, start=4):
            winners[str(stage)] = [combine_winners(results, order) for results in self.seed_results]
        return winners | {"any": self.select_winners(STAGES)}
