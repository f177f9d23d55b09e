"""A univariate test of whether one feature leaks the label.

A claim's score is the out-of-fold fraud rate of its bin, so that a high-cardinality column cannot
overfit and look like a leak.
"""

from dataclasses import dataclass

import numpy as np

from fraudlab.audit.binning import bin_values, compute_fraud_rates
from fraudlab.data.schema.name_hints import is_post_report_name
from fraudlab.evaluation.curves import ThresholdCurve
from fraudlab.evaluation.statistics import compute_auroc_standard_error
from fraudlab.features.definitions import MISSING_LEVEL, Feature
from fraudlab.formatting import format_list

IS_MISSING = "is missing"
IS_PRESENT = "is present"

_FOLD_COUNT = 5
_PRIOR_WEIGHT = 2  # in claims
_Z_SCORE = 3  # a wide confidence bound, because every column and every threshold is tested
_SERIOUS_AUROC = 0.95
_SUSPECT_AUROC = 0.85
_SUSPECT_ODDS_RATIO = 25  # strong legitimate predictors reach 10 or 15
_SUSPECT_ODDS_RATIO_BY_NAME = 3  # for a column whose name suggests an investigation
_MIN_YOUDEN_INDEX = 0.25
_MAX_STATUS_VALUES = 12  # a column with more distinct values is a quantity or an entity


@dataclass(frozen=True)
class Leak:
    """A feature that predicts the label implausibly well.

    Attributes:
        feature: The feature.
        auroc: Its cross-validated univariate AUROC.
        is_serious: Whether it is almost certainly derived from the label.
        condition: A predicate that describes the high-risk claims, such as "is missing".
        fraud_fraction: The fraction of frauds that satisfy `condition`.
        legitimate_fraction: The fraction of legitimate claims that satisfy it.
    """

    feature: Feature
    auroc: float
    is_serious: bool
    condition: str
    fraud_fraction: float
    legitimate_fraction: float

    @property
    def column_name(self) -> str:
        """The column to drop. Of two dates, an investigation can have set only the later."""
        return self.feature.source_columns[-1]


