from dataclasses import replace

import numpy as np
import pytest

from fraudlab.data.claims import Claims, Column
from fraudlab.data.flags import Flag
from fraudlab.data.red_flags import RedFlags
from fraudlab.errors import ParameterError, UserError
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.models.contract import Training
from fraudlab.models.serialization import load_predictor, save_predictor
from fraudlab.models.som.feature_map import FeatureMap

SMALL_MODEL = FeatureMap(size=8, epochs=40, maps=3)


def make_flag_claims(values, labels=None):
    values = np.array(values, np.float32)
    flag = Flag("1", (1.0,))
    columns = tuple(
        Column(f"flag {index}", "number", flag=flag) for index in range(values.shape[1])
    )
    return Claims(values, columns, labels)


def fit_model(claims, model=SMALL_MODEL, seed=0):
    return model.fit(Training(claims, seed))


@pytest.fixture(scope="module")
def claims():
    table = RedFlags(rows=600, target="fraud", assessors=["adjuster", "investigator"]).load()
    row_indices = np.arange(len(table))
    return Preprocessor.fit(table, row_indices).transform(table, row_indices)


def test_fit_without_labels_ranks_like_flag_count(claims):
    train = replace(claims.take(slice(77)), labels=None)
    test = claims.take(slice(77, None))
    predictor = fit_model(train, FeatureMap(maps=3))
    draws = predictor.draws(test)
    assert predictor.weights.shape[:3] == (3, 18, 18)
    assert draws.std(axis=0).mean() > 0
    flag_count_auroc = compute_auroc(test.labels, test.values.sum(axis=1))
    assert compute_auroc(test.labels, draws.mean(axis=0)) > flag_count_auroc - 0.02 > 0.7
    counts = [
        test.values[predictor.predict_levels(test) == level].sum(axis=1).mean()
        for level in range(4)
    ]
    assert counts == sorted(counts)
    assert predictor.ordering == "flags"


def test_fit_with_flags_ordering_ignores_labels(claims):
    with_labels = fit_model(claims, replace(SMALL_MODEL, ordering="flags"))
    assert np.array_equal(
        with_labels.draws(claims), fit_model(replace(claims, labels=None)).draws(claims)
    )


def test_fit_with_labels_overrides_flag_direction(claims):
    inverted = replace(claims, labels=1 - claims.labels)
    predictor = fit_model(inverted.take(slice(300)))
    test = inverted.take(slice(300, None))
    assert compute_auroc(test.labels, predictor.draws(test).mean(axis=0)) > 0.7
    assert predictor.ordering == "labels"


def test_fit_notes_negatively_correlated_flag(claims):
    assert len(fit_model(make_flag_claims(claims.values)).notes) == 1
    has_few_flags = claims.values.sum(axis=1) < np.median(claims.values.sum(axis=1))
    predictor = fit_model(make_flag_claims(np.column_stack([claims.values, has_few_flags])))
    assert "'flag 65'" in predictor.notes[-1]


def test_fit_accepts_fewer_claims_than_units():
    claims = make_flag_claims(np.tril(np.ones((5, 4)), -1))
    predictor = fit_model(claims, FeatureMap(maps=2))
    assert predictor.draws(claims).mean(axis=0) == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.02)
    assert predictor.hit_counts.sum(axis=(1, 2)).tolist() == [5, 5]
    assert predictor.diagnose(claims)["quantisation_error"] < 0.05


@pytest.mark.parametrize("labels", [None, np.int8([0, 1] * 10)])
def test_fit_gives_identical_claims_lowest_level(labels):
    claims = make_flag_claims([[1, 0, 1]] * 20, labels)
    predictor = fit_model(claims)
    assert np.ptp(predictor.draws(claims)) < 1e-6
    assert set(predictor.own_columns(claims)["suspicion"]) == {"not"}
    assert predictor.diagnose(claims)["quantisation_error"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("constant", [0, 1])
def test_fit_keeps_ranking_with_constant_flag(constant):
    patterns = np.tril(np.ones((5, 4)), -1).repeat(4, axis=0)
    claims = make_flag_claims(np.column_stack([patterns, np.full(20, constant)]))
    predictor = fit_model(claims)
    assert (np.diff(predictor.draws(claims).mean(axis=0)[::4]) > 0.1).all()
    assert predictor.weights[..., 4] == pytest.approx(constant)


def test_fit_without_labels_omits_non_flag_features(claims):
    unlabelled = replace(claims, labels=None)
    amounts = np.random.default_rng(0).lognormal(8, size=(len(unlabelled), 1)).astype(np.float32)
    with_amount = Claims(
        np.hstack([amounts, unlabelled.values]), (Column("bill", "number"), *unlabelled.columns)
    )
    predictor = fit_model(with_amount)
    assert np.array_equal(predictor.draws(with_amount), fit_model(unlabelled).draws(unlabelled))
    assert "'bill'" in predictor.notes[1]
    with pytest.raises(UserError, match=r"'bill'.*dataset\.flags"):
        fit_model(with_amount.select_columns(["bill"]))


def test_draws_do_not_depend_on_batch_or_cpu_count(claims, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    batch_draws = fit_model(claims).draws(claims)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    predictor = fit_model(claims)
    single_draws = np.hstack(
        [predictor.draws(claims.take(slice(index, index + 1))) for index in range(30)]
    )
    assert np.array_equal(single_draws, batch_draws[:, :30])


@pytest.mark.parametrize("ordering", ["flags", "labels"])
def test_load_predictor_reproduces_draws_levels_and_diagnostics(claims, tmp_path, ordering):
    mixed = replace(claims, columns=(Column("age", "number"), *claims.columns[1:]))
    predictor = fit_model(mixed, replace(SMALL_MODEL, ordering=ordering))
    save_predictor(predictor, tmp_path)
    loaded = load_predictor(tmp_path)
    assert np.array_equal(loaded.draws(mixed), predictor.draws(mixed))
    assert np.array_equal(loaded.predict_levels(mixed), predictor.predict_levels(mixed))
    assert (loaded.notes, loaded.diagnose(mixed)) == (predictor.notes, predictor.diagnose(mixed))


def test_compute_similarity_peaks_at_best_matching_unit(claims):
    predictor = fit_model(claims)
    claim = claims.take(slice(1))
    (similarity,) = predictor.compute_similarity(claim)
    assert similarity.min() == 0
    assert predictor.unit_scores[0].flat[similarity.argmax()] == predictor.draws(claim)[0, 0]


def test_get_epoch_count_decreases_with_row_count():
    epochs = [FeatureMap().get_epoch_count(count) for count in (77, 127, 1500, 15_420, 10**6)]
    assert epochs == [2000, 2000, 200, 20, 20]
    assert FeatureMap(epochs=7).get_epoch_count(77) == 7


@pytest.mark.parametrize(
    ("name", "value"),
    [("size", 1), ("epochs", 0), ("maps", 2.5), ("radius", 0), ("ordering", "pridit")],
)
def test_feature_map_rejects_invalid_hyperparameter(name, value):
    with pytest.raises(ParameterError) as error:
        FeatureMap(**{name: value})
    assert error.value.parameter == f"model.{name}"


def test_fit_with_labels_ordering_requires_labels():
    with pytest.raises(UserError, match=r"model\.ordering=labels.*dataset\.target"):
        fit_model(make_flag_claims([[0], [1]]), FeatureMap(ordering="labels"))
