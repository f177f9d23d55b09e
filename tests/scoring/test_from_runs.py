"""Scoring and refitting the models that real runs save."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

import fraudlab
from fraudlab import UserError
from fraudlab.cli import main
from fraudlab.evaluation.triage import Triage
from fraudlab.runs.final_fit import plan_final_fit
from fraudlab.runs.refit import plan_refit
from fraudlab.scoring.serving import PyfuncModel

NUMERIC_COLUMNS = ["score", "probability", "entropy", "sd", "mutual_information"]
NETWORKS = "model=mlp model.epochs=2 uq.members=3 uq.passes=10"


def generate_claims(row_count, seed=0, strength=2.0):
    rng = np.random.default_rng(seed)
    risk, sex = rng.normal(size=row_count), rng.choice(["F", "M"], row_count)
    fraud = rng.random(row_count) < 1 / (1 + np.exp(2 - strength * risk))
    return pd.DataFrame(
        {
            "claim_id": [f"C{index:05}" for index in range(row_count)],
            "risk": risk.round(3),
            "region": rng.choice(["north", "south", "east"], row_count),
            "sex": sex,
            "amount": rng.integers(100, 20_000, row_count),
            "year": 2020 + np.arange(row_count) * 10 // row_count,
            "fraud": fraud.astype(int),
        }
    )


@pytest.fixture
def fit_run(run_on_claims):
    """Return a function that runs on a DataFrame, and returns the run's directory."""
    return lambda *arguments: Path(run_on_claims(*arguments).folder[0])


def read_test_predictions(directory):
    return pd.read_parquet(directory / "predictions.parquet").query("part == 'test'")


def get_score_notes(directory, frame):
    return " ".join(fraudlab.load(directory).score(frame).attrs["notes"])


@pytest.mark.parametrize(
    "overrides",
    [*(f"{NETWORKS} uq={uq}" for uq in ("mcd", "ensemble", "emcd")), "model=gbm", "model=rf"],
)
def test_score_matches_run_predictions_in_any_batch(fit_run, overrides):
    frame = generate_claims(2000).drop(columns="year")
    directory = fit_run(frame, overrides)
    predictions, model = (
        read_test_predictions(directory).sample(frac=1, random_state=0),
        fraudlab.load(directory),
    )
    scored = model.score(frame.iloc[predictions.row])
    np.testing.assert_allclose(scored[NUMERIC_COLUMNS], predictions[NUMERIC_COLUMNS], atol=1e-5)
    assert list(scored.decision) == list(predictions.decision)
    assert list(scored.flagged) == list(predictions.flagged)
    assert {*scored.decision} == {"clear", "review", "investigate"}
    alone = pd.concat(model.score(frame.loc[[row]]) for row in scored.index[:3])
    pd.testing.assert_frame_equal(alone, scored[:3], atol=1e-5)


def test_score_investigates_riskiest_claims_up_to_capacity(fit_run, tmp_path):
    directory, claims = fit_run(generate_claims(2000)), generate_claims(400, seed=1)
    model = fraudlab.load(directory)
    riskiest = claims.loc[model.score(claims, top=10).index]
    assert list(model.score(riskiest).decision) == ["investigate"] * 10
    limited = model.score(riskiest[::-1], capacity=3)
    assert list(limited.decision) == ["review"] * 7 + ["investigate"] * 3
    assert "fill the capacity" in limited.notes.iloc[0]
    riskiest.to_csv(tmp_path / "risky.csv", index=False)
    arguments = [directory, tmp_path / "risky.csv", "--capacity", "4", "-o", tmp_path / "list.csv"]
    assert main(["score", *map(str, arguments)]) == 0
    assert (pd.read_csv(tmp_path / "list.csv").decision == "investigate").sum() == 4
    served = PyfuncModel(model)
    assert (served.predict(riskiest, {"capacity": 0}).decision == "investigate").sum() == 10
    assert (served.predict(riskiest, {"capacity": 2}).decision == "investigate").sum() == 2


def test_score_needs_only_selected_columns(fit_run):
    frame = generate_claims(1000)
    model = fraudlab.load(fit_run(frame, "model=logistic selection=cst"))
    assert len(model.scorer.selected_features) < 5
    assert list(model.score(frame[[*model.scorer.selected_features]]).score) == list(
        model.score(frame).score
    )


def test_run_saves_triage_settings(fit_run):
    frame = generate_claims(3000)
    directory = fit_run(
        frame, "model=logistic triage.missed=0.2 triage.confidence=0.99 triage.budget=0.1"
    )
    model = fraudlab.load(directory)
    assert model.policy.triage == Triage(missed=0.2, confidence=0.99, budget=0.1)
    validation = pd.read_parquet(directory / "predictions.parquet").query("part == 'validation'")
    assert (validation.decision == "investigate").mean() == pytest.approx(0.1, abs=0.003)
    assert 0.05 < (validation.query("label == 1").decision == "clear").mean() < 0.2
    with pytest.raises(UserError, match=r"triage\.missed"):
        fit_run(frame, "model=logistic triage.missed=5")


