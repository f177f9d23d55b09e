import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp

from fraudlab.data.claims import Claims, Column
from fraudlab.models.contract import Training
from fraudlab.models.networks.mlp import MLP
from fraudlab.models.networks.predictor import MaskedNetwork
from fraudlab.models.networks.weights import get_hidden_widths, initialize_glorot
from fraudlab.models.serialization import load_predictor, save_predictor
from fraudlab.models.uncertainty import Ensemble, EnsembleMonteCarloDropout, MonteCarloDropout


def compute_torch_log_odds(weights, inputs, rate, pass_count):
    units = torch.tensor(inputs).expand(pass_count, *inputs.shape)
    for layer in map(torch.tensor, weights):
        log_odds = torch.nn.functional.linear(units, layer[:, :-1], layer[:, -1])
        units = torch.nn.functional.dropout(log_odds.relu(), rate)
    return log_odds[..., 0].numpy()


@pytest.fixture
def claims():
    rng = np.random.default_rng(0)
    values = np.c_[rng.normal(size=400), rng.integers(0, 3, 400)].astype(np.float32)
    labels = (values[:, 0] + (values[:, 1] == 1) > 1).astype(np.int8)
    return Claims(values, (Column("x", "number"), Column("c", "category", tuple("abc"))), labels)


@pytest.mark.parametrize("shape", [(24,), (24, 12), (16, 12, 8)], ids=str)
def test_compute_log_odds_has_distribution_of_torch_dropout(shape):
    pass_count = 6000
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    weights = [
        layer + rng.normal(0, 0.1, layer.shape).astype(np.float32)
        for layer in initialize_glorot(4, shape, rng)
    ]
    inputs = rng.normal(size=(5, 4)).astype(np.float32)
    network = MaskedNetwork.from_weights(weights, pass_count=pass_count, dropout=0.25, rng=rng)
    actual = np.empty((pass_count, 5), np.float32)
    network.compute_log_odds(inputs, actual)

    def compute_min_p_value(rate):
        expected = compute_torch_log_odds(weights, inputs, rate, pass_count)
        return ks_2samp(actual.round(4), expected.round(4)).pvalue.min()

    assert compute_min_p_value(0.25) > 1e-3
    assert compute_min_p_value(0.35) < 1e-3


def test_compute_log_odds_uses_every_unit_without_pass_count():
    rng = np.random.default_rng(0)
    weights = initialize_glorot(4, (6, 3), rng)
    inputs = rng.normal(size=(5, 4)).astype(np.float32)
    network = MaskedNetwork.from_weights(weights, pass_count=None, dropout=0.25, rng=rng)
    actual = np.empty((1, 5), np.float32)
    network.compute_log_odds(inputs, actual)
    np.testing.assert_allclose(actual, compute_torch_log_odds(weights, inputs, 0, 1), atol=1e-6)


@pytest.mark.parametrize(
    ("method", "draw_count"),
    [
        (MonteCarloDropout(passes=7), 7),
        (Ensemble(members=3), 3),
        (EnsembleMonteCarloDropout(members=3, passes=7), 21),
    ],
)
def test_draws_are_accurate_and_unchanged_by_saving_or_row_order(
    method, draw_count, claims, tmp_path
):
    predictor = method.fit(MLP(epochs=15, batch_size=64, learning_rate=0.01), Training(claims, 0))
    draws = predictor.draws(claims)
    assert draws.shape == (draw_count, len(claims))
    assert len(np.unique(draws, axis=0)) == draw_count
    assert np.mean((draws.mean(axis=0) > 0.5) == claims.labels) > 0.9

    save_predictor(predictor, tmp_path)
    row_indices = np.array([399, 3, 77])
    loaded_draws = load_predictor(tmp_path).draws(claims.take(row_indices))
    np.testing.assert_allclose(loaded_draws, draws[:, row_indices], atol=1e-5)


def test_fit_ensemble_draws_shapes_unless_they_are_listed(claims):
    def get_member_shapes(model):
        predictor = model.fit_ensemble(Training(claims, 0), member_count=20)
        return [get_hidden_widths(member.weights) for member in predictor.members]

    shapes = get_member_shapes(MLP(epochs=1))
    assert {len(shape) for shape in shapes} == {1, 2}
    assert all(64 <= shape[0] <= 128 for shape in shapes)
    assert all(16 <= width <= 32 for shape in shapes for width in shape[1:])
    assert len(set(shapes)) > 15
    assert get_member_shapes(MLP(epochs=1, member_shapes=[[5], [4, 3]])) == [(5,), (4, 3)] * 10
