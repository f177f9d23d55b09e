"""A user's classes, written for release 0.1.0, in one run."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.cli import main

MODULE = """
from dataclasses import dataclass

import numpy as np

from fraudlab import UserError
from fraudlab.models.inputs import Inputs
from fraudlab.sampling import Resampler
from fraudlab.selection import Ranker


@dataclass(frozen=True, kw_only=True)
class RepeatFrauds(Resampler):
    def balance(self, claims, rng):
        frauds = np.flatnonzero(claims.known_labels)
        return claims.take(rng.permutation(np.r_[np.arange(len(claims)), frauds]))


@dataclass(kw_only=True)
class PreferNames(Ranker):
    def score(self, claims, rng):
        return np.isin(claims.names, ["cover", "witness", "amount"]).astype(float)


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    inputs: Inputs
    weights: np.ndarray

    def draws(self, claims):
        return self.weights @ self.inputs(claims).T

    def save(self, directory):
        np.savez(directory / "linear.npz", weights=self.weights, **self.inputs.to_arrays())

    @classmethod
    def load(cls, directory):
        arrays = np.load(directory / "linear.npz")
        return cls(Inputs.from_arrays(arrays), arrays["weights"])


class ClippedPredictor(LinearPredictor):
    def draws(self, claims):
        return super().draws(claims).clip(0, 1)


@dataclass(frozen=True)
class LeastSquares:
    noise: float = 0.01
    unused: int = 0
    stops_early = False

    def fit(self, training):
        assert training.claims.known_labels.mean() > 0.3, "RepeatFrauds.balance was not applied"
        inputs = Inputs.learn(training.claims)
        weights = np.linalg.lstsq(inputs(training.claims), training.claims.known_labels, 1e-4)[0]
        noise = np.random.default_rng(training.seed).normal(0, self.noise, (4, len(inputs)))
        training.progress(1.0)
        return LinearPredictor(inputs, weights + noise)


@dataclass(frozen=True)
class Clipped:
    ignores_call_count = 0

    def check(self, model):
        if not isinstance(model, LeastSquares):
            raise UserError("uq=clipped needs model=least_squares.")

    def ignores(self, model):
        Clipped.ignores_call_count += 1
        return ("model.unused",)

    def fit(self, model, training):
        predictor = model.fit(training)
        return ClippedPredictor(predictor.inputs, predictor.weights)
"""
CONFIGS = {
    "sampling/repeat.yaml": "_target_: released_extension.RepeatFrauds\n",
    "selection/names.yaml": "_target_: released_extension.PreferNames\nkeep: 3\n",
    "uq/clipped.yaml": "_target_: released_extension.Clipped\n",
    "model/least_squares.yaml": (
        "# @package _global_\ndefaults: [/uq: clipped]\n"
        "model: {_target_: released_extension.LeastSquares, noise: 0.01, unused: 0}\n"
    ),
    "model/bayes.yaml": (
        "# @package _global_\ndefaults: [/uq: own]\n"
        "model:\n  _target_: fraudlab.models.estimator.Estimator\n"
        "  estimator: {_target_: sklearn.naive_bayes.GaussianNB}\n"
    ),
}


@pytest.fixture
def run_extension(dataset_overrides, quick_overrides, monkeypatch):
    for name, text in {"released_extension.py": MODULE, **CONFIGS}.items():
        path = Path("mine", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield lambda *overrides: fraudlab.run(
        [*dataset_overrides, *quick_overrides, *overrides], config_dir="mine", quiet=True
    )
    sys.modules.pop("released_extension", None)


def test_run_uses_released_extension_classes(run_extension):
    summary = run_extension("model=least_squares", "sampling=repeat", "selection=names")

    (run_directory,) = summary.folder
    assert summary.auroc[0] > 0.7
    kept = json.loads((run_directory / "model/scorer.json").read_text())["kept"]
    assert sorted(kept) == ["amount", "cover", "witness"]

    predictor_class = sys.modules["released_extension"].ClippedPredictor
    expected = fraudlab.load(run_directory, classes=[predictor_class]).score("unlabelled.csv")
    assert expected.sd.max() > 0
    flags = "-o scored.csv --trust released_extension.ClippedPredictor --config-dir mine"
    assert main(["score", str(run_directory), "unlabelled.csv", *flags.split()]) == 0
    np.testing.assert_allclose(pd.read_csv("scored.csv").score, expected.score, atol=1e-6)


def test_run_calls_check_of_uncertainty_method(run_extension):
    with pytest.raises(fraudlab.UserError, match="needs model=least_squares"):
        run_extension("model=logistic", "uq=clipped")


def test_run_calls_ignores_of_uncertainty_method(run_extension):
    run_extension("model=least_squares", "sampling=repeat", "model.unused=1")
    assert sys.modules["released_extension"].Clipped.ignores_call_count > 0


def test_run_wraps_scikit_learn_estimator(run_extension):
    assert run_extension("model=bayes").auroc[0] > 0.7
