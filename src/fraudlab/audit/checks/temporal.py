"""The checks for time dependence, which makes the metrics of a random split optimistic."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fraudlab.audit.baseline_model import compute_baseline_auroc
from fraudlab.audit.context import AuditContext
from fraudlab.audit.results import Finding, Severity
from fraudlab.data.schema.claim_time import is_month_field
from fraudlab.data.splits import Fold, Forward, Holdout
from fraudlab.data.table import Table
from fraudlab.data.timeline import Periods, Timeline
from fraudlab.errors import UserError
from fraudlab.evaluation.statistics import compute_auroc_standard_error, convert_chi_squared_to_z
from fraudlab.formatting import format_list_override, format_percentage

_MIN_EXPECTED_FRAUDS = 5  # per period, for the chi-squared approximation
_MIN_VARIATION_Z_SCORE = 3.7  # a false positive rate of 1 in 10,000 at each time scale
_MIN_RELATIVE_SD = 0.15  # the SD of the periods' true fraud rates, divided by the overall rate
_PREFERRED_PERIOD_COUNT = 6
_MIN_AUROC_DROP = 0.03
_MIN_DROP_Z_SCORE = 2.5
_MIN_TEST_CLASS_COUNT = 10
# Fractions of the claims without a time.
_MISSING_NOTE_FRACTION = 0.05
_MISSING_WARNING_FRACTION = 0.2


@dataclass(frozen=True, eq=False)
class _RateVariation:
    """The fraud rates of the periods that are large enough to test."""

    period_names: list[str]
    claim_counts: np.ndarray
    fraud_rates: np.ndarray
    dispersion: float  # the variance of the rates, divided by the binomial variance


def find_missing_times(context: AuditContext) -> list[Finding] | None:
    """Report the claims that a temporal split excludes because their time is missing."""
    table = context.table
    if not context.folds or not context.split.is_temporal or table.timeline is None:
        return None
    missing_count = np.count_nonzero(np.isnan(table.timeline.time))
    fraction = missing_count / len(table)
    if fraction < _MISSING_NOTE_FRACTION:
        return []
    message = (
        f"split=forward excludes {missing_count:,} of the {len(table):,} claims "
        f"({format_percentage(fraction)}), whose dataset.time is missing. Fill in the values, or "
        "name a complete column."
    )
    severity: Severity = "warning" if fraction >= _MISSING_WARNING_FRACTION else "note"
    return [Finding(severity, message, table.timeline.columns)]


def find_rate_variation(context: AuditContext) -> list[Finding] | None:
    """Report a fraud rate that varies significantly between periods."""
    labels = context.table.labels
    if labels is None:
        return None
    timeline = context.timeline
    if timeline is None:
        return _find_monthly_variation(context, labels)
    tested_scales = [_test_rate_variation(periods, labels) for periods in timeline.periods]
    variations = [variation for variation in tested_scales if variation is not None]
    if not variations:
        return []
    # The coarsest scale with enough periods is the easiest to read: months rather than days.
    variation = next(
        (scale for scale in variations if len(scale.period_names) >= _PREFERRED_PERIOD_COUNT),
        variations[-1],
    )
    message = (
        f"The fraud rate varies over time{_format_time_source(context)}, "
        f"{_format_variation(variation)}."
    )
    is_low = variation.fraud_rates < labels.mean() / 3
    if is_low[-1] and not is_low[: len(is_low) * 2 // 3].any():
        message += (
            f" It ends at {format_percentage(variation.fraud_rates[-1])} in "
            f"{variation.period_names[-1]}: the latest claims may not have been investigated yet."
        )
    if context.split.is_temporal:
        message += " Thresholds set on earlier claims may not hold for later ones."
        return [Finding("note", message, timeline.columns)]
    message += (
        " On a random split a model memorizes each period's rate, which does not generalize to "
        "later claims."
    )
    if _allows_forward_split(context, timeline):
        message += (
            f" For out-of-time validation, set {_format_forward_overrides(context, timeline)}."
        )
    return [Finding("warning", message, timeline.columns)]


def compare_random_and_forward(context: AuditContext) -> list[Finding] | None:
    """Report a baseline model's AUROC on a random split and on an out-of-time split."""
    labels = context.table.labels
    timeline = context.timeline
    if labels is None or timeline is None or not context.feature_fields:
        return None
    table = replace(context.model_table, timeline=timeline)
    try:
        folds = _make_comparable_folds(context, table)
    except UserError:
        return None
    class_counts = [np.bincount(labels[fold.test]).tolist() for fold in folds]
    if np.min(class_counts) < _MIN_TEST_CLASS_COUNT:
        return None
    aurocs = [compute_baseline_auroc(context, table, fold) for fold in folds]
    standard_errors = [
        compute_auroc_standard_error(auroc, fraud_count, legitimate_count)
        for auroc, (legitimate_count, fraud_count) in zip(aurocs, class_counts, strict=True)
    ]
    random_auroc, forward_auroc = aurocs
    _, forward_fold = folds
    test_fraction = len(forward_fold.test) / np.count_nonzero(~np.isnan(timeline.time))
    evidence = (
        f"A baseline model has an AUROC of {random_auroc:.2f} on a random split, and "
        f"{forward_auroc:.2f} out of time, on the latest {test_fraction:.0%} of claims"
        f"{_format_time_source(context)}"
    )
    min_drop = max(_MIN_AUROC_DROP, _MIN_DROP_Z_SCORE * math.hypot(*standard_errors))
    if random_auroc - forward_auroc < min_drop:
        return [Finding("note", f"{evidence}: no evidence that a random split is optimistic.")]
    if context.split.is_temporal:
        return [Finding("note", f"{evidence}. This split gives the lower, realistic estimate.")]
    message = f"{evidence}. Expect the lower value in deployment"
    if _allows_forward_split(context, timeline):
        message += f", and measure it with {_format_forward_overrides(context, timeline)}"
    return [Finding("warning", f"{message}.")]


