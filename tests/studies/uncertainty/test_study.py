import numpy as np
import pandas as pd

from fraudlab.atomic_io import read_json
from fraudlab.cli import main
from fraudlab.studies.published_dataset import DATASET_MISMATCH_NOTE

SMALL_MODEL = "dataset=synthetic dataset.rows=800 model.epochs=1 uq.members=2 uq.passes=3"


def test_run_study_reports_means_over_seeds(quick_overrides, tmp_path, capsys):
    # The experiment sweeps the same axes in another order, and no swept threshold is 0.5.
    overrides = "experiment=smoke threshold.decision_sweep.steps=2 tuning.trials=3 seeds=2"
    arguments = [*quick_overrides, *SMALL_MODEL.split(), *overrides.split()]
    assert main(["study", "uncertainty", *arguments]) == 0

    (directory,) = (tmp_path / "out").glob("study-*")
    summary = pd.read_csv(directory / "summary.csv")
    assert len(summary) == 18
    assert summary.optimistic.all()
    means = summary.query("uq == 'ensemble' and sampling == 'smote'").mean_fraud
    cell = pd.read_csv(directory / "table_4.csv")["Mean, fraud"][7]
    assert cell == f"{means.mean():.3f} ±{means.std():.3f} (0.288)"
    assert "tuning.trials" in capsys.readouterr().out  # an unused override

    record = read_json(directory / "study.json")
    assert list(record) == ["caveats", "exhibits", "findings", "winner"]
    assert list(record["exhibits"][0]) == ["name", "title", "headings", "rows", "labels", "note"]
    assert list(record["findings"][0]) == ["claim", "held", "evidence"]
    assert record["exhibits"][0]["note"] == DATASET_MISMATCH_NOTE
    assert record["winner"] == summary.run[summary.query("seed == 0").auroc.idxmax()]
    assert (directory / "winner/model").is_dir()

    predictions = [pd.read_parquet(directory / run / "predictions.parquet") for run in summary.run]
    sensitivities = [(frame.query("label == 1").score >= 0.5).mean() for frame in predictions]
    resampled = np.reshape(sensitivities, (2, 3, 3)).mean(axis=0)[1:]
    (evidence,) = (item["evidence"] for item in record["findings"] if "of 0.5" in item["claim"])
    assert f"to {resampled.min():.3f}–{resampled.max():.3f}" in evidence
    assert "of 2 seeds" in evidence


def test_run_study_rejects_override_of_its_axis(quick_overrides, capsys):
    assert main(["study", "uncertainty", *quick_overrides, "uq=mcd"]) == 1
    assert "sets uq" in capsys.readouterr().err
