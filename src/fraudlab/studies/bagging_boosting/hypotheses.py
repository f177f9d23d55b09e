"""The paper's hypotheses, evaluated on the mean test AUROC over seeds."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from fraudlab.evaluation.statistics import Estimate
from fraudlab.studies.bagging_boosting.published import (
    MODELS,
    STAGE_4,
    STAGE_5,
    TABLE_6,
    TABLE_7,
    Technique,
    format_option,
)
from fraudlab.studies.bagging_boosting.results import StudyResults
from fraudlab.studies.results import HypothesisResult

_AUROC_TOLERANCE = 0.02  # about the SD of AUROC between test sets of the paper's size


def evaluate_relative_hypotheses(results: StudyResults) -> Iterator[HypothesisResult]:
    """Evaluate the comparisons between techniques, which apply to any dataset."""
    yield from _evaluate_models(results)
    yield from _evaluate_resamplers(results)
    yield from _evaluate_selectors(results)
    yield from _evaluate_combinations(results)


def evaluate_absolute_hypotheses(results: StudyResults) -> Iterator[HypothesisResult]:
    """Evaluate the statements about the AUROC level, which apply only to the paper's dataset."""
    auroc = results.estimate_metric(STAGE_5)
    auprc = results.estimate_metric(STAGE_5, "auprc")
    published = TABLE_6[STAGE_5]
    yield HypothesisResult(
        f"{STAGE_5} reaches an AUROC of {published['auroc']:.3f} (tolerance {_AUROC_TOLERANCE}).",
        auroc.mean >= published["auroc"] - _AUROC_TOLERANCE,
        f"Its AUROC is {auroc}, and its AUPRC is {auprc} against {published['auprc']:.3f}.",
    )
    outperformed_count = sum(auroc.mean > prior_auroc for _, _, prior_auroc in TABLE_7)
    yield HypothesisResult(
        f"{STAGE_5} outperforms all prior work in Table 7.",
        outperformed_count == len(TABLE_7),
        f"It outperforms {outperformed_count} of {len(TABLE_7)}.",
    )


def _evaluate_models(results: StudyResults) -> Iterator[HypothesisResult]:
    auroc_gain = results.estimate_gain(Technique("gbm"), Technique("rf"))
    auprc_gain = results.estimate_gain(Technique("gbm"), Technique("rf"), "auprc")
    yield HypothesisResult(
        "Without resampling or selection, GBM outperforms RF.",
        auroc_gain.mean > 0 and auprc_gain.mean > 0,
        f"AUROC differs by {_format_gain(auroc_gain)} and AUPRC by {_format_gain(auprc_gain)}.",
    )

    techniques = [*_list_techniques(2, "gbm"), *_list_techniques(3, "gbm")]
    # Of shape (technique, seed).
    gains = np.array(
        [
            results.get_metric_values(technique)
            - results.get_metric_values(replace(technique, model="rf"))
            for technique in techniques
        ]
    )
    mean_gain = results.estimate_mean(np.ma.masked_invalid(gains).mean(axis=0).filled(np.nan))
    win_count = sum(results.estimate_mean(seed_gains).mean > 0 for seed_gains in gains)
    yield HypothesisResult(
        "GBM also outperforms RF after resampling or selection.",
        mean_gain.mean > 0,
        f"Its AUROC is higher with {win_count} of {len(techniques)} techniques, and the mean "
        f"difference is {_format_gain(mean_gain)}.",
    )


def _evaluate_resamplers(results: StudyResults) -> Iterator[HypothesisResult]:
    gains = results.estimate_baseline_gains(_list_techniques(2)).values()
    yield HypothesisResult(
        "Not every resampler improves AUROC.",
        any(gain.mean <= 0 for gain in gains),
        _describe_gains(gains),
    )
    for model in MODELS:
        yield _evaluate_gain_signs(results, model)
    for model in MODELS:
        category = f"resampler for {format_option(model)}"
        yield _evaluate_best_technique(results, category, _list_techniques(2, model))


def _evaluate_selectors(results: StudyResults) -> Iterator[HypothesisResult]:
    gains = results.estimate_baseline_gains(_list_techniques(3)).values()
    yield HypothesisResult(
        "Every selector improves both models.",
        all(gain.mean > 0 for gain in gains),
        _describe_gains(gains),
    )
    for model in MODELS:
        category = f"selector for {format_option(model)}"
        yield _evaluate_best_technique(results, category, _list_techniques(3, model))


