from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fraudlab import pipeline_steps
from fraudlab.cache import Cache
from fraudlab.data.dataset import Dataset
from fraudlab.data.splits import ThreeWay
from fraudlab.errors import UserError
from fraudlab.evaluation.thresholds import Balanced
from fraudlab.models.gbm import GBM
from fraudlab.models.uncertainty import Own
from fraudlab.recipe import Protocol, RunSpec
from fraudlab.sampling import NoSampling
from fraudlab.search.tuning import Tuning
from fraudlab.selection import NoSelection

FITTED_NOISE_WEIGHTS = []
RESAMPLED_ROW_COUNTS = []


@dataclass(frozen=True)
class NoisyModel:
    """Scores by the amount plus `noise_weight` times an irrelevant column."""

    noise_weight: float = 8.0

    def fit(self, training):
        FITTED_NOISE_WEIGHTS.append(self.noise_weight)
        return self

    def draws(self, claims):
        return expit(claims.values @ [1, self.noise_weight] / 10)[None]


@dataclass(frozen=True)
class RecordingSampler:
    def fit_resample(self, values, labels):
        RESAMPLED_ROW_COUNTS.append(len(values))
        return values, labels


TUNING = Tuning(trials=12, folds=5, space={"noise_weight": {"low": 0.0, "high": 8.0}})
SPEC = RunSpec(
    dataset=None,
    split=ThreeWay(),
    protocol=Protocol(),
    sampling=NoSampling(),
    selection=NoSelection(),
    order="sample_first",
    model=NoisyModel(),
    uq=Own(),
    threshold=Balanced(),
)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 2)), columns=["amount", "weather"])
    frame["fraud"] = (frame.amount > 0.8).astype(int)
    return Dataset(target="fraud").table_of(frame)


@pytest.fixture
def fold(table):
    FITTED_NOISE_WEIGHTS.clear()
    RESAMPLED_ROW_COUNTS.clear()
    return ThreeWay().make_folds(table, 0)[0]


def test_search_returns_best_trial_and_prunes_poor_ones(table, fold):
    result = TUNING.search(SPEC, table, fold, Cache())
    assert result.settings == {"noise_weight": min(FITTED_NOISE_WEIGHTS)}
    assert result.auroc > 0.8 > result.untuned_auroc
    assert set(map(FITTED_NOISE_WEIGHTS.count, FITTED_NOISE_WEIGHTS)) == {3, 5}


def test_search_prunes_every_trial_worse_than_untuned_model(table, fold):
    spec = replace(SPEC, model=NoisyModel(noise_weight=0))
    tuning = Tuning(trials=2, folds=5, space={"noise_weight": [3, 4]})
    result = tuning.search(spec, table, fold, Cache())
    assert result.settings == {}
    assert result.auroc == result.untuned_auroc
    assert len(FITTED_NOISE_WEIGHTS) == 5 + 2 * 3


def test_search_reads_only_training_labels(table, fold):
    flipped_labels = 1 - table.labels
    flipped_labels[fold.train] = table.labels[fold.train]
    actual = TUNING.search(SPEC, replace(table, labels=flipped_labels), fold, Cache())
    assert actual == TUNING.search(SPEC, table, fold, Cache())


def test_search_resamples_each_fold_once(table, fold):
    TUNING.search(replace(SPEC, sampling=RecordingSampler()), table, fold, Cache())
    assert pytest.approx([0.8 * len(fold.train)] * 5, abs=2) == RESAMPLED_ROW_COUNTS


def test_search_synthesizes_no_background(table, fold, monkeypatch):
    monkeypatch.delattr(pipeline_steps, "synthesize_background")
    assert TUNING.search(SPEC, table, fold, Cache()).settings


@pytest.mark.parametrize("changes", [{"seed": 1}, {"order": "select_first"}], ids=str)
def test_search_is_cached_until_spec_changes(changes, table, fold, tmp_path):
    result = TUNING.search(SPEC, table, fold, Cache(tmp_path))
    FITTED_NOISE_WEIGHTS.clear()
    assert TUNING.search(SPEC, table, fold, Cache(tmp_path)) == result
    assert not FITTED_NOISE_WEIGHTS
    TUNING.search(replace(SPEC, **changes), table, fold, Cache(tmp_path))
    assert FITTED_NOISE_WEIGHTS


def test_search_does_not_depend_on_cpu_count(table, fold, monkeypatch, capfd):
    tuning = Tuning(trials=3, folds=4, space={"row_share": {"low": 0.1, "high": 1, "step": 0.2}})
    spec = replace(SPEC, model=GBM(trees=5, min_rows=100))
    results = []
    for cpu_count in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", cpu_count)
        results.append(tuning.search(spec, table, fold, Cache()))
    assert results[0] == results[1]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("space", "pattern"),
    [
        ({}, r"tune=true.*GBM"),
        ({"max_depth": None}, r"tune=true.*GBM"),
        ({"depth": [1, 2]}, r"tuning\.space\.depth.*max_depth"),
        ({"row_share": {"low": 0, "high": 1}}, r"tuning\.space\.row_share.*model\.row_share"),
    ],
)
def test_check_rejects_space_that_does_not_match_model(space, pattern):
    with pytest.raises(UserError, match=pattern):
        Tuning(space=space).check(GBM())
