import numpy as np
import pytest
from skrebate import ReliefF

from fraudlab.selection import Relief


@pytest.mark.parametrize("category_indices", [(), (0,), (0, 1)])
def test_score_matches_worked_example(category_indices, to_claims, rng):
    # Every nearest hit differs only in the second column, every nearest miss only in the first.
    claims = to_claims(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 0, 1, 1], category_indices)
    assert Relief(neighbours=1).score(claims, rng).tolist() == [1, -1]


@pytest.mark.parametrize("category_indices", [(), (5, 6)])
@pytest.mark.parametrize("neighbor_count", [10, 100])
def test_score_matches_skrebate(
    category_indices, neighbor_count, make_classification, to_claims, rng
):
    X, y = make_classification()
    reference = ReliefF(n_neighbors=neighbor_count, categorical_features=list(category_indices))
    expected = reference.fit(X, y.astype(int)).feature_importances_
    selector = Relief(neighbours=neighbor_count, balanced=False)
    scores = selector.score(to_claims(X, y, category_indices), rng)
    assert scores == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("pair_count", [10**6, 10**5], ids=["all claims", "sample"])
def test_score_detects_interaction(pair_count, to_claims, rng):
    X = rng.normal(size=(1000, 8))
    scores = Relief(pairs=pair_count).score(to_claims(X, X[:, 2] * X[:, 5] > 0), rng)
    assert set(scores.argsort()[-2:]) == {2, 5}
