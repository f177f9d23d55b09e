import numpy as np
import pytest

from fraudlab.data.claims import Claims, Column
from fraudlab.models.contract import Training
from fraudlab.models.logistic import Logistic
from fraudlab.models.serialization import load_predictor, save_predictor


@pytest.fixture
def claims():
    """Return three makes, with fraud rates of 10%, 80% and 30%."""
    make = np.repeat([0, 1, 2], 100)
    labels = np.tile(np.arange(100), 3) < np.repeat([10, 80, 30], 100)
    columns = (Column("make", "category", ("a", "b", "c")),)
    return Claims(np.float32(make)[:, None], columns, np.int8(labels))


def test_fit_recovers_fraud_rate_of_each_level_with_small_penalty(claims):
    draws = Logistic(l2=1e-3).fit(Training(claims, 0)).draws(claims)
    assert draws[:, ::100] == pytest.approx(np.array([[0.1, 0.8, 0.3]]), abs=0.005)


def test_fit_predicts_overall_fraud_rate_with_large_penalty(claims):
    assert Logistic(l2=1e5).fit(Training(claims, 0)).draws(claims) == pytest.approx(0.4, abs=0.005)


def test_load_predictor_reproduces_draws(claims, tmp_path):
    predictor = Logistic().fit(Training(claims, 0))
    save_predictor(predictor, tmp_path)
    assert np.array_equal(load_predictor(tmp_path).draws(claims), predictor.draws(claims))