def _make_comparable_folds(context: AuditContext, table: Table) -> tuple[Fold, Fold]:
    """Return a random fold and an out-of-time fold with the same test fraction."""
    # The run's own forward split defines the test period, if it has one.
    forward = context.split if isinstance(context.split, Forward) else Forward()
    [forward_fold] = replace(forward, validation=0).make_folds(table, context.seed)
    test_fraction = len(forward_fold.test) / (len(forward_fold.train) + len(forward_fold.test))
    [random_fold] = Holdout(test_fraction, validation=0).make_folds(table, context.seed)
    return random_fold, forward_fold


def _find_monthly_variation(context: AuditContext, labels: np.ndarray) -> list[Finding] | None:
    """Test a month column without a year, which does not order the claims."""
    month_field = next(filter(is_month_field, context.feature_fields), None)
    if month_field is None:
        return None
    variation = _test_rate_variation(Timeline.from_fields([month_field]).periods[0], labels)
    if variation is None:
        return []
    message = (
        f"The fraud rate varies with {month_field.name!r}, {_format_variation(variation)}. Without "
        "a year, seasonality cannot be distinguished from a single event. Export a full date, and "
        "set dataset.time and split=forward for out-of-time validation."
    )
    return [Finding("warning", message, (month_field.name,))]


def _test_rate_variation(periods: Periods, labels: np.ndarray) -> _RateVariation | None:
    """Apply Pearson's chi-squared test of a constant rate. Return None unless it is rejected."""
    is_known = periods.codes >= 0
    claim_counts = np.bincount(periods.codes[is_known], minlength=len(periods.names))
    fraud_counts = np.bincount(periods.codes[is_known], labels[is_known], len(periods.names))
    minority_fraction = min(labels.mean(), 1 - labels.mean())
    period_indices = np.flatnonzero(claim_counts * minority_fraction >= _MIN_EXPECTED_FRAUDS)
    degrees_of_freedom = len(period_indices) - 1
    if degrees_of_freedom < 1:
        return None
    claim_counts, fraud_counts = claim_counts[period_indices], fraud_counts[period_indices]
    rate = fraud_counts.sum() / claim_counts.sum()
    if not 0 < rate < 1:
        return None
    expected_counts = claim_counts * rate
    statistic = ((fraud_counts - expected_counts) ** 2 / (expected_counts * (1 - rate))).sum()
    z_score = convert_chi_squared_to_z(statistic, degrees_of_freedom)
    relative_sd = np.sqrt(max(statistic - degrees_of_freedom, 0) * (1 - rate) / fraud_counts.sum())
    if z_score < _MIN_VARIATION_Z_SCORE or relative_sd < _MIN_RELATIVE_SD:
        return None
    return _RateVariation(
        period_names=[periods.names[index] for index in period_indices],
        claim_counts=claim_counts,
        fraud_rates=fraud_counts / claim_counts,
        dispersion=statistic / degrees_of_freedom,
    )


def _format_variation(variation: _RateVariation) -> str:
    rates, names = variation.fraud_rates, variation.period_names
    lowest, highest = (
        f"{format_percentage(rates[index])} in {names[index]} "
        f"({variation.claim_counts[index]:,} claims)"
        for index in (rates.argmin(), rates.argmax())
    )
    return (
        f"from {lowest} to {highest}; its variance over {len(names):,} periods is "
        f"{variation.dispersion:.1f} times the sampling variance"
    )


def _format_time_source(context: AuditContext) -> str:
    if context.table.timeline is not None or context.timeline is None:
        return ""
    return f" (time inferred from {' and '.join(map(repr, context.timeline.columns))})"


def _allows_forward_split(context: AuditContext, timeline: Timeline) -> bool:
    return bool(context.try_split(Forward(), replace(context.table, timeline=timeline)))


def _format_forward_overrides(context: AuditContext, timeline: Timeline) -> str:
    if context.table.timeline is not None:
        return "split=forward"
    return f"split=forward {format_list_override('dataset.time', timeline.columns)}"
