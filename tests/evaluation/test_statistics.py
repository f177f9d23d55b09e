import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from fraudlab.evaluation.curves import compute_auroc
from fraudlab.evaluation.statistics import (
    Bootstrap,
    Estimate,
    apply_holm_correction,
    compute_auroc_standard_error,
)

TRIAL_COUNT = 1000  # a true rate of 5% is then observed as 3% to 7% with probability 0.997


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def is_difference_significant(bootstrap, scores):
    first, second = (bootstrap.compute_ranking_metrics(score)["auroc"] for score in scores)
    differences = (first - second)[None]
    return Estimate.from_bootstrap(differences, bootstrap.degrees_of_freedom).is_significant


def test_compute_ranking_metrics_matches_weighted_scikit_learn(rng):
    labels = np.int8(rng.random(200) < 0.2)
    score = (labels + rng.normal(size=200)).round(1)  # with many ties
    bootstrap = Bootstrap.from_labels(labels, replicate_count=3)
    metrics = bootstrap.compute_ranking_metrics(score)
    for replicate, weights in enumerate(bootstrap.cluster_weights[bootstrap.cluster_indices].T):
        for name, reference in (("auroc", roc_auc_score), ("auprc", average_precision_score)):
            expected = reference(labels, score, sample_weight=weights)
            assert metrics[name][replicate] == pytest.approx(expected)


def test_from_bootstrap_has_nominal_false_positive_rate(rng):
    labels = np.int8(np.arange(400) < 60)
    bootstrap = Bootstrap.from_labels(labels, replicate_count=200)
    rejections = []
    for _ in range(TRIAL_COUNT):
        scores = labels + rng.normal(size=400) + 0.5 * rng.normal(size=(2, 400))
        rejections.append(is_difference_significant(bootstrap, scores))
    assert 0.03 <= np.mean(rejections) <= 0.07


def test_from_labels_resamples_groups_as_units(rng):
    groups = np.arange(150).repeat(4)
    labels = np.int8(groups < 40)
    grouped = Bootstrap.from_labels(labels, groups, replicate_count=200)
    ungrouped = Bootstrap.from_labels(labels, replicate_count=200)
    trials = [labels + rng.normal(size=(2, 150))[:, groups] for _ in range(300)]
    assert np.mean([is_difference_significant(grouped, scores) for scores in trials]) < 0.09
    assert np.mean([is_difference_significant(ungrouped, scores) for scores in trials[:100]]) > 0.2


def test_from_labels_preserves_standard_error_when_clustering(rng):
    labels = np.int8(np.arange(12_000) % 2)
    bootstrap = Bootstrap.from_labels(labels)
    assert len(bootstrap.cluster_weights) < len(labels)
    aurocs = bootstrap.compute_ranking_metrics(rng.random(12_000))["auroc"]
    estimate = Estimate.from_bootstrap(aurocs[None], bootstrap.degrees_of_freedom)
    expected = np.sqrt(12_001 / (12 * 6000 * 6000))  # Mann and Whitney's, for a random score
    assert estimate.standard_error == pytest.approx(expected, rel=0.08)


def test_from_splits_has_nominal_false_positive_rate_only_with_correction(rng):
    """Compare two linear regressions on equally predictive features, over ten random splits."""
    corrected, uncorrected = [], []
    for _ in range(TRIAL_COUNT):
        target = rng.normal(size=200)
        features = target + rng.normal(size=(2, 200))
        is_test = rng.random((200, 10)).argsort(axis=0) < 40
        slopes = (features * target) @ ~is_test / (features**2 @ ~is_test)
        residuals = target[:, None] - features[..., None] * slopes[:, None]
        losses = (residuals**2 * is_test).sum(axis=1)
        corrected.append(Estimate.from_splits(losses[0] - losses[1], 40 / 160).is_significant)
        uncorrected.append(Estimate.from_splits(losses[0] - losses[1], 0).is_significant)
    assert 0.03 <= np.mean(corrected) <= 0.07
    assert np.mean(uncorrected) > 0.2


def test_from_splits_matches_worked_example():
    estimate = Estimate.from_splits(np.array([1, 2, 3, np.nan]), test_train_ratio=2 / 3)
    assert (estimate.mean, estimate.standard_error) == pytest.approx((2, 1))
    assert estimate.degrees_of_freedom == 2
    assert estimate.compute_interval(5) == pytest.approx(stats.t.interval(0.99, 2, loc=2))
    assert estimate.p_value == pytest.approx(2 * stats.t.sf(2, 2))


def test_from_splits_has_no_interval_for_one_value():
    estimate = Estimate.from_splits(np.array([0.3]), 0.25)
    assert f"{estimate:+}" == "+0.300"
    assert not estimate.is_significant


def test_apply_holm_correction_stops_at_first_non_rejection():
    estimates = [Estimate(stats.t.isf(p_value / 2, 9), 1, 9) for p_value in (0.04, 0.01, 0.03)]
    assert apply_holm_correction([*estimates, Estimate(1)]) == [False, True, False, False]


def test_compute_auroc_standard_error_matches_simulation(rng):
    labels = np.arange(550) < 50
    aurocs = [compute_auroc(labels, rng.normal(1.19 * labels)) for _ in range(400)]
    standard_error = compute_auroc_standard_error(np.mean(aurocs), 50, 500)
    assert standard_error == pytest.approx(np.std(aurocs), rel=0.25)
