import numpy as np
import pandas as pd
import pytest

from fraudlab.data.splits import Forward


@pytest.fixture
def repeat_claims(claims, rng):
    """Claims of 600 customers, of whom 90 commit all the frauds."""
    customer_ids = rng.integers(0, 600, len(claims))
    is_fraud = (customer_ids < 90) & (rng.random(len(claims)) < 0.8)
    return claims.assign(customer_id=customer_ids, fraud=is_fraud)


def test_find_duplicate_rows_reports_oversampled_frauds(claims, run_check):
    frauds = claims[claims.fraud]
    oversampled = pd.concat([claims, frauds, frauds], ignore_index=True)
    [concern] = run_check("identical-rows", oversampled.assign(claim_id=oversampled.index))
    assert concern.severity == "serious"


def test_find_duplicate_rows_reports_copies_under_forward_split(claims, run_check):
    frame = pd.concat([claims, claims], ignore_index=True)
    frame["batch_id"] = frame.index
    [concern] = run_check("identical-rows", frame, Forward(), time="batch_id", drop="batch_id")
    assert concern.severity == "serious"
    assert "dataset.group" not in concern.message


def test_overlap_checks_pass_once_copies_are_grouped(claims, find_warnings, run_audit):
    claims["policy_id"] = np.arange(len(claims))
    frame = pd.concat([claims, claims], ignore_index=True)
    check_ids = {"identical-rows", "shared-identifier"}
    assert check_ids <= {concern.check for concern in find_warnings(frame)}
    grouped_concerns = run_audit(frame, group="policy_id").concerns
    assert check_ids.isdisjoint(concern.check for concern in grouped_concerns)


def test_overlap_checks_do_not_warn_of_random_repeats(claims, rng, run_audit):
    frame = claims[["at_fault", "fraud"]].assign(
        night=rng.random(len(claims)) < 0.3, customer_id=rng.integers(0, 1000, len(claims))
    )
    [concern] = run_audit(frame).concerns
    assert (concern.check, concern.severity) == ("identical-rows", "note")


@pytest.mark.parametrize("group", [None, "customer_id"])
def test_find_shared_identifiers_ignores_forward_split(repeat_claims, group, run_audit, run_check):
    concerns = run_audit(repeat_claims, Forward(), time="loss_date", group=group).concerns
    assert not any("dataset.group" in concern.message for concern in concerns)
    assert run_check("shared-identifier", repeat_claims)


def test_find_shared_identifiers_override_retains_current_group(
    repeat_claims, rng, run_check, parse_override
):
    vehicle_ids = repeat_claims.customer_id * 2 + rng.integers(0, 2, len(repeat_claims))
    frame = repeat_claims.assign(vehicle_id=vehicle_ids)
    [concern] = run_check("shared-identifier", frame, group="vehicle_id")
    assert parse_override(concern, "group") == ["vehicle_id", "customer_id"]


def test_find_shared_identifiers_omits_override_that_links_all_claims(
    repeat_claims, rng, run_check
):
    frame = repeat_claims.assign(rep_id=rng.integers(0, 300, len(repeat_claims)))
    [concern] = run_check("shared-identifier", frame, group="rep_id")
    assert "dataset.group=" not in concern.message
