import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *(("age", value) for value in (0, 229, -1, 999)),
        *(("amount", value) for value in (-1, -999, 9999, 99_999_999)),
        ("loss_date", pd.Timestamp("1900-01-01")),
        ("loss_date", pd.Timestamp("1970-01-01")),
    ],
)
def test_find_sentinel_values_suggests_working_override(
    claims, column, value, run_check, parse_override
):
    claims.loc[:39, column] = value
    [concern] = run_check("stand-in", claims)
    assert concern.columns == (column,)
    assert " 40 claims" in concern.message
    missing_tokens = parse_override(concern, f"missing.{column}")
    assert not run_check("stand-in", claims, missing={column: missing_tokens})


def test_find_sentinel_values_ignores_valid_zeros_nines_and_negatives(claims, rng, run_check):
    row_count = len(claims)
    claims["vehicle_age"] = rng.integers(0, 40, row_count)
    claims["patient_age"] = rng.integers(0, 100, row_count)
    claims["balance"] = rng.integers(-300, 2000, row_count)
    claims["grade"] = rng.integers(-1, 2, row_count)
    claims["class_change"] = rng.integers(-2, 7, row_count)
    claims["injury_amount"] = claims.amount * (rng.random(row_count) < 0.2)
    assert not run_check("stand-in", claims)


def test_find_sentinel_values_override_retains_declared_values(claims, run_check, parse_override):
    claims.loc[:39, "age"] = 999
    claims.loc[40:79, "age"] = -1
    [concern] = run_check("stand-in", claims, missing={"age": [999]})
    missing_tokens = parse_override(concern, "missing.age")
    assert not run_check("stand-in", claims, missing={"age": missing_tokens})


def test_find_sentinel_values_omits_override_that_excludes_column(claims, rng, run_check):
    claims["treatment_days"] = claims.age.where(
        rng.random(len(claims)) < np.where(claims.fraud, 0.95, 0.1), -1
    )
    [concern] = run_check("stand-in", claims)
    assert "dataset.missing" not in concern.message


def test_find_sentinel_values_omits_override_for_refunds(claims, run_check):
    claims.loc[:4, "amount"] *= -1
    [concern] = run_check("stand-in", claims)
    assert "dataset.missing" not in concern.message
