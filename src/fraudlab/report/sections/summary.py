"""The main findings, at the top of the page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fraudlab.evaluation.fairness import estimate_rate
from fraudlab.evaluation.statistics import Estimate
from fraudlab.formatting import format_count
from fraudlab.report.blocks import (
    MISSING_CELL,
    Block,
    Cell,
    Collapsible,
    MetricTiles,
    Section,
    Statement,
    Status,
)
from fraudlab.report.formatting import (
    RANKING_METRIC_LABELS,
    format_difference,
    format_estimate,
    format_interval_method,
    format_label,
    format_with_interval,
    get_configuration_noun,
    join_names,
)
from fraudlab.runs.comparison import ComparisonGroup, Significance
from fraudlab.runs.loader import Configuration, SweepResults

_MAX_EXPANDED_GROUPS = 3
_MAX_LISTED_NAMES = 5
# With fewer splits, the t-test has little power.
_MIN_ADVISED_SPLITS = 5
_STATUS_BY_SEVERITY: dict[str, Status] = {"serious": "bad", "warning": "warn"}
_BASELINE_HEADLINES: dict[Significance, tuple[str, Status]] = {
    Significance.WORSE: ("It is significantly better than the logistic baseline.", "good"),
    Significance.BETTER: ("It is significantly worse than the logistic baseline.", "bad"),
    Significance.NOT_SIGNIFICANT: (
        "It does not differ significantly from the logistic baseline.",
        "warn",
    ),
    Significance.UNKNOWN: ("There is too little data to test it against the baseline.", ""),
}


def build_summary_section(results: SweepResults, groups: Sequence[ComparisonGroup]) -> Section:
    blocks: list[Block] = [*_describe_incomplete_sweep(results), *_describe_study(results)]
    if len(groups) > 1:
        headline = f"These runs form {len(groups)} groups, each with its own winner."
        detail = "The groups differ in their test claims or protocol, so they are not compared."
        blocks.append(Statement(headline, detail, tag="Groups"))
    noun = get_configuration_noun(results)
    for group in groups[:_MAX_EXPANDED_GROUPS]:
        blocks += _summarize_group(group, noun)
    if other_groups := groups[_MAX_EXPANDED_GROUPS:]:
        hidden_blocks = [block for group in other_groups for block in _summarize_group(group, noun)]
        blocks.append(Collapsible(format_count(len(other_groups), "more group"), hidden_blocks))
    blocks += [*_describe_unlabelled_runs(results), *_describe_audits(results)]
    return Section("Summary", blocks)


def _summarize_group(group: ComparisonGroup, noun: str) -> list[Block]:
    """`noun` is the page's term for a configuration."""
    folds = group.winner.read_test_predictions("label", "flagged")
    is_fraud = [fold["label"] == 1 for fold in folds]
    is_legitimate = [~mask for mask in is_fraud]
    is_flagged = [fold["flagged"] == 1 for fold in folds]
    recall = _estimate_conditional_rate(group, is_flagged, is_fraud)
    precision = _estimate_conditional_rate(group, is_fraud, is_flagged)
    cells = {
        f"Test {label}": format_estimate(group.estimate_metric(group.winner, metric))
        for metric, label in RANKING_METRIC_LABELS.items()
    }
    cells |= {
        "True positive rate": recall,
        "False positive rate": _estimate_conditional_rate(group, is_flagged, is_legitimate),
        "Precision": precision,
    }
    has_other_configurations = len(group.configurations) > 1
    blocks: list[Block] = [
        _describe_winner(group, noun) if has_other_configurations else _describe_result(group),
        MetricTiles(cells),
        _describe_operating_point(group, recall, precision),
    ]
    if has_other_configurations:
        blocks.append(_describe_comparison(group, noun))
    return [*blocks, _describe_baseline(group)]


def _describe_result(group: ComparisonGroup) -> Statement:
    winner = group.winner
    test_auroc = group.estimate_metric(winner).mean
    headline = f"{winner.full_name} has a test AUROC of {test_auroc:.3f}."
    detail = _describe_intervals(group)
    if winner.deciding_part != "test":
        detail = f"{_format_deciding_auroc(winner)}. {detail}"
    return Statement(headline, detail, tag="Result")


