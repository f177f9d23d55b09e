import pytest
import yaml

from fraudlab.atomic_io import read_json
from fraudlab.errors import UserError
from fraudlab.runs.console import Console
from fraudlab.search.tuning import Tuning, TuningResult
from fraudlab.studies.bagging_boosting import study
from fraudlab.studies.bagging_boosting.planning import plan_grid
from fraudlab.studies.context import StudyContext
from fraudlab.studies.published_dataset import DATASET_MISMATCH_NOTE

SMALL_OVERRIDES = [
    *("dataset=synthetic", "dataset.rows=400", "dataset.fraud_rate=0.25", "model.trees=10"),
    *("workers=1", "mlflow.enabled=false"),
]


def run_study(output_directory, *overrides):
    overrides = [*SMALL_OVERRIDES, f"output_dir={output_directory}", *overrides]
    context = StudyContext("bagging-boosting", overrides, "study", Console(quiet=True))
    assert study.run_study(context)
    (directory,) = output_directory.glob("study-*")
    return directory


def test_run_study_selects_winner_on_validation_rows(tmp_path):
    # Only the runs with a selector have the key selection.keep.
    overrides = ["protocol=strict", "tuning.trials=1", "tuning.folds=2", "selection.keep=6"]
    directory = run_study(tmp_path, *overrides)

    selector_run = read_json(directory / "model=rf,sampling=none,selection=cst/run.json")
    assert len(selector_run["folds"][0]["selection"]["kept"]) == 6
    record = read_json(directory / "study.json")
    tables = {table["name"]: table for table in record["exhibits"]}
    assert list(tables) == ["tuning", "table_6", "winners", "table_7"]
    assert len(tables["table_6"]["rows"]) == 40
    assert DATASET_MISMATCH_NOTE in tables["table_7"]["note"]
    assert not any("0.895" in hypothesis["claim"] for hypothesis in record["findings"])

    metrics = {path.parent.name: read_json(path) for path in directory.glob("model=*/metrics.json")}
    max_auroc = max(run_metrics["validation_auroc"] for run_metrics in metrics.values())
    assert read_json(directory / "winner/metrics.json")["validation_auroc"] == max_auroc
    baseline_auroc = metrics["model=gbm,sampling=none,selection=none"]["auroc"]
    assert tables["table_6"]["rows"][0][2] == f"{baseline_auroc:.3f} (0.832)"


@pytest.mark.parametrize(
    ("overrides", "expected_depths"),
    [("", [1, 1]), ("protocol=strict", [1, 2]), ("protocol=strict tune_per=model", [1, 1])],
)
def test_run_study_applies_tuning_of_each_seed(overrides, expected_depths, tmp_path, monkeypatch):
    def search_by_seed(self, spec, *arguments):
        return TuningResult({"max_depth": spec.seed + 1}, 0.8, 0.7)

    def plan_gbm_baselines(context):
        return plan_grid(context, context.seeds, ["gbm"])

    monkeypatch.setattr(Tuning, "search", search_by_seed)
    monkeypatch.setattr(study, "plan_table_6", plan_gbm_baselines)
    monkeypatch.setattr(study, "_publish_study", lambda *arguments: None)

    directory = run_study(tmp_path, "seeds=2", "report=false", *overrides.split())

    config_paths = sorted(directory.glob("seed=*/config.yaml"))
    configs = [yaml.safe_load(path.read_text()) for path in config_paths]
    assert [config["model"]["max_depth"] for config in configs] == expected_depths
    assert not any(config["tune"] for config in configs)


@pytest.mark.parametrize(
    "override", ["order=select_first", "model=rf", "tune_per=run", "split=kfold", "selection.kep=3"]
)
def test_run_study_rejects_invalid_override_before_running(override, tmp_path):
    with pytest.raises(UserError, match=override.partition("=")[0]):
        run_study(tmp_path, "protocol=strict", override)
    assert not any(tmp_path.iterdir())
