import numpy as np
import pytest
from imblearn import under_sampling
from scipy.spatial.distance import cdist

from fraudlab.data.claims import Claims, Column
from fraudlab.sampling import EditedNeighbours, NeighbourhoodCleaning, TomekLinks


@pytest.mark.parametrize(
    ("sampler", "reference"),
    [
        (EditedNeighbours(), under_sampling.EditedNearestNeighbours()),
        (EditedNeighbours(votes=2), under_sampling.EditedNearestNeighbours(kind_sel="mode")),
        (TomekLinks(), under_sampling.TomekLinks()),
    ],
)
def test_fit_resample_matches_imbalanced_learn(sampler, reference, make_classification, to_row_set):
    X, y = make_classification()
    kept_rows = to_row_set(sampler.fit_resample(X, y)[0])
    assert kept_rows == to_row_set(reference.fit_resample(X, y)[0])
    assert len(kept_rows) < len(X)


def test_neighbourhood_cleaning_matches_brute_force(make_classification):
    X, y = make_classification()
    removed_indices = set()
    for index, neighbors in enumerate(cdist(X, X).argsort(axis=1)[:, 1:4]):
        if (y[neighbors] != y[index]).sum() >= 2:
            removed_indices |= {index} if y[index] == 0 else set(neighbors[y[neighbors] == 0])
    X_resampled, _ = NeighbourhoodCleaning().fit_resample(X, y)
    np.testing.assert_array_equal(X_resampled, np.delete(X, list(removed_indices), axis=0))


@pytest.mark.parametrize("step", [1, -1])
def test_edited_neighbours_keeps_tied_claim_in_any_row_order(step):
    X = np.float32([[0], [1], [-1], [9], [9], [9]]) / 7
    y = np.int8([0, 1, 0, 0, 0, 0])
    X_resampled, _ = EditedNeighbours(neighbours=1).fit_resample(X[::step], y[::step])
    assert len(X_resampled) == len(X)


def test_edited_neighbours_is_invariant_to_category_order(make_classification):
    X, y = make_classification(400)
    columns = (Column("amount", "number"), Column("make", "category", tuple("abcdef")))
    original_codes = np.random.default_rng(0).integers(6, size=len(X))
    permuted_codes = np.array([3, 0, 5, 1, 4, 2])[original_codes]
    kept_amounts = []
    for codes in (original_codes, permuted_codes):
        claims = Claims(np.float32(np.column_stack([X[:, 0], codes])), columns, y)
        kept_amounts.append(EditedNeighbours().resample_claims(claims, 0).values[:, 0])
    np.testing.assert_array_equal(*kept_amounts)
