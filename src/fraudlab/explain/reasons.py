"""Reason codes: each claim's largest positive contributions, as text."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.data.claims import Claims
from fraudlab.explain.registry import create_explainer
from fraudlab.features.definitions import Feature
from fraudlab.fitted_pipeline import Scorer

DEFAULT_REASON_COUNT = 3
_ROWS_PER_CHUNK = 65_536
_MIN_CONTRIBUTION = 1e-7  # smaller values are rounding error
# A number is described as high or low if it is beyond this many deciles of the background.
_MIN_DECILE_COUNT = 7
_MIN_BACKGROUND_SIZE = 30


@dataclass(frozen=True, eq=False)
class Reasons:
    """Dictionary-encoded reasons, so that each distinct text is formatted once.

    Attributes:
        texts: The distinct texts. Index 0 is the empty string, which means no reason.
        codes: Indices into `texts`, of shape (row_count, reason_count), by decreasing contribution.
    """

    texts: list[str]
    codes: np.ndarray

    def to_lists(self) -> list[list[str]]:
        """Return each claim's non-empty reasons."""
        return [[self.texts[code] for code in row if code] for row in self.codes.tolist()]


def compute_reasons(scorer: Scorer, claims: Claims, reason_count: int) -> Reasons:
    """Find up to `reason_count` reasons per preprocessed claim, from approximate SHAP values.

    A claim's reasons do not depend on the other claims.
    """
    values = claims.select_columns(scorer.selected_features).values
    explainer = create_explainer(scorer.predictor, scorer.background)
    contributions = np.empty(values.shape)
    with threadpool_limits(1, user_api="blas"):
        for start in range(0, len(values), _ROWS_PER_CHUNK):
            chunk = slice(start, start + _ROWS_PER_CHUNK)
            contributions[chunk] = explainer.approximate_shap(values[chunk])
    return select_reasons(scorer, values, contributions, reason_count)


def select_reasons(
    scorer: Scorer, values: np.ndarray, contributions: np.ndarray, reason_count: int
) -> Reasons:
    """Format the `values` with the largest positive `contributions`.

    Both arrays have the shape (row_count, feature_count), with the scorer's selected features.
    """
    top_features = _find_top_features(contributions, reason_count)
    texts = [""]
    codes = np.zeros_like(top_features)
    for index, name in enumerate(scorer.background.names):
        row_indices, ranks = np.nonzero(top_features == index)
        distinct_values, value_indices = np.unique(values[row_indices, index], return_inverse=True)
        codes[row_indices, ranks] = len(texts) + value_indices
        feature = scorer.preprocessor.get_feature(name)
        texts += _format_reasons(feature, distinct_values, scorer.background.values[:, index])
    return Reasons(texts, codes)


def _find_top_features(contributions: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of each row's `count` largest positive contributions, padded with -1."""
    row_count, feature_count = contributions.shape
    top_features = np.full((row_count, count), -1)
    row_indices = np.arange(row_count)
    remaining = contributions.copy()
    for rank in range(min(count, feature_count)):
        feature_indices = remaining.argmax(axis=1)
        is_positive = remaining[row_indices, feature_indices] > _MIN_CONTRIBUTION
        top_features[:, rank] = np.where(is_positive, feature_indices, -1)
        remaining[row_indices, feature_indices] = 0
    return top_features


def _format_reasons(feature: Feature, values: np.ndarray, background: np.ndarray) -> list[str]:
    """Return "name = value" per value, with the decile of a number that is high or low."""
    texts = [f"{feature.column.name} = {feature.format_value(value)}" for value in values]
    background = np.sort(background[~np.isnan(background)])
    is_binary = np.isin(background, (0, 1)).all()
    if not feature.is_quantity or is_binary or len(background) < _MIN_BACKGROUND_SIZE:
        return texts
    counts_by_comparison = {
        "higher": np.searchsorted(background, values, "left"),
        "lower": len(background) - np.searchsorted(background, values, "right"),
    }
    for comparison, counts in counts_by_comparison.items():
        decile_counts = np.minimum(10 * counts // len(background), 9)
        is_extreme = (decile_counts >= _MIN_DECILE_COUNT) & ~np.isnan(values)
        for index in np.flatnonzero(is_extreme).tolist():
            texts[index] += f" ({comparison} than {decile_counts[index]} in 10 claims)"
    return texts
