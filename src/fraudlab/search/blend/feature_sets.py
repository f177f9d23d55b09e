"""The feature sets that the search evaluates."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.special import expit

from fraudlab.data.claims import Claims
from fraudlab.data.subsampling import subsample_by_class
from fraudlab.evaluation.shift import measure_shift
from fraudlab.parallel import map_in_threads
from fraudlab.search.blend.cross_validation import (
    CandidateResult,
    CrossValidator,
    FeatureSet,
    compute_log_losses,
    match_base_rate,
)

_MAX_SHIFT = 0.2  # the fraction of claims that would have to change bin, beyond chance
# Amounts drift with inflation but keep their meaning, unlike a month or a week number.
_MAX_AMOUNT_SHIFT = 0.6
_MAX_CALENDAR_VALUE_COUNT = 60
_MIN_HARM_Z_SCORE = 2.0
_MAX_SHAP_ROWS = 1500  # per fold


def get_all_features(validator: CrossValidator) -> FeatureSet:
    names = frozenset(validator.feature_names)
    return FeatureSet("all", (names,) * len(validator), names)


def drop_shifted_features(validator: CrossValidator, features: FeatureSet) -> FeatureSet | None:
    """Drop the features whose distribution differs between training and validation claims.

    Returns None if that would drop none of the features, or all.
    """
    fold_shifts = list(map(_measure_shifts, validator.train_sets, validator.validation_sets))
    claims = validator.train_sets[-1]
    is_amount = [
        column.role == "number" and len(np.unique(values)) > _MAX_CALENDAR_VALUE_COUNT
        for column, values in zip(claims.columns, claims.values.T, strict=True)
    ]
    max_shifts = np.where(is_amount, _MAX_AMOUNT_SHIFT, _MAX_SHIFT)
    return _drop_features("steady", validator, features, np.mean(fold_shifts, axis=0) > max_shifts)


def drop_harmful_features(validator: CrossValidator, result: CandidateResult) -> FeatureSet | None:
    """Drop the features whose SHAP values significantly raise the validation loss.

    Returns None if that would drop none of the features, or all.
    """

    def compute_loss_increases(fold_index: int) -> np.ndarray:
        """Return the loss that each SHAP value adds, of shape (row_count, feature_count)."""
        claims, _ = subsample_by_class(
            validator.validation_sets[fold_index], max_rows=_MAX_SHAP_ROWS, seed=fold_index
        )
        labels = claims.known_labels
        # The last column is the base value.
        contributions = np.asarray(
            result.boosters[fold_index].predict(
                claims.values, num_iteration=result.tree_count, pred_contrib=True, num_threads=1
            )
        )
        full_log_odds = contributions.sum(axis=1)

        def compute_losses(log_odds: np.ndarray) -> np.ndarray:
            return compute_log_losses(labels, match_base_rate(expit(log_odds), labels))

        ablated_losses = [compute_losses(full_log_odds - shap) for shap in contributions.T[:-1]]
        return compute_losses(full_log_odds)[:, None] - np.transpose(ablated_losses)

    increases = np.concatenate(map_in_threads(compute_loss_increases, range(len(validator))))
    standard_errors = increases.std(axis=0) / np.sqrt(len(increases))
    is_harmful = increases.mean(axis=0) > _MIN_HARM_Z_SCORE * standard_errors
    return _drop_features("lasting", validator, result.candidate.features, is_harmful)


def select_important_features(
    validator: CrossValidator, result: CandidateResult, features: FeatureSet, min_gain_ratio: float
) -> FeatureSet:
    """Keep the `features` whose split gain is at least `min_gain_ratio` times their mean gain."""
    names = validator.feature_names
    fold_gains = np.array(
        [booster.feature_importance("gain", result.tree_count) for booster in result.boosters]
    )
    fold_gains *= [name in features.final for name in names]

    def select_by_gain(gains: np.ndarray) -> frozenset[str]:
        min_gain = min(min_gain_ratio * gains.sum() / len(features.final), gains.max())
        return features.final.intersection(compress(names, gains >= min_gain))

    by_fold = tuple(map(select_by_gain, fold_gains))
    return FeatureSet("strongest", by_fold, select_by_gain(fold_gains.mean(axis=0)))


def _measure_shifts(train: Claims, validation: Claims) -> Sequence[float]:
    return list(map(measure_shift, train.values.T, validation.values.T))


def _drop_features(
    name: str, validator: CrossValidator, features: FeatureSet, is_dropped: np.ndarray
) -> FeatureSet | None:
    remaining = features.final.difference(compress(validator.feature_names, is_dropped))
    if not remaining or remaining == features.final:
        return None
    return FeatureSet(name, (remaining,) * len(validator), remaining)
