import numpy as np
import pytest
from imblearn.under_sampling import TomekLinks
from scipy.spatial.distance import cdist

from fraudlab.sampling import CondensedNeighbours, OneSidedSelection
from fraudlab.sampling.condensed_nn import find_prototypes


def test_one_sided_selection_matches_brute_force(make_classification, to_row_set):
    X, y = make_classification(500)
    initial_index = np.random.default_rng(0).choice(np.flatnonzero(y == 0))
    prototypes = np.append(np.flatnonzero(y), initial_index)
    predicted = y[prototypes[cdist(X, X[prototypes]).argmin(axis=1)]]
    prototypes = np.append(prototypes, np.flatnonzero(predicted != y))
    expected, _ = TomekLinks().fit_resample(X[prototypes], y[prototypes])
    assert to_row_set(OneSidedSelection().fit_resample(X, y)[0]) == to_row_set(expected)


@pytest.mark.parametrize("seed", range(3))
def test_find_prototypes_matches_multi_pass_hart_rule(make_classification, seed):
    X, y = make_classification(seed=seed)
    distances = cdist(X, X)
    legitimate_indices = np.flatnonzero(y == 0)
    expected = [*np.flatnonzero(y), legitimate_indices[0]]
    previous_count = 0
    while len(expected) > previous_count:
        previous_count = len(expected)
        for index in legitimate_indices:
            if y[expected[distances[index, expected].argmin()]] != y[index]:
                expected.append(index)
    prototypes = find_prototypes(X[legitimate_indices], X[y == 1])
    assert legitimate_indices[prototypes].tolist() == expected[int(y.sum()) :]


def test_condensed_neighbours_returns_small_consistent_subset(make_classification):
    X, y = make_classification()
    X_resampled, y_resampled = CondensedNeighbours().fit_resample(X, y)
    np.testing.assert_array_equal(y_resampled[cdist(X, X_resampled).argmin(axis=1)], y)
    assert len(X_resampled) < len(X) / 2