def _evaluate_combinations(results: StudyResults) -> Iterator[HypothesisResult]:
    ablations = [replace(STAGE_5, selection="none"), replace(STAGE_5, sampling="none")]
    gains = {ablation: results.estimate_gain(STAGE_5, ablation) for ablation in ablations}
    differences = [f"from {ablation} by {_format_gain(gain)}" for ablation, gain in gains.items()]
    yield HypothesisResult(
        "NCR and GBMVI together outperform either alone.",
        all(gain.mean > 0 for gain in gains.values()),
        f"{STAGE_5} differs {' and '.join(differences)}.",
    )
    order_gain = results.estimate_gain(STAGE_5, STAGE_4)
    published_gain = TABLE_6[STAGE_5]["auroc"] - TABLE_6[STAGE_4]["auroc"]
    yield HypothesisResult(
        "Resampling before selection outperforms the reverse order.",
        order_gain.mean > 0,
        f"With NCR and GBMVI, AUROC differs by {_format_gain(order_gain)}; in the paper, by "
        f"{published_gain:+.3f}.",
    )
    yield _evaluate_best_technique(results, f"of all {len(TABLE_6)} models", list(TABLE_6))


def _evaluate_gain_signs(results: StudyResults, model: str) -> HypothesisResult:
    """Test that each resampler's gain for `model` has the published sign."""
    gains = results.estimate_baseline_gains(_list_techniques(2, model))
    published_improvements = [
        technique
        for technique in gains
        if TABLE_6[technique]["auroc"] > TABLE_6[technique.baseline_technique]["auroc"]
    ]

    def has_published_sign(technique: Technique) -> bool:
        gain = gains[technique].mean  # NaN for a failed run, which matches neither sign
        return gain > 0 if technique in published_improvements else gain <= 0

    mismatches = [technique for technique in gains if not has_published_sign(technique)]
    exceptions = f"; not {_format_samplings(mismatches)}" if mismatches else ""
    return HypothesisResult(
        f"{_format_samplings(published_improvements)} improve {format_option(model)}, "
        "and the other resamplers do not.",
        not mismatches,
        f"{len(gains) - len(mismatches)} of {len(gains)} have the published sign{exceptions}.",
    )


def _evaluate_best_technique(
    results: StudyResults, category: str, techniques: list[Technique]
) -> HypothesisResult:
    """Test that the best of `techniques` is the same as in the paper."""
    expected = max(techniques, key=lambda technique: TABLE_6[technique]["auroc"])
    best_other = results.find_best(technique for technique in techniques if technique != expected)
    labels_by_stage = {2: format_option(expected.sampling), 3: format_option(expected.selection)}
    label = labels_by_stage.get(expected.stage_number, str(expected))
    return HypothesisResult(
        f"{label} is the best {category}.",
        results.find_best(techniques) == expected,
        f"Its AUROC is {results.estimate_metric(expected)}, and differs from the best of the "
        f"others, {best_other}, by {_format_gain(results.estimate_gain(expected, best_other))}.",
    )


def _list_techniques(stage: int, model: str | None = None) -> list[Technique]:
    return [
        technique
        for technique in TABLE_6
        if technique.stage_number == stage and model in (None, technique.model)
    ]


def _describe_gains(gains: Collection[Estimate]) -> str:
    increases = [gain for gain in gains if gain.mean > 0]
    decreases = [gain for gain in gains if gain.mean < 0]
    text = f"Of {len(gains)} cases, AUROC rises in {len(increases)} and falls in {len(decreases)}"
    if all(np.isnan(gain.p_value) for gain in gains):
        return f"{text}."
    return (
        f"{text}; it rises significantly in {sum(gain.is_significant for gain in increases)} "
        f"and falls significantly in {sum(gain.is_significant for gain in decreases)}."
    )


def _format_gain(gain: Estimate) -> str:
    if np.isnan(gain.p_value):
        return f"{gain:+}"
    return f"{gain:+} ({'significant' if gain.is_significant else 'not significant'})"


def _format_samplings(techniques: Iterable[Technique]) -> str:
    return ", ".join(format_option(technique.sampling) for technique in techniques)
