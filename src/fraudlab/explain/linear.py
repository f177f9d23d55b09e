"""The explainer of logistic regression, whose SHAP values are its centred log-odds terms."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from fraudlab.data.claims import Claims
from fraudlab.explain.base import Explainer, Importance
from fraudlab.explain.contributions import Contributions
from fraudlab.models.inputs import Inputs
from fraudlab.models.logistic import LinearPredictor


def sum_by_feature(inputs: Inputs, input_values: np.ndarray) -> np.ndarray:
    """Reduce the last axis from one entry per encoded input to one per feature."""
    feature_indices = np.arange(inputs.source_indices[-1] + 1)
    first_input_indices = np.searchsorted(inputs.source_indices, feature_indices)
    return np.add.reduceat(input_values, first_input_indices, axis=-1)


class LinearExplainer(Explainer):
    """Gives exact SHAP values in log-odds."""

    predictor: LinearPredictor

    def compute_shap(self, values: np.ndarray, permutation_count: int) -> Contributions:
        base = float(self._background_terms.mean(axis=0).sum()) + self.predictor.intercept
        shap = self.approximate_shap(values)
        return Contributions(self.background.names, shap, base, "log-odds", "exact SHAP")

    def approximate_shap(self, values: np.ndarray) -> np.ndarray:
        return self._compute_terms(values) - self._background_terms.mean(axis=0)

    def score_single_features(self, claim: np.ndarray) -> np.ndarray:
        return self._compute_mean_scores(self._compute_shifts(claim))

    def score_cumulative_features(self, claim: np.ndarray, order: np.ndarray) -> np.ndarray:
        return self._compute_mean_scores(self._compute_shifts(claim)[:, order].cumsum(axis=1))

    def compute_importance(self) -> Importance:
        return Importance("SD of the log-odds term", self._background_terms.std(axis=0))

    def estimate_score_cost(self) -> float:
        return len(self.predictor.inputs) / 100

    def estimate_shap_cost(self, permutation_count: int) -> float:
        return 2 * self.estimate_score_cost()

    @cached_property
    def _background_terms(self) -> np.ndarray:
        return self._compute_terms(self.background.values)

    def _compute_terms(self, values: np.ndarray) -> np.ndarray:
        """Return each feature's term of the log-odds, in the shape of `values`."""
        inputs = self.predictor.inputs
        encoded = inputs(Claims(values, self.background.columns))
        return sum_by_feature(inputs, encoded * self.predictor.weights)

    def _compute_shifts(self, claim: np.ndarray) -> np.ndarray:
        """Return the log-odds change from each value of `claim`, as (background row, feature)."""
        return self._compute_terms(claim[None]) - self._background_terms

    def _compute_mean_scores(self, shifts: np.ndarray) -> np.ndarray:
        log_odds = self._background_terms.sum(axis=1, keepdims=True) + self.predictor.intercept
        return expit(log_odds + shifts).mean(axis=0)
