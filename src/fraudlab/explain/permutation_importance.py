"""Permutation feature importance on held-out claims (Breiman, 2001)."""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.explain.base import Explainer
from fraudlab.explain.permutation_shap import mask_differences

_BUDGET_MICROSECONDS = 6e5
_MAX_DRAW_COUNT = 100
_MIN_ROW_COUNT, _MAX_ROW_COUNT = 200, 2000
_MIN_REPEAT_COUNT, _TARGET_REPEAT_COUNT, _MAX_REPEAT_COUNT = 2, 3, 5


@dataclass(frozen=True, eq=False)
class PermutationImportance:
    """The loss from permuting each feature.

    Attributes:
        measure: The name of the loss, for display.
        values: The losses, of shape (repeat_count, feature_count).
        row_count: The number of claims in the sample.
    """

    measure: str
    values: np.ndarray
    row_count: int


def compute_permutation_importance(
    explainer: Explainer, claims: Claims, rng: np.random.Generator
) -> PermutationImportance:
    """Measure the decrease in AUROC or, without both classes, the mean absolute score change."""
    explainer = explainer.subsample_draws(_MAX_DRAW_COUNT)
    feature_count = explainer.feature_count
    row_budget = int(_BUDGET_MICROSECONDS / (explainer.estimate_score_cost() * feature_count / 2))
    row_count = int(np.clip(row_budget // _TARGET_REPEAT_COUNT, _MIN_ROW_COUNT, _MAX_ROW_COUNT))
    sample = claims.take(_sample_balanced_indices(claims, row_count, rng))
    repeat_count = int(np.clip(row_budget // len(sample), _MIN_REPEAT_COUNT, _MAX_REPEAT_COUNT))

    scores = explainer.compute_scores(sample.values)
    labels = np.zeros(len(sample)) if sample.labels is None else sample.labels
    baseline_auroc = compute_auroc(labels, scores)

    def compute_loss(permuted_scores: np.ndarray) -> float:
        if baseline_auroc is None:
            return float(np.abs(permuted_scores - scores).mean())
        return baseline_auroc - (compute_auroc(labels, permuted_scores) or 0)

    losses = np.empty((repeat_count, feature_count))
    for index in range(feature_count):
        # Replacements come from all claims, since the sample overrepresents frauds.
        replacements = np.stack(
            [rng.permutation(claims.values[:, index])[: len(sample)] for _ in range(repeat_count)]
        )
        is_changed = mask_differences(replacements, sample.values[:, index])
        changed_rows = sample.values[np.nonzero(is_changed)[1]]
        changed_rows[:, index] = replacements[is_changed]
        scores_by_repeat = np.tile(scores, (repeat_count, 1))
        scores_by_repeat[is_changed] = explainer.compute_scores(changed_rows)
        losses[:, index] = [compute_loss(repeat_scores) for repeat_scores in scores_by_repeat]
    measure = "mean absolute score change" if baseline_auroc is None else "AUROC decrease"
    return PermutationImportance(measure, losses, len(sample))


def _sample_balanced_indices(
    claims: Claims, row_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Sample `row_count` rows, with classes as balanced as `claims` allows.

    AUROC does not depend on the fraud rate, and the minority class dominates its variance.
    """
    indices = rng.permutation(len(claims))
    if claims.labels is None:
        return indices[:row_count]
    is_fraud = claims.labels[indices] == 1
    other_indices = indices[~is_fraud]
    fraud_indices = indices[is_fraud][: max(row_count // 2, row_count - len(other_indices))]
    return np.concatenate([fraud_indices, other_indices[: row_count - len(fraud_indices)]])