def assign_stratified_folds(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return each row's fold index, of shape (row_count,)."""
    shuffled = rng.permutation(len(labels))
    class_order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    fold_indices = np.empty(len(labels), np.intp)
    fold_indices[class_order] = np.arange(len(labels)) % _FOLD_COUNT
    return fold_indices


def detect_leak(
    feature: Feature,
    values: np.ndarray,
    labels: np.ndarray,
    fold_indices: np.ndarray,
    fraud_rate: float,
) -> Leak | None:
    """Test the `values` of `feature`. `fraud_rate` is the rate before `labels` were subsampled."""
    quantile_count = int(np.clip(np.sqrt(len(values)) / 2, 4, 64))
    bins = bin_values(values, feature.column, quantile_count)
    score = _predict_out_of_fold(bins, labels, fold_indices)
    curve = ThresholdCurve.from_scores(labels, score)
    has_high_auroc = _compute_auroc_lower_bound(curve) >= _SUSPECT_AUROC

    # These arrays have one entry per threshold.
    youden_indices = curve.sensitivity + curve.specificity - 1
    flag_rates = fraud_rate * curve.sensitivity + (1 - fraud_rate) * (1 - curve.specificity)
    is_pure = (fraud_rate * curve.sensitivity >= 0.95 * flag_rates) & (youden_indices >= 0.02)
    has_post_report_name = any(map(is_post_report_name, feature.source_columns))
    min_odds_ratio = _SUSPECT_ODDS_RATIO_BY_NAME if has_post_report_name else _SUSPECT_ODDS_RATIO
    has_high_odds_ratio = _compute_odds_ratio_lower_bounds(curve) >= min_odds_ratio
    is_suspect = has_high_odds_ratio & (is_pure | (youden_indices >= _MIN_YOUDEN_INDEX))
    if is_suspect.any():
        threshold_index = np.argmax(np.where(is_suspect, youden_indices, -1))
    elif has_high_auroc:
        threshold_index = np.argmax(youden_indices)
    else:
        return None

    flagged_counts = np.bincount(bins, score >= curve.thresholds[threshold_index])
    is_high_risk = (flagged_counts > np.bincount(bins) / 2)[bins]
    is_discriminative = youden_indices[threshold_index] >= _MIN_YOUDEN_INDEX
    is_status = len(np.unique(values)) <= _MAX_STATUS_VALUES
    is_process_field = has_post_report_name or _separates_default_value(values, is_high_risk)
    is_discriminative_category = feature.column.role == "category" and is_discriminative
    # The tail of an amount, or one address, may hold only frauds and still be known in time.
    if not (has_high_auroc or is_status or is_process_field or is_discriminative_category):
        return None

    is_label_copy = is_process_field or (is_status and is_discriminative)
    is_serious = curve.auroc >= _SERIOUS_AUROC or (is_label_copy and (is_suspect & is_pure).any())
    condition, satisfies_condition = _describe_condition(feature, values, is_high_risk)
    return Leak(
        feature,
        curve.auroc,
        bool(is_serious),
        condition,
        fraud_fraction=float(satisfies_condition[labels == 1].mean()),
        legitimate_fraction=float(satisfies_condition[labels == 0].mean()),
    )


def _predict_out_of_fold(
    bins: np.ndarray, labels: np.ndarray, fold_indices: np.ndarray
) -> np.ndarray:
    bin_count = int(bins.max()) + 1
    score = np.empty(len(bins))
    for fold_index in range(_FOLD_COUNT):
        is_test = fold_indices == fold_index
        rates = compute_fraud_rates(bins[~is_test], labels[~is_test], bin_count, _PRIOR_WEIGHT)
        score[is_test] = rates[bins[is_test]]
    return score


def _compute_auroc_lower_bound(curve: ThresholdCurve) -> float:
    auroc = curve.auroc
    # The standard error would be 0 at an AUROC of 1, which a few frauds can reach at random.
    clipped = min(auroc, 1 - 1 / (curve.fraud_count + 2))
    error = compute_auroc_standard_error(clipped, curve.fraud_count, curve.legitimate_count)
    return auroc - _Z_SCORE * error


def _compute_odds_ratio_lower_bounds(curve: ThresholdCurve) -> np.ndarray:
    """Return, for each threshold, a lower confidence bound on the diagnostic odds ratio."""

    def shift_counts(counts: np.ndarray, sign: int) -> np.ndarray:
        # Anscombe's transform gives every count, even 0, a standard error of about 1/2.
        return np.maximum(np.sqrt(counts + 3 / 8) + sign * _Z_SCORE / 4, 0) ** 2

    true_positives = shift_counts(curve.true_positives, -1)
    true_negatives = shift_counts(curve.legitimate_count - curve.false_positives, -1)
    false_negatives = shift_counts(curve.fraud_count - curve.true_positives, 1)
    false_positives = shift_counts(curve.false_positives, 1)
    return true_positives * true_negatives / (false_negatives * false_positives)


def _separates_default_value(values: np.ndarray, is_high_risk: np.ndarray) -> bool:
    """Return whether `is_high_risk`, or its complement, marks a missing or a default value."""
    distinct, counts = np.unique(values, return_counts=True)
    is_missing = np.isnan(values)
    tolerance = 0.2 * min(is_high_risk.sum(), (~is_high_risk).sum())
    for is_default in (is_missing, is_missing | (values == 0), values == distinct[counts.argmax()]):
        match_count = np.count_nonzero(is_default == is_high_risk)
        if min(match_count, len(values) - match_count) <= tolerance:
            return True
    return False


def _describe_condition(
    feature: Feature, values: np.ndarray, is_high_risk: np.ndarray
) -> tuple[str, np.ndarray]:
    """Return a predicate that describes the high-risk claims, and the mask of claims it matches."""
    levels = feature.column.levels
    if MISSING_LEVEL in levels:
        is_missing = values == levels.index(MISSING_LEVEL)
    else:
        is_missing = np.isnan(values)
    high_risk_values = np.unique(values[is_high_risk & ~is_missing])
    low_risk_values = values[~is_high_risk & ~is_missing]
    if not len(high_risk_values):
        return IS_MISSING, is_missing
    has_missing = is_missing.any()
    is_missing_low_risk = has_missing and not is_high_risk[is_missing].any()
    if is_missing_low_risk and len(low_risk_values) <= 0.02 * (~is_missing).sum():
        return IS_PRESENT, ~is_missing

    is_missing_high_risk = has_missing and is_high_risk[is_missing].all()
    suffix = " or missing" if is_missing_high_risk else ""
    if feature.column.role == "category" or len(high_risk_values) <= 3:
        texts = [feature.format_value(value) for value in high_risk_values]
        value_list = format_list(texts, 3) if levels else ", ".join(texts)
        verb = "is one of" if len(texts) > 1 else "is"
        return f"{verb} {value_list}{suffix}", is_high_risk

    minimum, maximum = high_risk_values[0], high_risk_values[-1]
    is_in_range = ((values >= minimum) & (values <= maximum)) | (is_missing & is_missing_high_risk)
    if (is_in_range & ~is_high_risk).sum() > 0.25 * is_in_range.sum():
        return "takes certain values", is_high_risk
    has_lower_values = (low_risk_values < minimum).any()
    has_higher_values = (low_risk_values > maximum).any()
    if has_lower_values and not has_higher_values:
        condition = f"is at least {feature.format_value(minimum)}"
    elif has_higher_values and not has_lower_values:
        condition = f"is at most {feature.format_value(maximum)}"
    else:
        condition = (
            f"is between {feature.format_value(minimum)} and {feature.format_value(maximum)}"
        )
    return condition + suffix, is_in_range
