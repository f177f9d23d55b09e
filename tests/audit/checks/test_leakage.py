import re

import numpy as np
import pandas as pd
import pytest

from fraudlab.data.synthetic import generate_claims

# Each entry: a function of the claims and of uniform noise, and a pattern for the evidence.
LEAKS = {
    "label copy": (
        lambda claims, noise: np.where(claims.fraud, "closed", "open"),
        "'closed' .*100% .* 0% ",
    ),
    "missing if fraud": (lambda claims, noise: claims.age.where(~claims.fraud), " 0 of 1,470 "),
    "present if fraud": (
        lambda claims, noise: claims.amount.where(claims.fraud | (noise < 0.03)),
        " 210 of 210 ",
    ),
    "present for some frauds": (
        lambda claims, noise: claims.amount.where(claims.fraud & (noise < 0.3)),
        "leaks the label",
    ),
    "zero unless fraud": (
        lambda claims, noise: claims.amount * (claims.fraud & (noise < 0.5)),
        " 0 of 1,470 ",
    ),
    "zero unless legitimate": (
        lambda claims, noise: claims.amount * (~claims.fraud & (noise < 0.6)),
        " 0 for 100%",
    ),
    "date": (
        lambda claims, noise: claims.loss_date.where(claims.fraud & (noise < 0.9)),
        "excludes",
    ),
    "delay": (
        lambda claims, noise: (
            claims.loss_date + pd.to_timedelta((noise * 20 + 30 * claims.fraud).astype(int), "D")
        ),
        "'days from loss_date to x'",
    ),
    "many levels": (
        lambda claims, noise: [f"u{code}" for code in (noise * 15 + 15 * claims.fraud).astype(int)],
        r"'u\d+', 'u\d+'",
    ),
}


def test_find_leaks_reports_noisy_label_copy(rng, run_check, parse_override):
    frame, _ = generate_claims(4000)
    frame["Extra"] = frame["FraudFound_P"] * 3 + rng.normal(size=len(frame))
    [leak] = run_check("leak", frame, target="FraudFound_P")
    assert (leak.severity, leak.columns) == ("serious", ("Extra",))
    assert parse_override(leak, "drop") == ["Extra"]


@pytest.mark.parametrize("kind", LEAKS)
def test_find_leaks_reports_each_kind_once(claims, rng, kind, run_check, find_warnings):
    make_column, pattern = LEAKS[kind]
    claims["x"] = make_column(claims, rng.random(len(claims)))
    [leak] = run_check("leak", claims)
    assert leak.columns == ("x",)
    assert re.search(pattern, leak.message)
    assert not find_warnings(claims, drop="x")


def test_find_leaks_lowers_threshold_for_post_report_name(claims, rng, run_check):
    is_referred = rng.random(len(claims)) < np.where(claims.fraud, 0.6, 0.15)
    frame = claims.assign(SIUReferral=is_referred, night=is_referred, prior_fraud=is_referred)
    assert [leak.columns for leak in run_check("leak", frame)] == [("SIUReferral",)]


def test_find_leaks_ignores_high_cardinality_noise(claims, rng, run_check):
    noise = {f"c{index}": [f"v{code}" for code in rng.integers(0, 60, 400)] for index in range(60)}
    assert not run_check("leak", claims[:400].assign(**noise))


@pytest.mark.parametrize(("zero_fraction", "tail_fraction"), [(0, 0.35), (0.9, 0.1)])
def test_find_leaks_ignores_tail_of_only_frauds(
    claims, rng, zero_fraction, tail_fraction, run_check
):
    row_count = len(claims)
    is_tail = claims.fraud & (rng.random(row_count) < tail_fraction)
    typical_prices = rng.uniform(1, 220, row_count) * (rng.random(row_count) >= zero_fraction)
    claims["price"] = np.where(is_tail, rng.uniform(221, 900, row_count), typical_prices).round(2)
    assert not run_check("leak", claims)


@pytest.mark.parametrize("default", [0, np.nan, -1])
@pytest.mark.parametrize("keep", [None, ["x", "age"]])
def test_find_leaks_reports_amount_that_only_frauds_have(claims, rng, default, keep, run_check):
    claims["x"] = claims.amount.where(claims.fraud & (rng.random(len(claims)) < 0.3), default)
    [leak] = run_check("leak", claims, keep=keep)
    assert (leak.severity, leak.columns) == ("serious", ("x",))
    is_excluded_by_run = keep is None
    assert ("dataset." not in leak.message) == is_excluded_by_run


def test_find_leaks_warns_of_late_date_only_if_kept(claims, rng, run_check):
    claims["paid_on"] = claims.loss_date + pd.to_timedelta(rng.integers(20, 90, len(claims)), "D")
    [excluded] = run_check("leak", claims)
    [kept] = run_check("leak", claims, keep=["paid_on", "loss_date"])
    assert (excluded.severity, kept.severity) == ("note", "warning")
    assert excluded.columns == kept.columns == ("paid_on",)


def test_find_leaks_override_retains_dropped_columns(claims, run_check, parse_override):
    claims = claims.assign(x=claims.fraud, y=claims.fraud, z=claims.fraud)
    dropped_columns = parse_override(run_check("leak", claims, drop="x")[-1], "drop")
    assert dropped_columns == ["x", "y", "z"]
    assert not run_check("leak", claims, drop=dropped_columns)
