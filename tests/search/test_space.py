import optuna
import pytest
from sklearn.linear_model import LogisticRegression

from fraudlab.errors import ParameterError
from fraudlab.models.estimator import Estimator
from fraudlab.search.space import parse_space, replace_hyperparameters


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"low": 1, "high": 3}, [1, 2, 3]),
        ({"low": 0.55, "high": 0.57, "step": 0.01}, [0.55, 0.56, 0.57]),
        ([[8], [16, 4]], [[8], [16, 4]]),
    ],
)
def test_decode_sample_covers_exactly_the_entry(entry, expected):
    dimension = parse_space({"x": entry})["x"]
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    samples = [study.ask({"x": dimension.distribution}).params["x"] for _ in range(30)]
    assert {repr(dimension.decode_sample(sample)) for sample in samples} == set(map(repr, expected))


@pytest.mark.parametrize(
    "entry",
    [
        5,
        [],
        {"low": 1},
        {"low": 3, "high": 1},
        {"low": "a", "high": "b"},
        {"low": 0, "high": float("inf")},
        {"low": 0, "high": 1, "step": 0},
        {"low": 0, "high": 1, "log": True},
        {"low": 0.5, "high": 1, "step": 0.1, "log": True},
        {"low": 0, "high": 1, "stride": 1},
    ],
)
def test_parse_space_rejects_malformed_entry(entry):
    with pytest.raises(ParameterError) as error:
        parse_space({"depth": entry})
    assert error.value.parameter == "tuning.space.depth"


def test_replace_hyperparameters_sets_nested_value_in_copy():
    model = Estimator(LogisticRegression(C=1))
    assert replace_hyperparameters(model, {"estimator.C": 7}).estimator.C == 7
    assert model.estimator.C == 1
