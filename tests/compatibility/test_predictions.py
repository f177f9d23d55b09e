"""Pinned predictions of fresh fits. Run this file with case names to rewrite their entries."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

import fraudlab

EXPECTED_PATH = Path(__file__).with_name("predictions.json")
TRAINING_PATH = Path(__file__).resolve().parent / "format-1" / "training.csv"
PINNED_ROW_COUNT = 12
# Above float32 rounding on another CPU, and below the effect of another seed.
TOLERANCE = 1e-3

GBM = "model=gbm model.trees=30 model.max_leaves=6 model.learning_rate=0.2"
MLP = "model=mlp model.epochs=4 model.learning_rate=0.01"
CASES = {
    "gbm": GBM,
    "rf": "model=rf model.trees=20 model.max_leaves=8",
    "logistic": "model=logistic",
    "mlp-mcd": f"{MLP} uq=mcd uq.passes=10",
    "mlp-ensemble": f"{MLP} uq=ensemble uq.members=3",
    "mlp-emcd": f"{MLP} uq=emcd uq.members=3 uq.passes=5",
    "som": "model=som model.size=5 model.maps=3 model.epochs=10",
    "blend": "model=blend model.members=3 model.folds=2",
    "bagging": "model=logistic uq=ensemble uq.members=3",
    "ros": "model=logistic sampling=ros",
    "rus": "model=logistic sampling=rus",
    "smote": "model=logistic sampling=smote",
    "ncr": "model=logistic sampling=ncr",
    "cst": "model=logistic selection=cst",
    "gbmvi": "model=logistic selection=gbmvi",
    "relief-smote": "model=logistic selection=relief sampling=smote order=select_first",
    "tuning": "model=logistic tune=true tuning.trials=3 tuning.folds=2",
    "forward": f"{GBM} split=forward dataset.time=claim_date",
    "kfold": "model=logistic split=kfold split.k=3",
    "paper": f"{GBM} protocol=paper split=three_way",
}


def compute_predictions(case, output_directory):
    overrides = [
        "dataset=file",
        f"dataset.path={TRAINING_PATH}",
        "dataset.target=fraud",
        "dataset.id=claim_id",
        f"output_dir={output_directory}",
        "mlflow.enabled=false",
        "report=false",
        "cache=false",
        "workers=1",
        "device=cpu",
        *CASES[case].split(),
    ]
    (run_directory,) = fraudlab.run(overrides, quiet=True).folder
    predictions = pd.read_parquet(run_directory / "predictions.parquet")
    pinned = predictions.query("part == 'test' and fold == 0").nsmallest(PINNED_ROW_COUNT, "row")
    return {"row": pinned.row.tolist(), "score": [round(score, 6) for score in pinned.score]}


def update_expected_predictions(cases):
    expected = json.loads(EXPECTED_PATH.read_text())
    for case in cases:
        with TemporaryDirectory() as output_directory:
            expected[case] = compute_predictions(case, output_directory)
    lines = (f" {json.dumps(case)}: {json.dumps(entry)}" for case, entry in expected.items())
    # A blank line between entries lets git merge changes to adjacent ones.
    EXPECTED_PATH.write_text("{\n" + ",\n\n".join(lines) + "\n}\n")


@pytest.mark.parametrize("case", CASES)
def test_run_reproduces_pinned_predictions(case, tmp_path):
    expected = json.loads(EXPECTED_PATH.read_text())[case]
    actual = compute_predictions(case, tmp_path)
    assert actual["row"] == expected["row"]
    np.testing.assert_allclose(actual["score"], expected["score"], rtol=0, atol=TOLERANCE)


if __name__ == "__main__":
    update_expected_predictions(sys.argv[1:])
