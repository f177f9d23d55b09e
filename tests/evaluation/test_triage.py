from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from fraudlab.evaluation.dependence import estimate_design_effect
from fraudlab.evaluation.triage import (
    CLEAR,
    DRIFT_MARGIN,
    INVESTIGATE,
    REVIEW,
    ReferenceSet,
    Triage,
    TriageThresholds,
)
from fraudlab.evaluation.uncertainty import PredictiveSummary


def make_fraud_reference(score):
    return ReferenceSet(score, np.full(len(score), np.nan), np.ones(len(score), np.int8))


@pytest.mark.parametrize(
    ("fraud_count", "missed"), [(45, 0.05), (130, 0.05), (1000, 0.05), (60, 0.2)]
)
def test_clear_threshold_is_the_largest_with_90_percent_confidence(fraud_count, missed):
    # For uniform scores, the fraction of all frauds below a threshold equals the threshold.
    samples, triage = np.random.default_rng(0).random((2000, fraud_count)), Triage(missed=missed)
    clear_thresholds = np.array(
        [
            TriageThresholds.from_reference(triage, make_fraud_reference(sample)).clear_below
            for sample in samples
        ]
    )
    tolerance = 3 * np.sqrt(0.1 * 0.9 / len(samples))
    assert np.mean(clear_thresholds > missed) <= 0.1 + tolerance
    assert np.mean(np.sort(samples)[:, triage.compute_rank(fraud_count)] > missed) > 0.1 - tolerance


def test_clear_threshold_with_tied_scores():
    for sample in np.random.default_rng(0).integers(1, 11, (50, 130)) / 10:
        # A tenth of the frauds have the lowest score, so none may be cleared.
        assert (
            TriageThresholds.from_reference(Triage(), make_fraud_reference(sample)).clear_below
            < 0.1
        )


@pytest.mark.parametrize("fraud_count", [0, 1, 44, 45, 129, 5000, 200_000])
@pytest.mark.parametrize("confidence", [0.9, 0.99])
def test_compute_rank_matches_the_binomial_distribution(fraud_count, confidence):
    expected = np.sum(binom.cdf(np.arange(fraud_count), fraud_count, 0.05) <= 1 - confidence)
    triage = Triage(confidence=confidence)
    assert triage.compute_rank(fraud_count) == expected
    assert (expected > 0) == (fraud_count >= triage.min_fraud_count)


def test_assign_decisions_clears_no_outlier_or_high_sd():
    score = np.linspace(0, 1, 200)
    reference = ReferenceSet(score, score / 10, (score > 0.5).astype(np.int8))
    thresholds = TriageThresholds.from_reference(Triage(), reference)
    assert np.sum(score >= thresholds.investigate_from) == 10
    score, sd = np.array([0.1, 0.1, 0.1, 0.7, 0.99]), np.array([0.01, 0.01, 0.08, 0.01, 0.2])
    is_outlier = np.array([False, True, False, False, True])
    decisions = thresholds.assign_decisions(PredictiveSummary(score, score, sd, sd), is_outlier)
    assert list(decisions) == [CLEAR, REVIEW, REVIEW, REVIEW, INVESTIGATE]


def assign_decisions(thresholds, score):
    return thresholds.assign_decisions(
        PredictiveSummary.from_draws(np.array([score])), np.zeros(len(score), bool)
    )


def test_assign_decisions_is_independent_of_the_batch():
    thresholds = TriageThresholds.from_reference(
        Triage(), make_fraud_reference(np.linspace(0, 0.5, 200))
    )
    score = np.random.default_rng(0).permutation(100) / 100
    in_batch = assign_decisions(thresholds, score)
    assert list(in_batch) == [assign_decisions(thresholds, [value])[0] for value in score]
    assert np.sum(in_batch == INVESTIGATE) == np.sum(score >= 0.475)


@pytest.mark.parametrize(
    ("counts", "expected_count"), [((100, 94, 6), 6), ((100, 96, 4), 4), ((0, 0, 200), 0)]
)
def test_investigate_threshold_excludes_ties_that_flood_the_queue(counts, expected_count):
    score = np.repeat([0.1, 0.5, 0.8], counts)
    decisions = assign_decisions(
        TriageThresholds.from_reference(Triage(), make_fraud_reference(score)), score
    )
    assert np.sum(decisions == INVESTIGATE) == expected_count


@pytest.mark.parametrize("correlation", [0.5, 1.0])
def test_bound_holds_for_rings_only_with_design_effect(correlation):
    rng, corrected, uncorrected = np.random.default_rng(0), [], []
    for _ in range(600):
        rings = np.repeat(np.arange(200), rng.geometric(1 / 4, 200))
        ring_part = np.sqrt(correlation) * rng.normal(size=200)[rings]
        score = ndtr(ring_part + np.sqrt(1 - correlation) * rng.normal(size=len(rings)))
        reference = replace(
            make_fraud_reference(score), design_effect=estimate_design_effect(score, rings)
        )
        corrected.append(TriageThresholds.from_reference(Triage(), reference).clear_below)
        uncorrected.append(
            TriageThresholds.from_reference(Triage(), make_fraud_reference(score)).clear_below
        )
    assert np.mean(np.array(corrected) > 0.05) <= 0.1 < np.mean(np.array(uncorrected) > 0.05)
    assert np.mean(corrected) > 0.015


def test_estimate_design_effect_is_one_for_unrelated_identifiers():
    rng = np.random.default_rng(0)
    effects = [
        estimate_design_effect(rng.random(300), rng.integers(0, 60, 300)) for _ in range(200)
    ]
    assert np.mean(np.equal(effects, 1)) > 0.9


def test_bound_holds_under_drift_only_with_margin():
    rng, exceeded = np.random.default_rng(0), {0.0: [], DRIFT_MARGIN: []}
    for _ in range(400):
        labels = (np.arange(4000) < 300).astype(np.int8)
        score = ndtr(rng.normal(size=4000) + 1.3 * labels)
        later_mean = 1.3 + rng.normal(0, 0.2)
        for margin, results in exceeded.items():
            reference = ReferenceSet(score, np.full(4000, np.nan), labels, drift_margin=margin)
            threshold = TriageThresholds.from_reference(Triage(), reference).clear_below
            results.append(ndtr(ndtri(threshold) - later_mean) > 0.05)
    assert np.mean(exceeded[DRIFT_MARGIN]) <= 0.1 < np.mean(exceeded[0.0])


def test_clear_threshold_follows_frauds_of_new_entities():
    score = np.r_[np.linspace(0.1, 0.6, 50), np.linspace(0.8, 0.9, 950)]
    assert TriageThresholds.from_reference(Triage(), make_fraud_reference(score)).clear_below > 0.4
    reference = replace(make_fraud_reference(score), new_entity_mask=score < 0.7)
    assert TriageThresholds.from_reference(Triage(), reference).clear_below == pytest.approx(
        0.1, abs=1e-4
    )


@pytest.mark.parametrize(
    "reference_score", [np.linspace(0, 0.8, 12), np.repeat([0.1, 0.8], [170, 30])]
)
def test_investigate_threshold_with_few_or_tied_scores(reference_score):
    assert list(
        assign_decisions(
            TriageThresholds.from_reference(Triage(), make_fraud_reference(reference_score)),
            [0.1, 0.8],
        )
    ) == [
        REVIEW,
        INVESTIGATE,
    ]
