from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fraudlab.data.claims import Claims, Column
from fraudlab.errors import ParameterError
from fraudlab.models import gbm
from fraudlab.models.contract import Training
from fraudlab.models.early_stopping import make_early_stopping
from fraudlab.models.forest import Forest
from fraudlab.models.gbm import GBM
from fraudlab.models.serialization import load_predictor, save_predictor

COLUMNS = (
    Column("amount", "number"),
    Column("make", "category", tuple("abcdefghijkl")),
    Column("noise", "number"),
)
parametrize_model = pytest.mark.parametrize(
    "model", [GBM(trees=40), Forest(trees=40)], ids=["gbm", "rf"]
)


def generate_claims(row_count, seed=0):
    """Return claims whose fraud depends on a high or missing amount, and on an odd make code."""
    rng = np.random.default_rng(seed)
    amount = rng.normal(size=row_count)
    make = rng.integers(12, size=row_count)
    is_missing = rng.random(row_count) < 0.1
    log_odds = np.where(is_missing, 3, amount) + 3 * (make % 2) - 4
    values = np.c_[np.where(is_missing, np.nan, amount), make, rng.normal(size=row_count)]
    labels = rng.logistic(size=row_count) < log_odds
    return Claims(np.float32(values), COLUMNS, np.int8(labels))


def fit_model(model, row_count=800, seed=0):
    return model.fit(Training(generate_claims(row_count), seed, generate_claims(300, seed=1)))


def count_trees(predictor):
    return sum(booster.num_trees() for booster in predictor.boosters)


@parametrize_model
def test_fit_learns_missing_values_and_categories(model):
    test = generate_claims(1000, seed=2)
    scores = fit_model(model).draws(test).mean(axis=0)
    true_log_odds = np.nan_to_num(test.values[:, 0], nan=3) + 3 * (test.values[:, 1] % 2)
    assert roc_auc_score(test.labels, scores) > roc_auc_score(test.labels, true_log_odds) - 0.05
    assert scores.mean() == pytest.approx(test.labels.mean(), abs=0.03)


def test_gbm_fit_separates_any_level_subset_in_one_split():
    claims = generate_claims(400)
    claims = replace(claims, labels=np.int8(claims.values[:, 1] % 2))
    stump = GBM(trees=1, max_depth=1, column_share=1, stopping_rounds=0)
    assert roc_auc_score(claims.labels, stump.fit(Training(claims, 0)).draws(claims)[0]) == 1


def test_forest_fit_predicts_fraud_rate_of_each_leaf():
    flag = np.repeat([0, 1], 500)
    labels = np.r_[np.arange(500) < 25, np.arange(500) < 300]
    claims = Claims(np.float32(flag)[:, None], (Column("flag", "number"),), np.int8(labels))
    draws = Forest(trees=50).fit(Training(claims, 0)).draws(claims.take(np.array([0, -1])))
    assert draws.shape == (5, 2)
    assert draws.mean(axis=0) == pytest.approx([0.05, 0.6], abs=0.01)
    assert draws.std(axis=0).min() > 0


@pytest.mark.parametrize(("level_count", "min_rows"), [(100, 10), (250, 1)])
def test_forest_fit_predicts_fraud_rate_of_each_level(level_count, min_rows):
    row_indices = np.arange(level_count * (30 if min_rows == 10 else 10))
    repetitions, codes = np.divmod(row_indices, level_count)
    rates = np.where(codes < 6, 0.9, 0.1)
    column = Column("code", "category", tuple(map(str, range(level_count))))
    claims = Claims(np.float32(codes[:, None]), (column,), np.int8(repetitions % 10 < rates * 10))
    predictor = Forest(trees=100, min_rows=min_rows).fit(Training(claims, 0))
    scores = predictor.draws(claims).mean(axis=0)
    assert scores[codes < 6].mean() == pytest.approx(0.9, abs=0.02)
    assert scores[codes >= 6].mean() == pytest.approx(0.1, abs=0.01)


@parametrize_model
def test_fit_predicts_fraud_rate_with_constant_features(model):
    claims = generate_claims(200)
    claims = replace(claims, values=np.zeros_like(claims.values))
    predictor = model.fit(Training(claims, 0, early_stopping_set=claims))
    assert predictor.draws(claims).mean() == pytest.approx(claims.labels.mean(), abs=0.015)


