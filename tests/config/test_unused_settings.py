import pandas as pd
import pytest

from fraudlab.config.sweep_plan import plan_sweep

ORDERS = "order=sample_first,select_first"


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (f"model=gbm sampling=ros {ORDERS}", ["model=gbm,sampling=ros"]),
        (
            f"selection=cst sampling=none,ros {ORDERS}",
            ["sampling=none", "sampling=ros,order=sample_first", "sampling=ros,order=select_first"],
        ),
        ("model=gbm tuning.trials=5,9", ["model=gbm"]),
        ("model=gbm tune=true tuning.trials=5,9", ["tuning.trials=5", "tuning.trials=9"]),
        (
            "uq=mcd,ensemble model.dropout=0.1,0.5",
            ["uq=mcd,model.dropout=0.1", "uq=mcd,model.dropout=0.5", "uq=ensemble"],
        ),
        ("model=gbm threshold.amount=Amount threshold.loss=10,20", ["model=gbm"]),
        ("model=gbm triage.missed=0 triage.confidence=0.9,0.95", ["model=gbm"]),
        ("model=gbm device=cpu,cuda", ["model=gbm"]),
        ("model=rf model.stopping_rounds=0 model.stopping_metric=auc,logloss", ["model=rf"]),
        ("model=logistic protocol.stopping_metric=auc,logloss", ["model=logistic"]),
        (
            "model=gbm protocol.stopping_metric=auc,logloss",
            ["protocol.stopping_metric=auc", "protocol.stopping_metric=logloss"],
        ),
        ("model=logistic model.l2=1,1.0,2", ["model.l2=1", "model.l2=2"]),
        ("model=logistic uq.members=2,3 seed=0,1", ["seed=0", "seed=1"]),
    ],
)
def test_plan_sweep_merges_identical_runs(overrides, expected):
    assert [planned_run.name for planned_run in plan_sweep(overrides.split())] == expected


@pytest.mark.parametrize("stage", ["sampling=smote", "selection=cst"])
def test_run_ignores_order_with_single_stage(run_synthetic, stage):
    first, second = (
        pd.read_parquet(
            run_synthetic("model=logistic", stage, order).folder[0] / "predictions.parquet"
        )
        for order in ("order=sample_first", "order=select_first")
    )
    assert first.equals(second)


def test_run_reports_merged_sweep(run_synthetic):
    summary = run_synthetic(
        "model=logistic", "selection=cst", "sampling=none,ros", ORDERS, "report=true"
    )
    assert len(summary) == 3
    assert list(summary.folder[0].parent.glob("**/*.html"))
