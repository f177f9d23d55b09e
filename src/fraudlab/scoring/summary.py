"""The text that describes a scored batch as a whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from fraudlab.data.target import BLANK
from fraudlab.evaluation.fairness import estimate_rate
from fraudlab.evaluation.triage import DECISIONS, INVESTIGATE, ReferenceSet, Triage
from fraudlab.fitted_pipeline import ASSUMPTION_VIOLATION_MESSAGES, NO_FINAL_FIT
from fraudlab.formatting import format_count, format_list
from fraudlab.monitoring.drift import MIN_DRIFT_ROW_COUNT
from fraudlab.monitoring.performance import BatchPerformance, LabelBias
from fraudlab.scoring.batch import ScoredBatch

# A model that clears a smaller fraction of its reference claims is reported as weak.
_MIN_CLEAR_FRACTION = 0.2
# A larger ratio of the investigation rate to the budget is reported.
_MAX_BUDGET_RATIO = 1.2
_MAX_LISTED_DRIFTS = 5


@dataclass(frozen=True)
class ScoringSummary:
    """What `fraudlab score` prints, and what a workbook's Summary sheet holds.

    Attributes:
        headings: The column names of `queue_rows`.
        queue_rows: One formatted row per decision.
        notes: Sentences on the bound, the budget, the input, drift and performance.
    """

    headings: tuple[str, ...]
    queue_rows: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...]

    @classmethod
    def from_batch(cls, batch: ScoredBatch) -> Self:
        labels = batch.scoring_input.labels
        headings = ["decision", "claims", "percent"]
        if labels is not None:
            headings.append("frauds")
        queue_rows = []
        for decision, name in enumerate(DECISIONS):
            is_in_queue = batch.decisions == decision
            row = [name, f"{is_in_queue.sum():,}", f"{is_in_queue.mean():.1%}"]
            if labels is not None:
                row.append(f"{np.count_nonzero(labels[is_in_queue] == 1):,}")
            queue_rows.append(tuple(row))
        notes = [
            *_describe_bound(batch),
            *_describe_blocked_claims(batch),
            *_describe_investigations(batch),
            *batch.scoring_input.notes,
            *_describe_drift(batch),
        ]
        if performance := batch.compute_performance():
            notes += _describe_performance(performance)
        return cls(tuple(headings), tuple(queue_rows), tuple(notes))


def _describe_bound(batch: ScoredBatch) -> Iterator[str]:
    policy = batch.pipeline.policy
    reference = policy.reference
    triage = batch.thresholds.triage
    target = batch.scoring_input.preprocessor.target
    has_blank_negatives = target is not None and BLANK in target.negative
    has_unexamined_claims = policy.has_unexamined_claims or has_blank_negatives
    noun = "detected frauds" if has_unexamined_claims else "frauds"
    guarantee = (
        f"at most {_format_percent(triage.missed)} of {noun} are cleared, with "
        f"{_format_percent(triage.confidence)} confidence"
    )
    if policy.decision_rule.calibration is None:
        yield (
            "Nothing is cleared and no probability is given: the model was fitted without labels, "
            "so its scores only rank the claims."
        )
    elif not triage.missed:
        yield "Nothing is cleared, because the allowed fraction of cleared frauds is 0."
    elif NO_FINAL_FIT in policy.assumption_violations:
        yield ASSUMPTION_VIOLATION_MESSAGES[NO_FINAL_FIT]
    elif not triage.compute_rank(reference.fraud_count, reference.design_effect):
        yield _describe_too_few_frauds(guarantee, triage, reference)
    else:
        yield (
            f"{guarantee.capitalize()}, if new frauds resemble the {reference.fraud_count:,} that "
            "set the threshold."
        )
        if has_unexamined_claims:
            yield (
                "Claims without a label were not examined, so the data cannot show how many "
                "undetected frauds are cleared."
            )
        for violation in policy.assumption_violations:
            yield ASSUMPTION_VIOLATION_MESSAGES[violation]
        clear_fraction = np.mean(reference.score < batch.thresholds.clear_below)
        if clear_fraction < _MIN_CLEAR_FRACTION:
            yield (
                "This model is too weak to clear much: some frauds score so low that only "
                f"{clear_fraction:.0%} of claims like those of training can be cleared within that "
                "bound."
            )


def _describe_too_few_frauds(guarantee: str, triage: Triage, reference: ReferenceSet) -> str:
    effective_count = reference.fraud_count / reference.design_effect
    available = f"{reference.fraud_count:,}"
    if reference.design_effect > 1:
        available += f", which form rings and count as {int(effective_count):,}"
    remedies = "Use more claims, a larger split.validation or split=kfold"
    if effective_count and (min_missed := triage.compute_min_missed(effective_count)) < 0.5:
        remedies += f", or relax the bound: --missed {_format_percent(min_missed)} is possible"
    return (
        f"Nothing is cleared: there are too few frauds for the bound. To guarantee that {guarantee}"
        f", it takes {triage.min_fraud_count:,} frauds that the model did not learn from, and this "
        f"run has {available}. {remedies}."
    )


def _describe_blocked_claims(batch: ScoredBatch) -> Iterator[str]:
    is_blocked = batch.is_clearing_blocked
    counts_by_cause = {
        "unlike the training claims": np.count_nonzero(is_blocked & batch.is_outlier),
        "with draws that disagree": np.count_nonzero(is_blocked & ~batch.is_outlier),
    }
    if causes := [f"{count:,} {cause}" for cause, count in counts_by_cause.items() if count]:
        yield f"Sent to review despite a low score: {' and '.join(causes)}. See the notes column."


def _describe_investigations(batch: ScoredBatch) -> Iterator[str]:
    is_investigated = batch.decisions == INVESTIGATE
    budget = batch.thresholds.triage.budget
    rate = estimate_rate(is_investigated)
    exceeds_budget = rate is not None and rate["low"] > _MAX_BUDGET_RATIO * budget
    if excess_count := np.count_nonzero(batch.exceeds_capacity):
        yield (
            f"The capacity is {format_count(is_investigated.sum(), 'claim')}, so {excess_count:,} "
            "more with a high score went to review. See the notes column."
        )
    elif len(batch) >= MIN_DRIFT_ROW_COUNT and exceeds_budget:
        yield (
            "These claims score higher than those that set the thresholds: "
            f"{is_investigated.mean():.1%} go to investigate, against a budget of "
            f"{_format_percent(budget)}. --capacity N sends only the N highest."
        )
    elif budget and not is_investigated.any():
        yield (
            f"No claim scores as high as the top {_format_percent(budget)} of those that set the "
            "thresholds. --top lists the highest regardless."
        )
    amount_column = batch.pipeline.policy.amount_column
    if amount_column and batch.scoring_input.raw_table.find_column(amount_column) is None:
        yield (
            f"There is no column {format_list([amount_column])}, so expected_saving is neither "
            "computed nor used for ranking."
        )


def _describe_drift(batch: ScoredBatch) -> Iterator[str]:
    if len(batch) < MIN_DRIFT_ROW_COUNT:
        return
    drifts = batch.find_drifted_features()
    if not drifts:
        yield "No drift from the training claims was detected."
        return
    yield (
        f"Drift from the training claims, in {format_count(len(drifts), 'feature')}. The "
        "thresholds may no longer hold; `fraudlab refit` renews them."
    )
    yield from (f"  {drift}" for drift in drifts[:_MAX_LISTED_DRIFTS])


def _describe_performance(performance: BatchPerformance) -> Iterator[str]:
    match performance.label_bias:
        case LabelBias.SELECTED:
            yield (
                f"No metrics are given: in {format_count(performance.selected_count, 'claim')}, "
                "the labels follow this model's own decisions, as when only the claims that it "
                "refers are examined. Metrics need claims that were examined whatever their score."
            )
        case LabelBias.SUSPECTED_SELECTION:
            yield (
                "No metrics are given: the labelled claims hold too few low-scoring frauds to show "
                "that every claim was examined."
            )
        case LabelBias.TRAINING_CLAIMS:
            yield "No metrics are given: these include claims that the model learned from."
    if performance.training_count:
        yield f"Metrics omit the {performance.training_count:,} claims that the model learned from."
    if performance.evaluated_count:
        metrics = ", ".join(f"{name} {value:.3f}" for name, value in performance.metrics.items())
        yield f"On {format_count(performance.evaluated_count, 'labelled claim')}: {metrics}."
    if cleared := performance.cleared_frauds:
        low, high = cleared.interval
        sentence = (
            f"{cleared.count:,} of {format_count(cleared.fraud_count, 'fraud')} cleared: "
            f"{cleared.count / cleared.fraud_count:.1%} (95% interval {low:.1%} to {high:.1%})."
        )
        if cleared.violates_bound:
            sentence += " The bound does not hold for these claims: refit the model."
        yield sentence


def _format_percent(fraction: float) -> str:
    """Format a setting without losing digits, so that it can be typed back as an option."""
    return f"{fraction * 100:.4g}%"