@parametrize_model
@pytest.mark.parametrize("row_count", [4, 40])
@pytest.mark.parametrize("fraction", [0.01, 1])
def test_fit_accepts_tiny_table_at_any_sampling_fraction(model, row_count, fraction, capfd):
    claims = replace(generate_claims(row_count), labels=np.int8(np.arange(row_count) % 2))
    model = replace(model, row_share=fraction, column_share=fraction, min_rows=1)
    assert np.isfinite(model.fit(Training(claims, 0)).draws(claims)).all()
    assert capfd.readouterr() == ("", "")


@parametrize_model
def test_fit_depends_on_seed_but_not_on_cpu_count(model, monkeypatch, capfd):
    monkeypatch.setattr(gbm, "_MIN_CELLS_FOR_THREADS", 0)
    model = replace(model, stopping_interval=3, stopping_rounds=2, stopping_tolerance=0.1)

    def compute_draws(cpu_count, seed):
        monkeypatch.setenv("OMP_NUM_THREADS", str(cpu_count))
        return fit_model(model, 3000, seed).draws(generate_claims(50))

    expected = compute_draws(1, seed=0)
    assert np.array_equal(compute_draws(3, seed=0), expected)
    assert not np.array_equal(compute_draws(1, seed=1), expected)
    assert capfd.readouterr() == ("", "")


@parametrize_model
def test_load_predictor_reproduces_draws(model, tmp_path):
    predictor = fit_model(model)
    test = generate_claims(500, seed=2)
    test.values[-1, 1] = np.nan
    save_predictor(predictor, tmp_path)
    rows = slice(-5, None)
    actual = load_predictor(tmp_path).draws(test.take(rows))
    assert np.array_equal(actual, predictor.draws(test)[:, rows])


@pytest.mark.parametrize("metric", ["logloss", "auc"])
@pytest.mark.parametrize("model_class", [GBM, Forest])
def test_fit_stops_before_max_tree_count(model_class, metric):
    assert count_trees(fit_model(model_class(trees=400, stopping_metric=metric))) < 300


@parametrize_model
def test_fit_trains_every_tree_without_early_stopping(model):
    model = replace(model, trees=120, stopping_rounds=0)
    assert not model.stops_early
    assert count_trees(fit_model(model, 200)) == 120


@pytest.mark.parametrize("max_tree_count", [25, 2000])
def test_gbm_fit_truncates_to_best_tree_count(max_tree_count):
    early_stopping_set = generate_claims(300, seed=1)
    early_stopping_set = replace(early_stopping_set, labels=1 - early_stopping_set.labels)
    training = Training(generate_claims(400), 0, early_stopping_set)
    assert count_trees(GBM(trees=max_tree_count).fit(training)) == 10


def test_gbm_fit_limits_tree_count_if_early_stopping_set_has_no_fraud():
    early_stopping_set = replace(generate_claims(20), labels=np.zeros(20, np.int8))
    assert count_trees(GBM().fit(Training(generate_claims(200), 0, early_stopping_set))) == 100


def test_gbm_fit_scales_second_tree_by_annealing():
    def predict_second_tree(annealing):
        (booster,) = fit_model(GBM(trees=2, annealing=annealing)).boosters
        return booster.predict(generate_claims(20).values, start_iteration=1, raw_score=True)

    assert predict_second_tree(0.5) == pytest.approx(predict_second_tree(1) / 2)


@pytest.mark.parametrize(
    ("losses", "expected"),
    [([5, 5, 5], False), ([5, 5, 5, 5], True), ([5, 5, 6, 3], False), ([5, 5, 5, 4.99], True)],
)
def test_should_stop_compares_moving_averages(losses, expected):
    model = GBM(stopping_rounds=2, stopping_tolerance=0.01)
    claims = generate_claims(50)
    early_stopping = make_early_stopping(Training(claims, 0, claims), model)
    early_stopping.losses = losses
    assert early_stopping.should_stop == expected


def test_record_scores_weights_frauds_by_root_of_odds_ratio():
    resampled = replace(generate_claims(10), labels=np.int8([1, 0] * 5))
    early_stopping_set = replace(generate_claims(10), labels=np.int8([1] + [0] * 9))
    early_stopping = make_early_stopping(Training(resampled, 0, early_stopping_set), GBM())
    early_stopping.record_scores(np.full(10, 0.2))
    assert early_stopping.losses == pytest.approx([-(3 * np.log(0.2) + 9 * np.log(0.8)) / 12])


@pytest.mark.parametrize(
    ("name", "value"),
    [("trees", 0), ("max_leaves", 10**6), ("row_share", 0), ("annealing", 2), ("min_rows", 0.5)],
)
def test_gbm_rejects_invalid_hyperparameter(name, value):
    with pytest.raises(ParameterError) as error:
        GBM(**{name: value})
    assert error.value.parameter == f"model.{name}"
