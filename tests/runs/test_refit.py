import numpy as np
import pandas as pd
import pytest

from fraudlab.errors import UserError
from fraudlab.runs.refit import plan_refit


def test_plan_refit_does_not_offer_post_report_column(run_on_claims, generate_claims, tmp_path):
    claims = generate_claims(800)
    closed_dates = (claims.claim_date + pd.Timedelta(days=40)).where(claims.fraud == 1)
    run_directory = run_on_claims(claims.assign(siu_closed_date=closed_dates)).folder[0]
    plan = plan_refit(run_directory, tmp_path / "claims.csv")
    assert "siu_closed_date" in plan.planned_run.config["dataset"]["drop"]
    assert "dataset.keep" not in " ".join(plan.notes)


def test_plan_refit_orders_claims_by_dropped_date(run_on_claims, generate_claims, tmp_path):
    summary = run_on_claims(generate_claims(800), "model=logistic dataset.drop=[claim_date]")
    plan = plan_refit(summary.folder[0], tmp_path / "claims.csv")
    assert plan.planned_run.spec.dataset.load().timeline.columns == ("claim_date",)


def test_plan_refit_with_too_few_frauds_asks_for_earlier_claims(
    run_on_claims, generate_claims, tmp_path
):
    run_directory = run_on_claims(generate_claims(800)).folder[0]
    path = tmp_path / "month.csv"
    labels = (np.arange(200) < 2).astype(int)
    generate_claims(200, seed=1).assign(fraud=labels).to_csv(path, index=False)
    with pytest.raises(UserError, match=r"2 frauds.*earlier claims"):
        plan_refit(run_directory, path)
