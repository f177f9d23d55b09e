import itertools
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fraudlab.cache import Cache
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.data.dataset import Dataset
from fraudlab.data.splits import Forward, Holdout
from fraudlab.errors import ParameterError
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.models.uncertainty import Ensemble
from fraudlab.pipeline import FitContext, fit_pipeline
from fraudlab.search.blend import Blend, budget
from fraudlab.search.blend.coordinate_search import CoordinateSearch
from fraudlab.search.blend.ensemble_selection import SKIPPED_SEARCH_NOTE, TIMEOUT_NOTE

# With this budget, the search never times out.
BLEND = Blend(budget_seconds=1e6, members=4)


@pytest.fixture(scope="module")
def spec():
    return replace(plan_sweep(["model=blend"])[0].spec, model=BLEND)


def generate_table(compute_log_odds, row_count=2400, **dataset_options):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count, 5)).round(1), columns=[*"abcde"])
    frame["day"] = np.arange(row_count) // 4
    frame["fraud"] = rng.random(row_count) < expit(compute_log_odds(frame))
    return Dataset(target="fraud", time="day", **dataset_options).table_of(frame)


def fit_blend(spec, table, fold=None, **changes):
    spec = replace(spec, **changes)
    fold = fold or spec.split.make_folds(table, 0)[0]
    return fit_pipeline(spec, table, fold, FitContext(Cache())).scorer


def compute_test_auroc(scorer, spec, table):
    (fold,) = spec.split.make_folds(table, 0)
    return compute_auroc(table.labels[fold.test], scorer.predict_rows(table, fold.test).score)


def count_linear_members(scorer):
    trials = scorer.predictor.search["trials"]
    return sum(trial["members"] for trial in trials if "logistic" in trial["model"])


def test_fit_selects_linear_members_for_linear_log_odds(spec):
    table = generate_table(lambda frame: frame.a + frame.b - frame.c + frame.d - 1)
    assert count_linear_members(fit_blend(spec, table)) >= 3


def test_fit_selects_trees_for_interaction(spec):
    table = generate_table(lambda frame: 3 * np.sign(frame.a * frame.b) - 1)
    scorer = fit_blend(spec, table)
    assert count_linear_members(scorer) == 0
    assert compute_test_auroc(scorer, spec, table) > 0.9


def test_fit_uses_time_feature_only_under_random_split(spec):
    table = generate_table(lambda frame: frame.a + 2 * np.sin(frame.day / 12) - 1.5)
    assert "day" in fit_blend(spec, table, split=Holdout()).selected_features
    assert "day" not in fit_blend(spec, table, split=Forward()).selected_features


def test_fit_drops_feature_whose_effect_has_ended(spec):
    table = generate_table(
        lambda frame: frame.a + 2.5 * frame.b * (frame.day < 170) - 1, drop=["day"]
    )
    scorer = fit_blend(spec, table, split=Forward())
    assert "a" in scorer.selected_features
    assert "b" not in scorer.selected_features


def test_fit_ignores_test_labels_and_cpu_count(spec, monkeypatch, capfd):
    table = generate_table(lambda frame: frame.a * frame.b + frame.c - 1, row_count=700)
    (fold,) = spec.split.make_folds(table, 0)
    flipped_labels = 1 - table.labels
    flipped_labels[fold.train] = table.labels[fold.train]
    draws = []
    for cpu_count, labels in (("1", table.labels), ("3", flipped_labels)):
        monkeypatch.setenv("OMP_NUM_THREADS", cpu_count)
        scorer = fit_blend(spec, replace(table, labels=labels), fold)
        draws.append(scorer.draws(scorer.preprocessor.transform(table, fold.test)))
    np.testing.assert_array_equal(*draws)
    assert draws[0].std(axis=0).min() > 0
    assert "LightGBM" not in capfd.readouterr().out


def test_fit_never_validates_on_oversampled_copies(spec):
    sampling = plan_sweep(["sampling=ros"])[0].spec.sampling
    table = generate_table(lambda frame: -2, row_count=1000)
    assert fit_blend(spec, table, sampling=sampling).predictor.search["auroc"] < 0.65


