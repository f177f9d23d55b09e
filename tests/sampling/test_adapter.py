from dataclasses import replace

import numpy as np
import pytest
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import ADASYN, SMOTE, SMOTENC, BorderlineSMOTE
from imblearn.under_sampling import NearMiss

from fraudlab import sampling
from fraudlab.cache import Cache
from fraudlab.data.claims import Claims, Column
from fraudlab.errors import ParameterError, UserError

COLUMNS = (
    Column("amount", "number"),
    Column("deductible", "number"),
    Column("age", "ordered", tuple("abcdef")),
    *(Column(f"kind{index}", "category", tuple("abcde")) for index in range(4)),
)


def apply_sampler(sampler, claims, seed=0):
    return sampling.apply_sampler(sampler, claims, seed=seed, cache=Cache())


def make_claims(row_count=400, fraud_count=60, separation=1.0):
    rng = np.random.default_rng(0)
    labels = np.int8(rng.permutation(row_count) < fraud_count)
    values = np.column_stack(
        [
            1000 * (rng.normal(size=row_count) + separation * labels),
            rng.choice([300, 400, 700], row_count),
            rng.choice([0, 1, 2, 4, 5], row_count),
            rng.choice([0, 2, 3, 4], (row_count, 4)),
        ]
    ).astype(np.float32)
    values[rng.random(values.shape) < 0.03] = np.nan
    return Claims(values, COLUMNS, labels)


def assert_only_observed_levels(result, claims):
    assert result.columns == claims.columns
    assert (result.values.dtype, result.labels.dtype) == (np.float32, np.int8)
    for values, observed, name in zip(result.values.T, claims.values.T, claims.names, strict=True):
        if name != "amount":
            assert np.isin(values[~np.isnan(values)], observed).all(), name


def test_apply_sampler_with_none_returns_its_input(make_sampler):
    claims = make_claims()
    assert apply_sampler(make_sampler("none"), claims) is claims


@pytest.mark.parametrize("columns", [slice(None), slice(2), slice(3, None)], ids=str)
def test_apply_sampler_is_deterministic_and_uses_observed_levels(
    make_sampler, active_option, columns
):
    claims = make_claims().select_columns([column.name for column in COLUMNS[columns]])
    original_values = claims.values.copy()
    sampler = make_sampler(active_option)
    result = apply_sampler(sampler, claims)
    assert result.labels.mean() > claims.labels.mean()
    assert_only_observed_levels(result, claims)
    np.testing.assert_array_equal(apply_sampler(sampler, claims).values, result.values)
    np.testing.assert_array_equal(claims.values, original_values)


def test_apply_sampler_is_scale_invariant(make_sampler, active_option):
    claims = make_claims()
    sampler = make_sampler(active_option)
    scales = np.float32([2**-10, 1, 1, 1, 1, 1, 1])
    scaled_result = apply_sampler(sampler, replace(claims, values=claims.values * scales))
    expected = apply_sampler(sampler, claims).values
    np.testing.assert_array_equal(scaled_result.values / scales, expected)


@pytest.mark.parametrize("name", ["cnn", "ncr", "smote_enn", "smote_tomek"])
def test_apply_sampler_is_independent_of_thread_count(make_sampler, name, monkeypatch):
    results = []
    for thread_count in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", thread_count)
        results.append(apply_sampler(make_sampler(name), make_claims(2500, 500)).values)
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    ("name", "class_counts"),
    [("ros", [340, 170]), ("smote", [340, 170]), ("adasyn", [340, 170]), ("rus", [120, 60])],
)
def test_apply_sampler_reaches_ratio_for_either_minority_class(make_sampler, name, class_counts):
    claims = make_claims()
    sampler = make_sampler(name, ratio=0.5)
    assert np.bincount(apply_sampler(sampler, claims).labels).tolist() == class_counts
    swapped = replace(claims, labels=1 - claims.labels)
    assert np.bincount(apply_sampler(sampler, swapped).labels).tolist() == class_counts[::-1]


