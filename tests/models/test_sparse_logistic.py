import numpy as np
import pytest
from scipy.special import expit

from fraudlab.data.claims import Claims, Column
from fraudlab.models.contract import Training
from fraudlab.models.logistic import Logistic
from fraudlab.models.sparse_logistic import SparseLogistic


def make_claims(values, labels):
    columns = tuple(Column(f"x{index}", "number") for index in range(values.shape[1]))
    return Claims(values.astype(np.float32), columns, labels.astype(np.int8))


def test_fit_shrinks_irrelevant_features_and_keeps_relevant_weight():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 30))
    claims = make_claims(values, rng.random(600) < expit(2 * values[:, 0] - 1))
    sparse = SparseLogistic().fit(claims)
    ridge = Logistic().fit(Training(claims, 0))
    assert sparse.weights[0] == pytest.approx(2, abs=0.3)
    assert np.abs(sparse.weights[1:]).sum() < 0.6 * np.abs(ridge.weights[1:]).sum()
    assert sparse.draws(claims).mean() == pytest.approx(claims.labels.mean(), abs=1e-3)


def test_fit_converges_with_rare_separating_input():
    row_indices = np.arange(5000)
    claims = make_claims((row_indices < 3)[:, None], row_indices < 30)
    scores = SparseLogistic().fit(claims).draws(claims)[0]
    assert scores[0] > 0.5
    assert scores[-1] == pytest.approx(27 / 4997, rel=0.1)


def test_fit_converges_with_rare_collinear_inputs():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        rare = rng.random((4000, 30)) < 0.002
        values = np.hstack([rare, rare * rng.integers(1, 4, rare.shape), rng.random((4000, 1))])
        probabilities = expit(rare @ rng.normal(1, 2, 30) + 3 * values[:, -1] - 5)
        claims = make_claims(values, rng.random(4000) < probabilities)
        predictor = SparseLogistic().fit(claims)
        assert predictor.draws(claims).mean() == pytest.approx(claims.labels.mean(), rel=0.01)
