import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import feature_selection
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from fraudlab import selection
from fraudlab.cache import Cache
from fraudlab.data.claims import Claims, Column
from fraudlab.errors import ParameterError, UserError
from fraudlab.hashing import compute_hash
from fraudlab.sampling import Smote

COLUMNS = (
    Column("constant", "number"),
    Column("empty", "number"),
    Column("noise", "number"),
    Column("amount", "number"),
    Column("colour", "category", tuple("abcd")),
    Column("make", "category", tuple("abcd")),
    Column("age", "ordered", tuple("abcd")),
)


def make_claims(row_count=600, seed=0):
    """Generate claims in which only `amount` and `make` predict the label."""
    rng = np.random.default_rng(seed)
    values = np.column_stack(
        [
            np.ones(row_count),
            np.full(row_count, np.nan),
            rng.normal(size=(row_count, 2)),
            rng.integers(4, size=(row_count, 3)),
        ]
    ).astype(np.float32)
    labels = 2 * values[:, 3] + 3 * (values[:, 5] == 2) + rng.logistic(size=row_count) > 3
    values[rng.random(values.shape) < 0.02] = np.nan
    return Claims(values, COLUMNS, np.int8(labels))


def apply_selector(selector, claims=None, validation_set=None, cache=None):
    claims = claims or make_claims()
    validation_set = validation_set or make_claims(seed=1)
    cache = cache or Cache()
    return selection.apply_selector(selector, claims, validation_set, seed=0, cache=cache)


def test_is_selector_active_except_for_none(make_selector, option):
    assert selection.is_selector_active(make_selector(option)) == (option != "none")


def test_apply_selector_with_none_keeps_every_column(make_selector):
    assert apply_selector(make_selector("none")).selected_features == make_claims().names


def test_apply_selector_ranks_all_columns_for_any_thread_count(
    make_selector, active_option, monkeypatch
):
    selector = make_selector(active_option)
    result = apply_selector(selector)
    selected = result.selected_features
    names, scores = zip(*result.ranking, strict=True)
    assert sorted(names) == sorted(make_claims().names)
    assert {"amount", "make"} <= set(selected) == set(names[: len(selected)])
    finite_scores = [score for score in scores if score is not None]
    assert finite_scores == sorted(finite_scores, reverse=True)
    stored = json.loads(json.dumps(result.to_json(), allow_nan=False))
    assert stored["kept"] == list(selected)
    assert stored["ranking"][0] == {"column": names[0], "score": scores[0]}
    assert vars(selector) == vars(make_selector(active_option))
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert apply_selector(selector) == result


def test_apply_selector_respects_keep_after_resampling(make_selector, active_option):
    resampled = Smote().resample_claims(make_claims(), 0)
    result = apply_selector(make_selector(active_option, keep=2), resampled)
    assert result.selected_features == ("amount", "make")


@pytest.mark.parametrize("name", ["make", "constant"])
def test_apply_selector_keeps_single_column(make_selector, active_option, name):
    claims = make_claims(60).select_columns([name])
    assert apply_selector(make_selector(active_option), claims, claims).selected_features == (name,)


@pytest.mark.parametrize("name", ["esa", "hcs", "gen"])
def test_apply_selector_scores_subsets_on_validation_set(make_selector, name):
    validation_set = make_claims(seed=1)
    validation_set.values[:, 3] *= -1
    result = apply_selector(make_selector(name), validation_set=validation_set)
    assert "make" in result.selected_features
    assert "amount" not in result.selected_features


@pytest.mark.parametrize(
    "selector",
    [
        feature_selection.SelectKBest(k=1),
        feature_selection.RFE(LogisticRegression(), n_features_to_select=1),
        feature_selection.SelectFromModel(ExtraTreesClassifier(10, max_depth=6), max_features=1),
    ],
    ids=lambda selector: type(selector).__name__,
)
@pytest.mark.filterwarnings("error")
def test_apply_selector_seeds_a_copy_of_external_selector(selector):
    original_hash = compute_hash(selector)
    result = apply_selector(selector)
    assert result.selected_features == ("amount",)
    assert len({score for _, score in result.ranking}) > 2, "the scores are only the support mask"
    assert apply_selector(selector) == result
    assert compute_hash(selector) == original_hash
    json.dumps(result.to_json(), allow_nan=False)


def test_apply_selector_caches_by_validation_set(make_selector, tmp_path, monkeypatch):
    calls = []
    original_score = selection.ChiSquared.score

    def record_call(*args):
        calls.append(args)
        return original_score(*args)

    monkeypatch.setattr(selection.ChiSquared, "score", record_call)
    first, second = (apply_selector(make_selector("cst"), cache=Cache(tmp_path)) for _ in range(2))
    assert first == second
    assert len(calls) == 1
    apply_selector(make_selector("cst"), validation_set=make_claims(seed=2), cache=Cache(tmp_path))
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("selector", "parameter", "limit"),
    [
        (selection.ChiSquared(keep=8), "selection.keep", "7"),
        (selection.Relief(max_rows=599), "selection.max_rows", "600"),
        ({}, "selection._target_", "get_support"),
    ],
)
def test_apply_selector_names_parameter_that_does_not_fit_data(selector, parameter, limit):
    with pytest.raises(ParameterError, match=limit) as error:
        apply_selector(selector)
    assert error.value.parameter == parameter


@pytest.mark.parametrize(
    ("selector", "pattern"),
    [
        (feature_selection.SelectKBest(k=0), "SelectKBest.* 0 columns"),
        (feature_selection.SelectKBest(feature_selection.chi2), "SelectKBest.*(?i:negative)"),
    ],
)
def test_apply_selector_reports_failure_of_external_selector(selector, pattern):
    with pytest.raises(UserError, match=pattern):
        apply_selector(selector)


def test_apply_selector_rejects_validation_set_without_frauds(make_selector):
    validation_set = replace(make_claims(500), labels=np.zeros(500, np.int8))
    with pytest.raises(UserError, match=r"500 .*selection=none"):
        apply_selector(make_selector("cst"), validation_set=validation_set)
