import itertools
import tracemalloc
from collections import Counter

import numpy as np
import pytest

from fraudlab.data.claims import Claims, Column
from fraudlab.explain.registry import create_explainer
from fraudlab.models.background import MIN_IDENTICAL_CLAIMS, synthesize_background
from fraudlab.models.contract import Training
from fraudlab.models.logistic import Logistic

COLUMNS = (
    Column("amount", "number"),
    Column("repair_cost", "number"),
    Column("age", "number"),
    Column("recovery", "number"),
    Column("make", "category", tuple("abcdef")),
    Column("segment", "category", ("small", "medium", "large")),
    Column("witnesses", "ordered", ("none", "one", "more")),
)
AMOUNT, REPAIR_COST, AGE, RECOVERY, MAKE, SEGMENT, WITNESSES = range(len(COLUMNS))


def generate_claims(row_count):
    rng = np.random.default_rng(0)
    amount = rng.lognormal(8, 0.7, row_count).round(2)
    repair_cost = (10 * amount * rng.uniform(0.8, 1.2, row_count)).round()
    age = np.where(rng.random(row_count) < 0.2, np.nan, rng.integers(18, 80, row_count))
    recovery = np.zeros(row_count)
    recovery[0] = 123_456
    make = rng.choice(6, row_count, p=[0.4, 0.25, 0.15, 0.1, 0.05, 0.05])
    witnesses = np.where(np.isnan(age), np.nan, rng.integers(3, size=row_count))
    values = np.column_stack([amount, repair_cost, age, recovery, make, make % 3, witnesses])
    labels = rng.logistic(size=row_count) < 1.5 * (np.log(amount) - 8) + (make == 1) - 2
    return Claims(values.astype(np.float32), COLUMNS, labels.astype(np.int8))


def make_categorical_claims(codes):
    levels = tuple(map(str, range(int(np.nanmax(codes)) + 1)))
    columns = tuple(Column(f"column {index}", "category", levels) for index in range(len(codes[0])))
    return Claims(np.array(codes, np.float32), columns)


def count_identical_claims(background, claims):
    """Return, for each background row, the number of claims that equal it."""
    counts = Counter(map(tuple, np.nan_to_num(claims.values, nan=-1).tolist()))
    return np.array(
        [counts[tuple(row)] for row in np.nan_to_num(background.values, nan=-1).tolist()]
    )


@pytest.mark.parametrize("row_count", [1, 9, 25, 300, 20_000])
def test_synthesize_background_holds_no_real_claim(row_count):
    claims = generate_claims(row_count)
    original = claims.values.copy()

    background = synthesize_background(claims, seed=0)

    assert background.values.shape == (256, len(COLUMNS))
    assert background.values.dtype == np.float32
    assert (background.columns, background.labels) == (COLUMNS, None)
    assert not count_identical_claims(background, claims).any()
    np.testing.assert_array_equal(claims.values, original)


@pytest.mark.parametrize("row_count", [25, 300, 1000])
def test_synthesize_background_copies_no_rare_number(row_count):
    claims = generate_claims(row_count)
    background = synthesize_background(claims, seed=0).values
    for column in (AMOUNT, REPAIR_COST):
        assert not np.isin(background[:, column], claims.values[:, column]).any()
        assert background[:, column].max() < claims.values[:, column].max()
    assert (background[:, RECOVERY] == 0).all()


def test_synthesize_background_keeps_marginal_distributions():
    claims = generate_claims(5000)
    background = synthesize_background(claims, seed=0).values
    for synthetic, real in zip(background.T, claims.values.T, strict=True):
        assert np.isnan(synthetic).mean() == pytest.approx(np.isnan(real).mean(), abs=0.02)
        for value in np.nanquantile(real, np.linspace(0.05, 0.95, 19)):
            assert (synthetic <= value).mean() == pytest.approx((real <= value).mean(), abs=0.03)
    integers = np.nan_to_num(background[:, REPAIR_COST:])
    np.testing.assert_array_equal(integers, integers.round())


def test_synthesize_background_keeps_pairwise_dependence():
    background = synthesize_background(generate_claims(5000), seed=0).values
    assert np.corrcoef(np.log(background[:, [AMOUNT, REPAIR_COST]].T))[0, 1] > 0.85
    np.testing.assert_array_equal(background[:, SEGMENT], background[:, MAKE] % 3)
    np.testing.assert_array_equal(np.isnan(background[:, AGE]), np.isnan(background[:, WITNESSES]))


@pytest.mark.parametrize("missing_fraction", [0, 0.3])
def test_synthesize_background_avoids_rare_rows_of_discrete_table(missing_fraction):
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=(600, 6)).astype(float)
    codes[rng.random(codes.shape) < missing_fraction] = -np.nan
    claims = make_categorical_claims(codes)

    background = synthesize_background(claims, seed=0)

    counts = count_identical_claims(background, claims)
    assert ((counts == 0) | (counts >= MIN_IDENTICAL_CLAIMS)).all()
    for level in range(3):
        fractions = [(table.values == level).mean(axis=0) for table in (background, claims)]
        np.testing.assert_allclose(*fractions, atol=0.03)


def test_synthesize_background_keeps_common_rows_and_drops_rare_level():
    claims = make_categorical_claims([[0]] * 70 + [[1]] * 28 + [[2]] * 2)
    background = synthesize_background(claims, seed=0).values
    assert set(background.ravel()) == {0, 1}
    assert background.mean() == pytest.approx(28 / 98, abs=0.02)


def test_synthesize_background_uses_missing_values_if_every_combination_is_one_claim():
    claims = make_categorical_claims(list(itertools.product(range(3), repeat=3)))
    background = synthesize_background(claims, seed=0)
    assert not count_identical_claims(background, claims).any()
    assert (np.isnan(background.values).sum(axis=1) == 1).all()


def test_synthesize_background_fills_every_column_of_wide_table():
    values = np.random.default_rng(0).normal(np.arange(150), size=(400, 150)).astype(np.float32)
    values[:, 70] = np.nan
    claims = Claims(values, tuple(Column(str(index), "number") for index in range(150)))
    background = synthesize_background(claims, seed=0).values
    np.testing.assert_allclose(background.mean(axis=0), values.mean(axis=0), atol=0.1)


def test_synthesize_background_depends_only_on_seed():
    claims = generate_claims(500)
    first, repeated, other = (synthesize_background(claims, seed=seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.values, repeated.values)
    assert not np.array_equal(first.values, other.values, equal_nan=True)


def test_synthesize_background_does_not_copy_large_table():
    values = np.random.default_rng(0).random((1_000_000, 20), np.float32)
    claims = Claims(values, tuple(Column(str(index), "number") for index in range(20)))
    tracemalloc.start()
    synthesize_background(claims, seed=0)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < values.nbytes / 2


def test_synthesize_background_gives_shap_values_of_full_table():
    claims = generate_claims(5000)
    predictor = Logistic().fit(Training(claims, seed=0))
    actual, expected = (
        create_explainer(predictor, background).compute_shap(claims.values[1:50], 1)
        for background in (synthesize_background(claims, seed=0), claims)
    )
    assert actual.base == pytest.approx(expected.base, abs=0.03)
    np.testing.assert_allclose(actual.values, expected.values, atol=0.03)