@pytest.mark.parametrize("sampler", [sampling.Smote(), SMOTE()], ids=repr)
def test_apply_sampler_interpolates_codes_with_number_role(sampler):
    columns = tuple(replace(column, role="number") for column in COLUMNS)
    result = apply_sampler(sampler, replace(make_claims(), columns=columns))
    assert np.nanmax(result.values[:, 3] % 1) > 0.5


@pytest.mark.parametrize(
    "sampler",
    [BorderlineSMOTE(), SMOTENC("auto"), SMOTENC([3, 4, 5, 6]), SMOTEENN(smote=SMOTE())],
    ids=repr,
)
def test_apply_sampler_seeds_a_copy_of_external_sampler(sampler):
    claims = make_claims()
    original_repr = repr(sampler)
    result = apply_sampler(sampler, claims)
    assert result.labels.sum() > 200
    assert_only_observed_levels(result, claims)
    assert np.nanmax(result.values[:, 0]) <= np.nanmax(claims.values[:, 0])
    np.testing.assert_array_equal(apply_sampler(sampler, claims).values, result.values)
    assert apply_sampler(sampler, claims, seed=1).values.tobytes() != result.values.tobytes()
    assert repr(sampler) == original_repr


def test_apply_sampler_returns_exact_rows_from_external_under_sampler(to_row_set):
    claims = make_claims()
    result = apply_sampler(NearMiss(), claims)
    assert np.bincount(result.labels).tolist() == [60, 60]
    assert to_row_set(result.values) < to_row_set(claims.values)


def test_apply_sampler_caches_by_claims_and_seed(tmp_path):
    input_sizes = []

    class EverySecondRow:
        def fit_resample(self, X, y):
            input_sizes.append(len(X))
            return X[::2], y[::2]

    for row_count, seed in [(400, 0), (400, 0), (400, 1), (300, 0)]:
        claims = make_claims(row_count)
        result = sampling.apply_sampler(EverySecondRow(), claims, seed=seed, cache=Cache(tmp_path))
        np.testing.assert_array_equal(result.values, claims.values[::2])
    assert input_sizes == [400, 400, 300]


@pytest.mark.parametrize(
    ("sampler", "parameter", "limit"),
    [
        (sampling.RandomOver(ratio=0.1), "sampling.ratio", "0.176"),
        (sampling.CondensedNeighbours(max_rows=399), "sampling.max_rows", "400"),
        (sampling.SmoteEnn(max_rows=500), "sampling.max_rows", "680"),
        ({}, "sampling._target_", "fit_resample"),
    ],
)
def test_apply_sampler_names_parameter_that_does_not_fit_data(sampler, parameter, limit):
    with pytest.raises(ParameterError, match=limit) as error:
        apply_sampler(sampler, make_claims())
    assert error.value.parameter == parameter


@pytest.mark.parametrize(
    ("sampler", "fraud_count", "pattern"),
    [
        (sampling.Smote(), 5, r" 5 .* 5\..*sampling.neighbours"),
        (sampling.RandomOver(), 0, "RandomOver.*sampling=none"),
        (sampling.EditedNeighbours(neighbours=350), 60, "EditedNeighbours.* 0 .* 60 "),
        (sampling.EditedNeighbours(neighbours=400), 60, "400 .*sampling.neighbours"),
        (SMOTE(), 3, "SMOTE.*n_neighbors"),
    ],
)
def test_apply_sampler_rejects_too_few_claims(sampler, fraud_count, pattern):
    with pytest.raises(UserError, match=pattern):
        apply_sampler(sampler, make_claims(fraud_count=fraud_count))


@pytest.mark.parametrize(
    ("sampler", "pattern"), [(sampling.Adasyn(), "Adasyn.*sampling=smote"), (ADASYN(), "^ADASYN")]
)
def test_apply_sampler_rejects_adasyn_on_separable_classes(sampler, pattern):
    claims = make_claims(separation=50).select_columns(["amount"])
    with pytest.raises(UserError, match=pattern):
        apply_sampler(sampler, claims.take(~np.isnan(claims.values[:, 0])))
