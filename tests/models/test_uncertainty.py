"""The uncertainty methods, on models that are not part of fraudlab."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.errors import ParameterError
from fraudlab.models.logistic import Logistic
from fraudlab.models.networks.mlp import MLP
from fraudlab.models.uncertainty import Ensemble, EnsembleMonteCarloDropout, MonteCarloDropout, Own

MODULE = """
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from fraudlab.models.inputs import Inputs


@dataclass(frozen=True, eq=False)
class DropoutRidge:
    dropout: float = 0.2
    inputs: Inputs | None = None
    weights: np.ndarray | None = None

    def fit(self, training):
        inputs = Inputs.learn(training.claims)
        matrix = inputs(training.claims)
        gram = matrix.T @ matrix + 100 * np.eye(len(inputs))
        weights = np.linalg.solve(gram, matrix.T @ training.claims.known_labels)
        return replace(self, inputs=inputs, weights=weights[None])

    def fit_ensemble(self, training, *, member_count):
        fitted = self.fit(training)
        return replace(fitted, weights=fitted.weights * np.linspace(1, 2, member_count)[:, None])

    def fit_with_dropout(self, training, *, member_count, pass_count):
        fitted = self.fit_ensemble(training, member_count=member_count or 1)
        weights = fitted.weights.repeat(pass_count, axis=0)
        is_kept = np.random.default_rng(training.seed).random(weights.shape) >= self.dropout
        return replace(fitted, weights=weights * is_kept)

    def draws(self, claims):
        return expit(self.weights @ self.inputs(claims).T)

    def save(self, directory):
        np.savez(directory / "ridge.npz", weights=self.weights, **self.inputs.to_arrays())

    @classmethod
    def load(cls, directory):
        with np.load(directory / "ridge.npz") as arrays:
            return cls(inputs=Inputs.from_arrays(arrays), weights=arrays["weights"])
"""
CONFIG = "_target_: dropout_ridge.DropoutRidge\n"


@pytest.fixture
def config_directory(tmp_path, monkeypatch):
    directory = tmp_path / "extension"
    Path(directory, "model").mkdir(parents=True)
    Path(directory, "dropout_ridge.py").write_text(MODULE)
    Path(directory, "model", "dropout_ridge.yaml").write_text(CONFIG)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield directory
    sys.modules.pop("dropout_ridge", None)


def test_run_uses_user_model_under_every_method(run_synthetic, config_directory):
    summary = run_synthetic(
        "model=dropout_ridge",
        "uq=own,mcd,ensemble,emcd",
        "uq.members=3",
        "uq.passes=5",
        config_dir=config_directory,
    )
    assert (summary.auroc > 0.6).all()

    model_class = sys.modules["dropout_ridge"].DropoutRidge
    for run_directory, draw_count in zip(summary.folder, [1, 5, 3, 15], strict=True):
        scorer = fraudlab.load(run_directory, classes=[model_class]).scorer
        assert isinstance(scorer.predictor, model_class)
        assert len(scorer.draws(scorer.background)) == draw_count
        predictions = pd.read_parquet(run_directory / "predictions.parquet")
        assert np.all(predictions.sd > 0) == (draw_count > 1)


@pytest.mark.parametrize("method", [MonteCarloDropout(), EnsembleMonteCarloDropout()], ids=repr)
@pytest.mark.parametrize(
    ("model", "parameter"), [(Logistic(), "model"), (MLP(dropout=0), "model.dropout")]
)
def test_check_rejects_model_without_dropout(method, model, parameter):
    with pytest.raises(ParameterError) as error:
        method.check(model)
    assert error.value.parameter == parameter


@pytest.mark.parametrize(
    ("method", "model", "expected"),
    [
        (Own(), Logistic(), {"uq.members", "uq.passes"}),
        (Ensemble(), Logistic(), {"uq.passes"}),
        (MonteCarloDropout(), MLP(), {"uq.members", "model.member_shapes", "model.member_widths"}),
        (Ensemble(), MLP(), {"uq.passes", "model.hidden", "model.dropout"}),
        (EnsembleMonteCarloDropout(), MLP(), {"model.hidden"}),
    ],
)
def test_ignores_returns_keys_unused_by_method_and_model(method, model, expected):
    assert set(method.ignores(model)) == expected
