"""The explainer of bagged models and blends."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np

from fraudlab.explain.base import Explainer, Importance
from fraudlab.explain.contributions import Contributions


@dataclass(frozen=True, eq=False, kw_only=True)
class BaggingExplainer(Explainer):
    """Averages the members' explanations, in the members' units.

    Attributes:
        members: One explainer per member. The permutations are divided among them.
    """

    members: Sequence[Explainer]

    def compute_shap(self, values: np.ndarray, permutation_count: int) -> Contributions:
        count_per_member = math.ceil(permutation_count / len(self.members))
        results = [member.compute_shap(values, count_per_member) for member in self.members]
        return replace(
            results[0],
            values=np.mean([result.values for result in results], axis=0),
            base=float(np.mean([result.base for result in results])),
            method=f"{results[0].method}, averaged over {len(results)} members",
        )

    def approximate_shap(self, values: np.ndarray) -> np.ndarray:
        totals = np.zeros(values.shape)
        for member in self.members:
            totals += member.approximate_shap(values)
        return totals / len(self.members)

    def score_single_features(self, claim: np.ndarray) -> np.ndarray:
        return np.mean([member.score_single_features(claim) for member in self.members], axis=0)

    def score_cumulative_features(self, claim: np.ndarray, order: np.ndarray) -> np.ndarray:
        scores = [member.score_cumulative_features(claim, order) for member in self.members]
        return np.mean(scores, axis=0)

    def compute_importance(self) -> Importance | None:
        results = (member.compute_importance() for member in self.members)
        importances = [result for result in results if result is not None]
        if not importances:
            return None
        # A blend mixes measures whose scales differ, so only the most frequent one is averaged.
        measure = mode(importance.measure for importance in importances)
        values = [importance.values for importance in importances if importance.measure == measure]
        return Importance(measure, np.mean(values, axis=0))

    def estimate_score_cost(self) -> float:
        return len(self.members) * self.members[0].estimate_score_cost()

    def estimate_shap_cost(self, permutation_count: int) -> float:
        count_per_member = math.ceil(permutation_count / len(self.members))
        return len(self.members) * self.members[0].estimate_shap_cost(count_per_member)
