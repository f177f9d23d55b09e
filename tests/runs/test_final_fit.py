import json

import numpy as np
import pandas as pd
import pytest

import fraudlab


def read_record(run_directory):
    return json.loads((run_directory / "run.json").read_text())


def count_cleared(run_directory, claims):
    return (fraudlab.load(run_directory).score(claims, reasons=0).decision == "clear").sum()


@pytest.mark.parametrize(
    "overrides",
    ["", "dataset.time=claim_date", "split=kfold split.k=2", "protocol=paper"],
)
def test_saved_thresholds_come_from_the_latest_claims(run_on_claims, generate_claims, overrides):
    claims = generate_claims(4000)
    shuffled = claims.sample(frac=1, random_state=0)
    model = fraudlab.load(run_on_claims(shuffled, f"model=logistic {overrides}").folder[0])
    reference = model.policy.reference
    latest_score = model.score(claims[-800:], reasons=0).score
    np.testing.assert_allclose(np.sort(reference.score), np.sort(latest_score), atol=1e-6)
    assert reference.drift_margin > 0
    assert len(model.provenance.training_hashes) == 3200


def test_final_fit_omits_calendar_features(run_on_claims, generate_claims):
    claims = generate_claims(4000)
    claims.loc[claims.claim_date.dt.month == 7, "fraud"] = 0
    run_directory = run_on_claims(claims, "model=gbm split=forward dataset.time=claim_date").folder[
        0
    ]
    model = fraudlab.load(run_directory)
    assert {"x0", "x1", "x2"} <= {*model.scorer.selected_features}
    assert "'month of claim_date'" in read_record(run_directory)["notes"][-1]
    # The same claim on the same weekday, in July and in December.
    july, december = (claims[:200].assign(claim_date=day) for day in ("2021-07-05", "2021-12-06"))
    assert list(model.score(july).score) == list(model.score(december).score)


def test_sweep_fits_only_the_winner_again(run_on_claims, generate_claims):
    claims, later = generate_claims(4000), generate_claims(500, seed=1, start="2021-06-01")
    overrides = "model=logistic dataset.drop=x1 sampling=none,rus seed=0,1"
    summary = run_on_claims(claims, overrides)
    best_sampling = summary.groupby("sampling").deciding_auroc.mean().idxmax()
    is_winner = (summary.sampling == best_sampling) & (summary.seed == "0")
    assert [count_cleared(run, later) > 0 for run in summary.folder] == list(is_winner)
    assert (summary.clear_share > 0).any()
    other_run = summary.folder[~is_winner].iloc[0]
    assert "only for its winner" in fraudlab.load(other_run).score(later).attrs["notes"][0]
    manifest = summary.folder[is_winner].iloc[0] / "model" / "pipeline.json"
    modified_time = manifest.stat().st_mtime_ns
    run_on_claims(claims, overrides)
    assert manifest.stat().st_mtime_ns == modified_time


@pytest.mark.parametrize(("overrides", "expected"), [("", False), ("split=kfold split.k=2", True)])
def test_independent_claims_need_a_final_fit_only_under_kfold(
    run_on_claims, generate_claims, overrides, expected
):
    claims = generate_claims(4000).drop(columns="claim_date")
    claims["policy_id"] = [f"P{index % 1500}" for index in range(4000)]
    run_directory = run_on_claims(claims, f"model=logistic {overrides}").folder[0]
    model = fraudlab.load(run_directory)
    assert ("final_fit" in read_record(run_directory)) == expected
    assert len(model.provenance.held_out_hashes) >= len(model.policy.reference.score) > 500
    assert not model.policy.assumption_violations


def test_final_fit_separates_undeclared_rings(run_on_claims, generate_claims):
    claimants = generate_claims(2000).drop(columns="claim_date")
    claimants["claimant_id"] = [f"P{index}" for index in claimants.index]
    claims = pd.concat([claimants] * 3, ignore_index=True)
    model = fraudlab.load(run_on_claims(claims).folder[0])
    assert model.policy.reference.design_effect == pytest.approx(3)
    assert not np.isin(model.provenance.held_out_hashes, model.provenance.training_hashes).any()
    assert model.policy.reference.fraud_count >= 3 * 45


def test_failed_final_fit_leaves_a_model_that_clears_nothing(run_on_claims, generate_claims):
    claims = generate_claims(6000)
    claims.loc[1200:, "fraud"] = 0
    claims.loc[:1200, "fraud"] = (claims.x0 > 0.5).astype(int)
    summary = run_on_claims(claims)
    assert summary.status[0] == "finished"
    assert summary.clear_share[0] > 0
    assert count_cleared(summary.folder[0], claims) == 0