def _describe_winner(group: ComparisonGroup, noun: str) -> Statement:
    def get_rank_key(configuration: Configuration) -> tuple[int, float]:
        return len(configuration.runs), configuration.deciding_auroc

    winner, *others = group.configurations
    runner_up = max(others, key=get_rank_key)
    criterion = f"{winner.deciding_part} AUROC"
    detail = _format_deciding_auroc(winner)
    if runner_up.deciding_auroc == winner.deciding_auroc:
        headline = f"{winner.full_name} is tied for the highest {criterion}."
        detail += f", as is that of {runner_up.full_name}. It was listed first."
    else:
        total = format_count(len(group.configurations), noun)
        headline = f"{winner.full_name} has the highest {criterion} of {total}."
        if get_rank_key(runner_up) > get_rank_key(winner):
            headline = f"The study selected {winner.full_name}."
        detail += f", against {runner_up.deciding_auroc:.3f} for {runner_up.full_name}."
    if incomplete_count := sum(len(other.runs) < len(winner.runs) for other in others):
        detail += (
            f" That excludes {format_count(incomplete_count, 'configuration')} with fewer seeds."
        )
    return Statement(
        headline, f"{detail} {_describe_intervals(group)}", tag="Winner", status="good"
    )


def _format_deciding_auroc(winner: Configuration) -> str:
    text = f"Its {winner.deciding_part} AUROC is {winner.deciding_auroc:.3f}"
    return f"{text}, as a mean over {len(winner.runs)} seeds" if len(winner.runs) > 1 else text


def _describe_intervals(group: ComparisonGroup) -> str:
    if np.isnan(group.estimate_metric(group.winner).standard_error):
        return "One class has too few test claims for a confidence interval of the AUROC."
    method = format_interval_method(group)
    return f"The test metrics below have 95% confidence intervals, from {method}."


def _estimate_conditional_rate(
    group: ComparisonGroup, event_masks: Sequence[np.ndarray], condition_masks: Sequence[np.ndarray]
) -> Cell:
    """Estimate P(event | condition) from one pair of masks for each of the winner's test sets."""
    mask_pairs = zip(event_masks, condition_masks, strict=True)
    event_counts = np.array([np.sum(event & condition) for event, condition in mask_pairs])
    totals = np.array([condition.sum() for condition in condition_masks])
    if not totals.any():
        return MISSING_CELL
    pooled_rate = event_counts.sum() / totals.sum()
    if group.shared_bootstrap is not None:
        # All seeds share the test claims, so the sample size is that of one seed.
        outcomes = np.arange(np.ceil(totals.mean())) < round(event_counts.mean())
        wilson = estimate_rate(outcomes)
        assert wilson is not None
        return format_with_interval(pooled_rate, wilson["low"], wilson["high"], ".1%")
    split_rates = event_counts[totals > 0] / totals[totals > 0]
    estimate = Estimate.from_splits(split_rates, group.winner.first_run.test_train_ratio)
    return format_estimate(replace(estimate, mean=pooled_rate), ".1%")


def _describe_operating_point(group: ComparisonGroup, recall: Cell, precision: Cell) -> Statement:
    predictions = group.winner.read_pooled_predictions("label", "flagged")
    base_rate = predictions["label"].mean()
    headline = (
        f"At its classification threshold it flags {predictions['flagged'].mean():.1%} of the test "
        f"claims, which include {recall.text} of the frauds."
    )
    detail = f"The base rate is {base_rate:.1%}."
    if precision.value:
        lift = precision.value / base_rate
        detail = f"Its precision is {lift:.1f} times the base rate of {base_rate:.1%}."
    auroc_lower_bound, _ = group.estimate_metric(group.winner).compute_interval()
    if auroc_lower_bound > 0.5:
        return Statement(headline, detail, tag="Threshold")
    detail += " But its AUROC is not significantly above the 0.5 of a random classifier."
    return Statement(headline, detail, tag="Threshold", status="warn")