@pytest.mark.parametrize("budget_seconds", [60, 90])
def test_fit_ends_at_deadline_with_note(spec, monkeypatch, budget_seconds):
    table = generate_table(lambda frame: 2 * frame.a - 1, row_count=800)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    # Each call of time.monotonic takes one second.
    timestamps = itertools.count()
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: next(timestamps))
        scorer = fit_blend(spec, table, model=replace(BLEND, budget_seconds=budget_seconds))
    assert next(timestamps) <= budget_seconds + 10
    assert scorer.predictor.notes == (TIMEOUT_NOTE,)
    assert scorer.predictor.search["fitted"] == len(scorer.predictor.parts) >= 2
    assert compute_test_auroc(scorer, spec, table) > 0.7


def test_fit_reduces_member_count_for_large_candidates(spec, monkeypatch):
    monkeypatch.setattr(budget, "_MAX_TOTAL_DEPTH", 100)
    table = generate_table(lambda frame: 3 * np.sign(frame.a * frame.b), row_count=1200)
    assert len(fit_blend(spec, table, model=replace(BLEND, members=10)).predictor.parts) == 4


def test_fit_uses_default_ensemble_with_one_fraud(spec):
    table = generate_table(lambda frame: frame.a, row_count=100)
    (fold,) = spec.split.make_folds(table, 0)
    labels = np.zeros(100, np.int8)
    labels[fold.train[0]] = 1
    scorer = fit_blend(spec, replace(table, labels=labels), fold)
    assert scorer.predictor.notes == (SKIPPED_SEARCH_NOTE,)
    assert np.isfinite(scorer.predict_rows(table, fold.test).score).all()


def test_fit_drops_time_feature_from_default_ensemble_under_forward_split(spec):
    table = generate_table(lambda frame: frame.a - 2, row_count=400)
    scorer = fit_blend(spec, table, split=Forward())
    assert scorer.predictor.search["trials"] == []
    assert scorer.selected_features == (*"abcde",)
    assert "'day'" in scorer.predictor.notes[0]

    # A user's uncertainty method may pass the predictor every feature that it was fitted on.
    claims = scorer.preprocessor.transform(table, np.arange(20))
    assert "day" in claims.names
    np.testing.assert_array_equal(scorer.predictor.draws(claims), scorer.draws(claims))


@pytest.mark.parametrize("row_count", [600, 1200])
def test_fit_keeps_amount_that_drifts_with_inflation(spec, row_count):
    rng = np.random.default_rng(0)
    size = rng.normal(size=row_count)
    day = np.linspace(0, 900, row_count).round()
    frame = pd.DataFrame({"day": day, "amount": np.exp(8 + 0.3 * size + day / 1000).round(2)})
    frame["noise"] = rng.normal(size=row_count).round(1)
    frame["fraud"] = rng.random(row_count) < expit(size - 2.5)
    table = Dataset(target="fraud", time="day").table_of(frame)
    assert "amount" in fit_blend(spec, table, split=Forward()).selected_features


def test_fit_ensemble_searches_once(spec, monkeypatch):
    searches = []
    evaluate_candidates = CoordinateSearch.evaluate_candidates

    def record_search(search, **options):
        searches.append(search)
        evaluate_candidates(search, **options)

    monkeypatch.setattr(CoordinateSearch, "evaluate_candidates", record_search)
    table = generate_table(lambda frame: 2 * frame.a - 1, row_count=600)
    scorer = fit_blend(spec, table, split=Forward(), uq=Ensemble(members=3))
    assert len(searches) == 1
    assert len(scorer.draws(scorer.background)) == 3
    assert "day" not in scorer.selected_features


@pytest.mark.parametrize(("name", "value"), [("budget_seconds", 0), ("members", 1), ("folds", 1)])
def test_blend_rejects_invalid_hyperparameter(name, value):
    with pytest.raises(ParameterError) as error:
        Blend(**{name: value})
    assert error.value.parameter == f"model.{name}"