def test_score_omits_training_claims_from_metrics_but_not_chance_matches(fit_run):
    claims = generate_claims(1000).drop(columns="year")
    directory = fit_run(claims)
    assert "omit the 560 claims" in get_score_notes(directory, claims)
    assert "On 440 labelled claims" in get_score_notes(directory, claims)
    assert "On 1,000 labelled claims" in get_score_notes(directory, generate_claims(1000, seed=1))
    directory = fit_run(claims, "model=logistic dataset.keep=[region,sex]")
    assert "On 900 labelled claims" in get_score_notes(directory, generate_claims(900, seed=1))


def test_saved_model_holds_no_training_claim(fit_run):
    claims = generate_claims(1000)
    model = fraudlab.load(fit_run(claims))
    real_rows = {*map(tuple, model.read(claims).claims().values)}
    assert not real_rows & {*map(tuple, model.scorer.background.values)}


def test_score_states_bound_for_detected_frauds_with_blank_negatives(fit_run):
    claims = generate_claims(3000)
    assert "5% of frauds are cleared" in get_score_notes(fit_run(claims), claims)
    marked = claims.assign(fraud=claims.fraud.map({1: "yes", 0: ""}))
    directory = fit_run(marked, "model=logistic dataset.negative=blank")
    assert "5% of detected frauds are cleared" in get_score_notes(directory, claims)


def test_score_notes_level_that_pandas_read_as_missing(fit_run, tmp_path):
    directory = fit_run(generate_claims(600).replace("east", "None"))
    assert "keep_default_na" in get_score_notes(directory, pd.read_csv(tmp_path / "claims.csv"))
    assert "keep_default_na" not in get_score_notes(directory, tmp_path / "claims.csv")


def test_score_notes_weak_model(fit_run):
    frame = generate_claims(4000, strength=0)
    assert "too weak" in get_score_notes(fit_run(frame), frame)


def test_score_notes_drift_and_violated_bound(fit_run):
    directory, new = fit_run(generate_claims(3000)), generate_claims(1000, seed=1)
    baseline_notes = get_score_notes(directory, new)
    assert "No drift" in baseline_notes
    assert "AUROC" in baseline_notes
    assert "does not hold" not in baseline_notes
    assert "too weak" not in baseline_notes
    assert "region (PSI" in get_score_notes(directory, new.assign(region="east"))
    assert "does not hold" in get_score_notes(directory, new.assign(risk=-new.risk))
    assert "AUROC" not in get_score_notes(directory, new.drop(columns="fraud"))


def test_score_does_not_flag_later_year_as_outlier(fit_run):
    frame = generate_claims(3000)
    model = fraudlab.load(fit_run(frame, "model=gbm dataset.time=year"))
    assert "clear" in {*model.score(frame.assign(year=2060)).decision}


def test_score_with_unsupervised_model(fit_run):
    flags = pd.DataFrame(np.random.default_rng(0).random((600, 12)) < 0.3).add_prefix("flag ")
    directory = fit_run(flags.astype(int), "model=som dataset.target=none triage.budget=0.2")
    predictions = pd.read_parquet(directory / "predictions.parquet")
    assert predictions[["label", "probability"]].isna().all(axis=None)
    assert 0.15 < predictions.query("part == 'validation'").flagged.mean() <= 0.2
    metrics = json.loads((directory / "metrics.json").read_text())
    assert [metrics[name] for name in ("auroc", "TC", "brier", "frauds")] == [None] * 4
    scored = fraudlab.load(directory).score(flags.astype(int))
    assert {*scored.decision} == {"review", "investigate"}
    assert scored.probability.isna().all()
    assert "suspicion" in scored


def test_score_ranks_by_saving_with_dropped_amount_column(fit_run, tmp_path, capsys):
    frame = generate_claims(2000)
    directory = fit_run(
        frame, "model=logistic threshold=cost threshold.amount=amount dataset.drop=amount"
    )
    predictions = read_test_predictions(directory)
    saving = (
        predictions.flagged * (predictions.label * frame.amount[predictions.row].to_numpy() - 500)
    ).mean()
    logged = json.loads((directory / "metrics.json").read_text())["expected_saving"]
    assert logged == pytest.approx(saving)
    top = fraudlab.load(directory).score(frame, top=20, keep=["amount"])
    np.testing.assert_allclose(top.expected_saving, top.probability * top.amount - 500, atol=0.01)
    assert top.expected_saving.is_monotonic_decreasing
    assert main(["score", str(directory), str(tmp_path / "claims.csv")]) == 0
    assert f"expected saving {top.expected_saving.iloc[0]:,.0f}" in capsys.readouterr().out
    with pytest.raises(UserError, match=r"threshold\.amount names 'région'"):
        fit_run(
            frame.rename(columns={"region": "région"}), "model=logistic threshold.amount=région"
        )


