"""End-to-end properties of runs with the packaged configs."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import fraudlab
from fraudlab.cache import Cache
from fraudlab.cli import main
from fraudlab.config.groups import list_options
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.runs.job import Job

SMALL_NETWORK_OVERRIDES = ("model.epochs=2", "uq.members=3", "uq.passes=5")
REQUIRED_METRICS = (
    "accuracy sensitivity specificity USen USpe UPre UAcc TC TU FC FU auroc auprc brier ece "
    "threshold uncertainty_threshold mean_legit mean_fraud sd_legit sd_fraud fit_seconds "
    "predict_seconds validation_auroc"
)
EXTRA_TREES_CONFIG = """\
_target_: fraudlab.models.estimator.Estimator
estimator: {_target_: sklearn.ensemble.ExtraTreesClassifier, n_estimators: 5, max_depth: 4}
"""


def read_predictions(run_directory):
    return pd.read_parquet(run_directory / "predictions.parquet")


def format_sweep_override(group):
    return f"{group}={','.join(list_options(group))}"


@pytest.mark.parametrize(
    "overrides",
    [
        (format_sweep_override("sampling"), "model=logistic"),
        (format_sweep_override("selection"), "model=logistic"),
        ("model=gbm,rf", "sampling=smote", "selection=cst", "order=sample_first,select_first"),
        *((f"model={model}",) for model in list_options("model") if model != "mlp"),
        (format_sweep_override("uq"), *SMALL_NETWORK_OVERRIDES),
        ("model=gbm,logistic", "uq=ensemble", "uq.members=3"),
        (format_sweep_override("split"), "model=logistic", "dataset.time=[Year,Month]"),
    ],
    ids=" ".join,
)
def test_run_logs_metrics_and_saves_reproducible_model(run_synthetic, overrides):
    summary = run_synthetic(*overrides)
    assert summary.error.isna().all(), summary.error.dropna().tolist()
    table = plan_sweep(["dataset.rows=1500"])[0].spec.dataset.load()
    for run_directory in summary.folder:
        metrics = json.loads((run_directory / "metrics.json").read_text())
        rows = read_predictions(run_directory)
        assert all(metrics[name] is not None for name in REQUIRED_METRICS.split())
        test = rows[rows.part == "test"]
        assert metrics["TC"] + metrics["TU"] + metrics["FC"] + metrics["FU"] == len(test)
        assert metrics["accuracy"] == pytest.approx((test.flagged == test.label).mean())
        assert (table.labels[rows.row] == rows.label).all()
        if rows.fold.nunique() == 1:
            assert rows.row.is_unique
            assert (rows.flagged == (rows.score >= metrics["threshold"])).all()
        if (
            rows.fold.nunique() == 1
            and '"final_fit"' not in (run_directory / "run.json").read_text()
        ):
            saved = fraudlab.load(run_directory).scorer.predict_rows(table, rows.row.to_numpy())
            np.testing.assert_allclose(saved.score, rows.score, atol=1e-6)


def test_run_predictions_depend_only_on_seed(run_synthetic):
    def run_with_seed(seed):
        summary = run_synthetic(
            "uq=emcd", "sampling=smote", "cache=false", f"seed={seed}", *SMALL_NETWORK_OVERRIDES
        )
        return read_predictions(summary.folder[0])

    assert run_with_seed(0).equals(run_with_seed(0))
    assert not run_with_seed(0).score.equals(run_with_seed(1).score)


def test_run_uses_same_test_rows_for_every_sampler_and_protocol(run_synthetic):
    summary = run_synthetic(
        format_sweep_override("sampling"), "protocol=strict,paper", "model=logistic"
    )
    test_row_sets = {
        tuple(read_predictions(run_directory).query("part == 'test'").row)
        for run_directory in summary.folder
    }
    assert len(test_row_sets) == 1
    assert len(test_row_sets.pop()) == 450


def test_run_marks_as_many_claims_uncertain_as_misclassified(run_synthetic):
    rows = read_predictions(
        run_synthetic("uq=mcd", "sampling=ros", *SMALL_NETWORK_OVERRIDES).folder[0]
    )
    rows = rows[rows.part == "validation"]
    error_count = (rows.flagged != rows.label).sum()
    assert rows.uncertain.sum() == rows.uncertain_sd.sum() == error_count > 0


@pytest.mark.parametrize(
    "split_overrides",
    [("split=holdout",), ("split=forward",), ("split=kfold", "split.k=2")],
    ids=lambda overrides: overrides[0],
)
@pytest.mark.parametrize(
    ("overrides", "uses_test_labels"),
    [
        (("uq=emcd", "sampling=smote", *SMALL_NETWORK_OVERRIDES), False),
        (("model=gbm", "sampling=ncr", "selection=gbmvi"), False),
        (("model=logistic", "tune=true", "tuning.trials=2", "tuning.folds=2"), False),
        (("model=gbm", "selection=cst", "protocol=paper"), True),
    ],
    ids=["emcd", "gbm", "tuning", "paper"],
)
def test_job_predictions_ignore_test_labels_under_strict(
    split_overrides, overrides, uses_test_labels, tmp_path, monkeypatch
):
    """Only the first fold is compared: other folds and the saved model may learn from its rows."""
    (planned_run,) = plan_sweep(["dataset.rows=1500", *split_overrides, *overrides])
    table = planned_run.spec.dataset.load()
    folds = planned_run.spec.split.make_folds(table, 0)
    # A stratified split would otherwise change with the labels.
    monkeypatch.setattr(type(planned_run.spec.split), "make_folds", lambda self, table, seed: folds)
    flipped_labels = table.labels.copy()
    flipped_labels[folds[0].test] ^= 1

    def run_first_fold(name, labels):
        result = Job(planned_run, replace(table, labels=labels)).run(tmp_path / name, Cache())
        assert result.error is None
        rows = read_predictions(result.directory).query("fold == 0").drop(columns="label")
        assert (rows.part == "test").sum() == len(folds[0].test)
        record = json.loads((result.directory / "run.json").read_text())["folds"][0]
        return rows, (record["threshold"], record["uncertainty_thresholds"])

    original_rows, original_thresholds = run_first_fold("original", table.labels)
    flipped_rows, flipped_thresholds = run_first_fold("flipped", flipped_labels)
    assert original_rows.equals(flipped_rows) != uses_test_labels
    assert (original_thresholds == flipped_thresholds) != uses_test_labels


def test_run_scores_chance_auroc_on_shuffled_labels(quick_overrides, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2400, 6)).round(2), columns=list("abcdef"))
    frame["kind"] = rng.choice(list("xyz"), len(frame))
    frame["fraud"] = rng.permutation((frame.a > 0.85).astype(int))
    frame.to_csv(tmp_path / "claims.csv", index=False)
    dataset_overrides = [
        "dataset=file",
        f"dataset.path={tmp_path / 'claims.csv'}",
        "dataset.target=fraud",
    ]
    for group in ("sampling", "selection"):
        summary = fraudlab.run(
            [*quick_overrides, *dataset_overrides, "model=gbm", format_sweep_override(group)],
            quiet=True,
        )
        # With about 140 test frauds, chance alone has an SD of 0.027.
        assert (summary.auroc - 0.5).abs().max(skipna=False) < 0.09


def test_run_marks_synthetic_and_optimistic_outputs(run_synthetic):
    summary = run_synthetic("model=logistic", "protocol=paper")
    run_directory = summary.folder[0]
    stored = pd.read_csv(run_directory.parent / "summary.csv")
    for caveat in ("synthetic", "optimistic"):
        assert stored[caveat].all()
        assert caveat.encode() in pq.read_schema(run_directory / "predictions.parquet").metadata
        for name in ("metrics.json", "curves.json", "run.json", "model/pipeline.json"):
            assert f'"{caveat}"' in (run_directory / name).read_text()
    assert not run_synthetic("model=logistic").optimistic.any()


def test_run_saves_scikit_learn_estimator_for_score_explain_and_refit(
    generate_claims, quick_overrides, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    generate_claims(1500).to_csv("claims.csv", index=False)
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/extra_trees.yaml").write_text(EXTRA_TREES_CONFIG)
    dataset = ["dataset=file", "dataset.path=claims.csv", "dataset.target=fraud"]
    overrides = [*quick_overrides, *dataset, "dataset.time=claim_date", "model=extra_trees"]
    (run_directory,) = fraudlab.run(overrides, config_dir="mine", quiet=True).folder

    new_claims = generate_claims(1500, seed=1, start="2021-01-01")
    new_claims.to_csv("new.csv", index=False)
    scored = fraudlab.load(run_directory).score("new.csv", keep=["x0"], reasons=0)
    # Without a signal, the correlation over 1,500 rows has an SD of 0.026.
    assert scored.score.corr(scored.x0.astype(float)) > 0.1
    assert main(["explain", str(run_directory), "new.csv", "--row", "2", "-o", "claim.json"]) == 0
    assert main(["refit", str(run_directory), "new.csv", "--config-dir", "mine"]) == 0