def _describe_comparison(group: ComparisonGroup, noun: str) -> Statement:
    others = group.configurations[1:]
    labels: dict[Significance, list[str]] = {significance: [] for significance in Significance}
    for configuration in others:
        labels[group.compare_with_winner(configuration)].append(format_label(configuration))
    better = labels[Significance.BETTER]
    worse = labels[Significance.WORSE]
    similar = labels[Significance.NOT_SIGNIFICANT]
    all_others = f"the other {noun}" if len(others) == 1 else f"the {len(others)} other {noun}s"

    sentences = []
    if better:
        headline = f"On test rows it is significantly worse than {format_count(len(better), noun)}:"
        sentences.append(f"{join_names(better, _MAX_LISTED_NAMES)}.")
        if similar:
            names = join_names(similar, _MAX_LISTED_NAMES)
            sentences.append(f"It does not differ significantly from {names}.")
    elif len(worse) == len(others):
        headline = f"On test rows it is significantly better than {all_others}."
    elif len(similar) == len(others):
        headline = f"On test rows it does not differ significantly from {all_others}."
    elif similar:
        headline = (
            f"On test rows it does not differ significantly from {len(similar)} of {all_others}:"
        )
        sentences.append(f"{join_names(similar, _MAX_LISTED_NAMES)}.")
    else:
        headline = "Not every difference can be tested."

    if 0 < len(worse) < len(others):
        sentences.append(f"It is significantly better than {format_count(len(worse), noun)}.")
    if untested := labels[Significance.UNKNOWN]:
        sentences.append(f"There is too little data to test {format_count(len(untested), noun)}.")
    comparisons = format_count(group.comparison_count, "comparison")
    sentences.append(f"The tests are on AUROC, corrected for {comparisons}.")
    if similar and group.shared_bootstrap is None and group.split_count < _MIN_ADVISED_SPLITS:
        sentences.append(f"{group.split_count} splits detect only large differences: add seeds.")
    status: Status = "warn" if better else ""
    return Statement(headline, " ".join(sentences), tag="Comparison", status=status)


def _describe_baseline(group: ComparisonGroup) -> Statement:
    baseline = group.logistic_baseline
    if baseline is None:
        headline = "This sweep directory has no logistic baseline."
        detail = "It is fitted when the command ends with report=true."
        return Statement(headline, detail, tag="Baseline")
    if baseline is group.winner:
        return Statement("It is the logistic baseline itself.", tag="Baseline")
    headline, status = _BASELINE_HEADLINES[group.compare_with_winner(baseline)]
    detail = (
        "Plain logistic regression on the same rows has a test AUROC of "
        f"{group.estimate_metric(baseline).mean:.3f}, and the difference is "
        f"{format_difference(group, baseline).full_text}."
    )
    return Statement(headline, detail, tag="Baseline", status=status)


def _describe_incomplete_sweep(results: SweepResults) -> Iterator[Statement]:
    failed_count = len(results.failures)
    finished_count = len(results.runs)
    if results.record.status == "running":
        headline = f"The command had not ended: {format_count(finished_count, 'run')} had finished."
        yield Statement(headline, "Repeat the command to resume.", tag="Unfinished", status="warn")
    if failed_count and finished_count:
        headline = f"{failed_count} of {format_count(failed_count + finished_count, 'run')} failed."
        detail = "This report covers the others. The errors are under Failed runs."
        yield Statement(headline, detail, tag="Failures", status="bad")
    elif failed_count:
        headline = "No run finished, so there are no results."
        yield Statement(headline, "The errors are below.", tag="Failures", status="bad")


def _describe_study(results: SweepResults) -> Iterator[Statement]:
    if findings := results.read_study().get("findings"):
        supported_count = sum(finding["held"] for finding in findings)
        headline = f"Hypotheses supported: {supported_count} of {len(findings)}."
        yield Statement(headline, "The evidence for each is under Study.", tag="Study")


def _describe_unlabelled_runs(results: SweepResults) -> Iterator[Statement]:
    configurations = results.configurations
    names = [each.full_name for each in configurations if not each.has_labels]
    if not names:
        return
    headline = "Without labels there is no winner, and performance cannot be measured."
    detail = "The scores rank claims by suspicion, and do not prove fraud."
    if len(names) < len(configurations):
        detail = f"That applies to {join_names(names)}. {detail}"
    yield Statement(headline, detail, tag="Labels", status="warn")


def _describe_audits(results: SweepResults) -> Iterator[Block]:
    """Yield each warning of the audits, and then their notes in a collapsed block."""
    audits = results.read_audits()
    notes = []
    for dataset_name, audit in audits.items():
        prefix = f"{dataset_name}: " if len(audits) > 1 else ""
        for concern in audit["concerns"]:
            first_sentence, separator, detail = concern["message"].partition(". ")
            headline = f"{prefix}{first_sentence}{separator.strip()}"
            if concern["severity"] == "serious":
                headline = f"Serious: {headline}"
            if status := _STATUS_BY_SEVERITY.get(concern["severity"]):
                yield Statement(headline, detail, tag="Audit", status=status)
            else:
                notes.append(Statement(headline, detail, tag="Note"))
        if not any(concern["severity"] in _STATUS_BY_SEVERITY for concern in audit["concerns"]):
            headline = f"The audit of {dataset_name} gave no warnings."
            detail = f"It ran {format_count(len(audit['checks']), 'check')}."
            yield Statement(headline, detail, tag="Audit")
    if notes:
        yield Collapsible(f"{format_count(len(notes), 'note')} from the audit", notes)
