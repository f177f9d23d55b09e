import numpy as np
import pytest

from fraudlab.data.splits import Forward


@pytest.fixture
def drifting_claims(claims, rng):
    """Claims with a fraud rate of 40% in 12 random months, and of 2% in the others."""
    months = claims.loss_date.dt.year * 12 + claims.loss_date.dt.month
    is_high_rate = np.isin(months, rng.permutation(months.unique())[:12])
    return claims.assign(fraud=rng.random(len(claims)) < np.where(is_high_rate, 0.4, 0.02))


def test_temporal_checks_infer_time_from_year_and_month(drifting_claims, find_warnings):
    dates = drifting_claims.pop("loss_date").dt
    concerns = find_warnings(drifting_claims.assign(Year=dates.year, Month=dates.month))
    assert [concern.check for concern in concerns] == ["calendar", "forward"]
    assert all("split=forward dataset.time=[Year,Month]" in concern.message for concern in concerns)


def test_find_rate_variation_is_note_under_forward_split(drifting_claims, run_check):
    [concern] = run_check("calendar", drifting_claims, Forward(), time="loss_date")
    assert concern.severity == "note"


def test_find_rate_variation_tests_month_without_year(claims, rng, run_audit):
    months = claims.pop("loss_date").dt.month_name()
    is_fraud = rng.random(len(claims)) < np.where(months < "K", 0.3, 0.1)
    result = run_audit(claims.assign(month=months, fraud=is_fraud))
    warnings = [concern for concern in result.concerns if concern.severity != "note"]
    assert [concern.columns for concern in warnings] == [("month",)]
    assert "forward" not in result.checks


def test_find_rate_variation_reports_label_delay(claims, run_check):
    claims["fraud"] &= claims.loss_date < "2023-08"
    [concern] = run_check("calendar", claims)
    assert "investigated" in concern.message


def test_find_missing_times_counts_claims_only_under_forward_split(claims, run_check):
    claims.loc[:299, "loss_date"] = None
    [concern] = run_check("left-out", claims, Forward(), time="loss_date")
    assert "300 of the 3,000" in concern.message
    assert not run_check("left-out", claims, time="loss_date")
