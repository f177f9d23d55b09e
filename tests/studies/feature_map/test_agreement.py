import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from fraudlab.studies.feature_map.agreement import UNRATED, compute_agreement


def test_compute_agreement_matches_sklearn_on_rated_claims():
    first, second = np.random.default_rng(0).integers(4, size=(2, 50))
    second[:25] = first[:25]
    agreement = compute_agreement(np.append(first, [UNRATED, 0]), np.append(second, [3, UNRATED]))
    assert agreement.exact_fraction == np.mean(first == second)
    assert agreement.kappa == pytest.approx(cohen_kappa_score(first, second, weights="linear"))


def test_compute_agreement_counts_adjacent_levels():
    agreement = compute_agreement(np.array([0, 1, 3, 3]), np.array([0, 2, 1, 3]))
    assert (agreement.exact_fraction, agreement.adjacent_fraction) == (0.5, 0.75)
