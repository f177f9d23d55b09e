import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from fraudlab.cache import Cache
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.runs.artifacts import save_winner_artifacts
from fraudlab.runs.job import Job
from fraudlab.runs.loader import StoredRun


@dataclass(frozen=True)
class UnsaveableModel:
    """A model whose predictor has no `save` and `load`."""

    stops_early = False

    def fit(self, training):
        classifier = GaussianNB(var_smoothing=1)
        classifier.fit(np.nan_to_num(training.claims.values), training.claims.known_labels)
        return UnsaveablePredictor(classifier)


@dataclass(frozen=True)
class UnsaveablePredictor:
    classifier: GaussianNB

    def draws(self, claims):
        return self.classifier.predict_proba(np.nan_to_num(claims.values))[None, :, 1]


@pytest.mark.parametrize(
    ("overrides", "model"),
    [
        (["model=logistic"], None),
        (["model=logistic", "split=kfold", "split.k=2"], None),
        (["model=logistic"], UnsaveableModel()),
        (["model=som", "dataset=red_flags", "dataset.rows=200", "model.epochs=10"], None),
    ],
    ids=["saved", "kfold", "unsaveable", "som"],
)
def test_save_model_explanation_example_has_tested_score(
    overrides, model, quick_overrides, tmp_path
):
    (planned_run,) = plan_sweep([*quick_overrides, "dataset.rows=800", *overrides])
    if model is not None:
        planned_run = replace(planned_run, spec=replace(planned_run.spec, model=model))
    table = planned_run.spec.dataset.load()
    cache = Cache(tmp_path / "cache")
    run = StoredRun.from_directory(Job(planned_run, table).run(tmp_path, cache).directory)

    save_winner_artifacts(run, planned_run.spec, table, cache)

    stored = json.loads((tmp_path / "explanation.json").read_text())
    predictions = pd.read_parquet(run.predictions_path).query("part == 'test' & fold == 0")
    expected = predictions.iloc[stored["model"]["example_row"]]
    assert stored["model"]["example"]["score"] == pytest.approx(expected["score"], abs=1e-6)
    expected_name = expected["row"]
    if table.id_column:
        (expected_name,) = table.get_texts(table.id_column, [expected["row"]])
    assert stored["example"].endswith(f" {expected_name}")
    assert stored["synthetic"] is True
    assert (tmp_path / "feature_map").is_dir() == ("model=som" in overrides)
