import numpy as np
import pandas as pd
import pytest
import yaml

from fraudlab.atomic_io import read_json
from fraudlab.cli import main
from fraudlab.errors import UserError
from fraudlab.runs import final_fit_job


@pytest.fixture
def claims_path(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"claim": [f"C{index}" for index in range(500)]})
    frame["amount"] = rng.gamma(2, 9, 500).round(1)
    frame["kind"] = rng.choice([*"abcde"], 500)
    frame["filed"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(500), "D")
    frame["fraud"] = rng.random(500) < np.where(frame.kind == "b", 0.9, 0.25)
    frame.to_csv(tmp_path / "claims.csv", index=False)
    return tmp_path / "claims.csv"


@pytest.fixture
def run_study(claims_path, quick_overrides):
    dataset = ["dataset=file", f"dataset.path={claims_path}", "dataset.target=fraud"]
    command = ["study", "best", *dataset, "model.members=3", *quick_overrides]
    return lambda *overrides: main([*command, *overrides])


def find_winner(directory):
    (winner,) = directory.glob("out/study-best-*/winner")
    return winner


def read_config(run_directory):
    return yaml.safe_load((run_directory / "config.yaml").read_text())


def test_run_study_with_time_saves_usable_out_of_time_winner(
    run_study, claims_path, quick_overrides, tmp_path, capsys
):
    assert run_study("dataset.time=filed", "split.test=0.3") == 0
    winner = find_winner(tmp_path)
    config = read_config(winner)
    assert (config["choices"]["split"], config["split"]["test"]) == ("forward", 0.3)
    first_trial = read_json(winner / "run.json")["folds"][0]["search"]["trials"][0]
    assert first_trial["columns"] == "steady"
    assert "(drifting dropped)" in pd.read_csv(winner.parent / "candidates.csv").Columns[0]
    assert read_json(winner / "model/policy.json")["doubts"] == []
    assert "Candidates" in capsys.readouterr().out

    output_path = tmp_path / "scored.csv"
    assert main(["score", str(winner), str(claims_path), "-o", str(output_path)]) == 0
    predictions = pd.read_parquet(winner / "predictions.parquet")
    scores = pd.read_csv(output_path).score
    np.testing.assert_allclose(scores[predictions.row], predictions.score, atol=1e-4)
    assert (predictions.sd > 0).all()
    assert main(["refit", str(winner), str(claims_path), *quick_overrides]) == 0

    (run_record,) = winner.parent.glob("model=*/run.json")
    modification_time = run_record.stat().st_mtime_ns
    assert run_study("dataset.time=filed", "split.test=0.3") == 0
    assert run_record.stat().st_mtime_ns == modification_time


@pytest.mark.parametrize("overrides", [[], ["dataset.drop=[filed]"]], ids=["feature", "dropped"])
def test_run_study_infers_undeclared_time(run_study, tmp_path, capsys, overrides):
    assert run_study(*overrides) == 0
    config = read_config(find_winner(tmp_path))
    assert (config["choices"]["split"], config["dataset"]["time"]) == ("forward", ["filed"])
    assert capsys.readouterr().out.count("500 claims") == 1


def test_run_study_uses_kfold_with_few_late_frauds(run_study, claims_path, tmp_path):
    frame = pd.read_csv(claims_path)
    frame.assign(fraud=frame.index % 25 == 0).to_csv(claims_path, index=False)
    assert run_study("dataset.time=filed", "split.k=2") == 0
    assert read_config(find_winner(tmp_path))["choices"]["split"] == "kfold"


def test_run_study_without_time_divides_budget_among_searches(run_study, claims_path, tmp_path):
    pd.read_csv(claims_path).drop(columns="filed").to_csv(claims_path, index=False)
    assert run_study("split.k=2", "budget_seconds=600") == 0
    winner = find_winner(tmp_path)
    config = read_config(winner)
    record = read_json(winner / "run.json")
    assert config["choices"]["split"] == "kfold"
    assert len({fit["search"]["loss"] for fit in [*record["folds"], record["final_fit"]]}) == 3
    assert 400 < 3 * config["model"]["budget_seconds"] <= 600


def test_run_study_keeps_given_split_and_first_seed(run_study, tmp_path):
    assert run_study("dataset.time=filed", "split=three_way", "seeds=2", "seed=4") == 0
    config = read_config(find_winner(tmp_path))
    assert (config["choices"]["split"], config["seed"]) == ("three_way", 4)


@pytest.mark.parametrize(
    "override",
    [
        "budget_seconds=0",
        "budget_seconds=soon",
        "model.budget_seconds=5",
        "model=gbm",
        "dataset.target=none",
    ],
)
def test_run_study_rejects_invalid_override_before_running(run_study, tmp_path, capsys, override):
    assert run_study(override) == 1
    assert override.partition("=")[0] in capsys.readouterr().err
    assert not list(tmp_path.glob("out/study-*"))


def test_run_study_attempts_failing_final_fit_once(run_study, monkeypatch, tmp_path):
    attempts = []

    def fail_planning(spec, table):
        attempts.append(spec)
        raise UserError("Too few frauds.")

    monkeypatch.setattr(final_fit_job, "plan_final_fit", fail_planning)
    assert run_study("split=three_way", "budget_seconds=2") == 0
    assert len(attempts) == 1
    assert read_json(find_winner(tmp_path) / "run.json")["awaits_final_fit"]