def test_run_excludes_protected_columns_and_reports_rates(fit_run):
    frame = generate_claims(2000)
    directory = fit_run(frame, "model=logistic dataset.protected=[sex,amount]")
    assert not {"sex", "amount"} & {*fraudlab.load(directory).scorer.selected_features}
    columns = json.loads((directory / "fairness.json").read_text())["columns"]
    predictions = read_test_predictions(directory)
    women = predictions[frame.sex[predictions.row].to_numpy() == "F"]
    rates = next(group for group in columns["sex"] if group["group"] == "F")
    assert rates["flag_rate"]["rate"] == pytest.approx(women.flagged.mean())
    assert rates["miss_rate"]["rate"] == pytest.approx(1 - women.query("label == 1").flagged.mean())
    assert rates["false_alarm_rate"]["of"] == (women.label == 0).sum()
    assert [group["claims"] for group in columns["amount"]] == pytest.approx([150] * 4, abs=2)


@pytest.mark.parametrize(
    ("time", "step"), [(["dataset.time=year"], -1), ([], -1), (["dataset.time=null"], 1)]
)
def test_refit_calibrates_on_newest_claims(fit_run, quick_overrides, tmp_path, time, step):
    directory = fit_run(generate_claims(1000), "model=logistic sampling=ros protocol=paper")
    newer = generate_claims(2000, seed=1)
    newer[::step].to_csv(tmp_path / "newer.csv", index=False)
    assert (
        main(["refit", str(directory), str(tmp_path / "newer.csv"), *quick_overrides, *time]) == 0
    )
    (refitted,) = tmp_path.glob("out/*/refit")
    model = fraudlab.load(refitted)
    newest = model.score(newer[-400:]).score
    np.testing.assert_allclose(np.sort(model.policy.reference.score), np.sort(newest), atol=1e-6)
    assert not model.policy.assumption_violations
    assert yaml.safe_load((refitted / "config.yaml").read_text())["choices"]["sampling"] == "ros"


def test_plan_refit_reports_new_and_missing_columns(fit_run, tmp_path):
    directory, newer = (
        fit_run(generate_claims(300)),
        generate_claims(300, seed=1).drop(columns="region"),
    )
    newer.assign(repaid=newer.fraud * 900).rename(columns=str.upper).to_csv(tmp_path / "newer.csv")

    def plan_features(*overrides):
        plan = plan_refit(directory, tmp_path / "newer.csv", overrides)
        fields = plan.planned_run.spec.dataset.load().fields
        return {field.name for field in fields if field.is_feature}, " ".join(plan.notes)

    features, notes = plan_features()
    assert features == {"RISK", "SEX", "AMOUNT", "YEAR"}
    assert "'REPAID'" in notes
    assert "without 'region'" in notes
    assert "REPAID" in plan_features("dataset.keep=null")[0]
    assert plan_features("dataset.protected=[sex]")[0] == {"RISK", "AMOUNT", "YEAR"}
    directory = fit_run(generate_claims(300), "model=logistic dataset.protected=[sex]")
    assert plan_features("dataset.use_protected=true")[0] == features


def test_plan_refit_refuses_untrusted_class(fit_run, tmp_path):
    directory = fit_run(generate_claims(300))
    config = yaml.safe_load((directory / "config.yaml").read_text())
    config["sampling"] = {"_target_": "imblearn.over_sampling.SVMSMOTE"}
    (directory / "config.yaml").write_text(yaml.safe_dump(config))
    with pytest.raises(UserError, match=r"--trust imblearn\.over_sampling\.SVMSMOTE"):
        plan_refit(directory, tmp_path / "claims.csv")


def test_gbm_clears_third_of_real_claims_within_bound(real_data_directory, quick_overrides):
    # The bound holds with high probability over splits, so the mean is tested.
    summary = fraudlab.run(
        [*quick_overrides, "dataset=oracle", "model=gbm", "seed=0,1,2,3,4"], quiet=True
    )
    assert summary.clear_share.mean() >= 0.35
    assert summary.clear_frauds.mean() <= 0.05


def test_plan_refit_keeps_earlier_claims_of_repeated_groups(fit_run, tmp_path):
    frame = generate_claims(1000).assign(holder=np.arange(1000) % 100)
    directory = fit_run(frame, "model=logistic dataset.group=holder dataset.time=year")
    spec = plan_refit(directory, tmp_path / "claims.csv").planned_run.spec
    fold = plan_final_fit(spec, spec.dataset.load()).fold
    assert len(fold.train) + len(fold.validation) == 1000
    with pytest.raises(UserError, match=r"dataset\.path"):
        plan_refit(directory, tmp_path / "claims.csv", ["dataset.path=other.csv"])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_score_cuda_model_on_cpu(fit_run, tmp_path):
    directory = fit_run(
        generate_claims(1000).drop(columns="year"), f"{NETWORKS} uq=emcd device=cuda"
    )
    command = ["score", directory, tmp_path / "claims.csv", "-o", tmp_path / "scored.csv"]
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-m", "fraudlab", *command], env=no_gpu, check=True)
    predictions, scored = read_test_predictions(directory), pd.read_csv(tmp_path / "scored.csv")
    np.testing.assert_allclose(scored.score[predictions.row], predictions.score, atol=1e-4)
