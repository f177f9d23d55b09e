"""A table whose only feature is constant but for one row, which leaves LightGBM no feature."""

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.config.groups import list_options


@pytest.mark.parametrize(
    "overrides",
    [
        "model=gbm,rf,logistic report=true",
        "model=mlp model.epochs=2",
        "model=som model.epochs=2 model.maps=2",
        "model=blend model.budget_seconds=5 report=true",
        "model=gbm uq=ensemble uq.members=2",
        "model=rf tune=true tuning.trials=1 tuning.folds=2",
        f"model=gbm selection={','.join(list_options('selection'))}",
    ],
)
def test_run_gives_chance_auroc_without_splittable_feature(
    tmp_path, quick_overrides, overrides, capfd
):
    row_indices = np.arange(600)
    frame = pd.DataFrame({"flag": row_indices == 1, "fraud": row_indices % 4 == 0}).astype(int)
    frame.to_csv(path := tmp_path / "claims.csv", index=False)
    dataset = ["dataset=file", f"dataset.path={path}", "dataset.target=fraud"]
    summary = fraudlab.run([*quick_overrides, *dataset, *overrides.split()], quiet=True)
    # The one flagged row is worth 0.004 of AUROC if it is a test row.
    assert summary.auroc.tolist() == pytest.approx([0.5] * len(summary), abs=0.005)
    assert "[LightGBM]" not in "".join(capfd.readouterr())
