"""Models in the style of scikit-learn, whose `fit` sets attributes and returns `self`."""

import sys

import pandas as pd
import pytest

import fraudlab

MODULE = """
import numpy as np


class Mean:
    def fit(self, training):
        self.mean = np.nan_to_num(training.claims.values).mean()
        return self

    def draws(self, claims):
        return (np.sin(np.nan_to_num(claims.values).sum(axis=1) + self.mean) / 2 + 0.5)[None]


class Saved(Mean):
    def save(self, directory):
        np.save(directory / "mean.npy", self.mean)

    @classmethod
    def load(cls, directory):
        model = cls()
        model.mean = np.load(directory / "mean.npy")
        return model


class Corrupted(Saved):
    def save(self, directory):
        np.save(directory / "mean.npy", self.mean + 1)


class Unreturned(Mean):
    def fit(self, training):
        super().fit(training)
"""


@pytest.fixture
def run_class(run_synthetic, tmp_path, monkeypatch):
    (tmp_path / "own/model").mkdir(parents=True)
    (tmp_path / "own/mutable.py").write_text(MODULE)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run_class(class_name, *overrides):
        (tmp_path / "own/model/mutable.yaml").write_text(f"_target_: mutable.{class_name}")
        return run_synthetic("model=mutable", *overrides, config_dir=tmp_path / "own").folder[0]

    yield run_class
    sys.modules.pop("mutable", None)


def test_ensemble_fits_a_copy_for_each_member_and_resumes(run_class):
    run_directory = run_class("Saved", "uq=ensemble", "uq.members=3")
    assert pd.read_parquet(run_directory / "predictions.parquet").sd.mean() > 1e-3
    assert run_class("Saved", "uq=ensemble", "uq.members=3") == run_directory


def test_run_notes_that_a_predictor_is_not_saved(run_class):
    assert "no saved model" in (run_class("Mean") / "run.json").read_text()


@pytest.mark.parametrize(
    ("class_name", "method"), [("Corrupted", "`load`"), ("Unreturned", "`fit`")]
)
def test_run_rejects_a_broken_class(run_class, class_name, method):
    with pytest.raises(fraudlab.UserError, match=f"{class_name}.*{method}"):
        run_class(class_name)
