"""Write the fixtures of `format-1/` into the current directory. Run it with commit 7e1ae38."""

import contextlib
import gzip
import io
import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from fraudlab.runs.catalogue import groups, options

import fraudlab
from fraudlab.cli import main

DATASET = (
    "dataset=file dataset.path=training.csv dataset.target=fraud dataset.id=claim_id "
    "dataset.time=claim_date workers=1"
)
SWEEP = (
    "model=gbm model.trees=20 model.max_leaves=6 model.learning_rate=0.2 split=forward "
    "dataset.protected=[sex] sampling=none,smote"
)
MODELS = {
    "logistic": "model=logistic split=kfold split.k=3",
    "rf": "model=rf model.trees=20 model.max_leaves=6 selection=cst selection.keep=5",
    "som": "model=som model.size=5 model.maps=3 model.epochs=10",
    "blend": "model=blend model.members=3 model.folds=2",
}
UNTRACKED = "report=false mlflow.enabled=false workers=1"
NEUTRAL_DIRECTORY = "/project"


def generate_claims(row_count, *, first_day, day_count, seed):
    rng = np.random.default_rng(seed)
    days = np.sort(rng.integers(day_count, size=row_count))
    claims = pd.DataFrame(
        {
            "claim_id": [f"C{seed}{index:05d}" for index in range(row_count)],
            "claim_date": pd.Timestamp(first_day) + pd.to_timedelta(days, unit="D"),
            "region": rng.choice(["north", "south", "east", "west"], row_count),
            "cover": rng.choice(["liability", "collision", "all perils"], row_count),
            "witness": rng.choice(["yes", "no"], row_count),
            "past_claims": rng.choice(["none", "1", "2 to 4", "more than 4"], row_count),
            "sex": rng.choice(["female", "male"], row_count),
            "age": pd.array(rng.integers(18, 80, row_count), dtype="Int64"),
            "amount": rng.lognormal(8, 0.7, row_count).round(2),
        }
    )
    log_odds = (
        -3.4
        + 1.8 * (claims.cover == "all perils")
        + 1.4 * (claims.witness == "no")
        + 0.6 * (claims.region == "east")
        + 1.2 * (np.log(claims.amount) - 8)
        - 0.03 * (claims.age.astype(float) - 48)
    )
    claims["fraud"] = (rng.random(row_count) < 1 / (1 + np.exp(-log_odds))).astype(int)
    claims.loc[rng.random(row_count) < 0.05, "age"] = pd.NA
    return claims


def write_tables():
    training = generate_claims(1600, first_day="2021-01-01", day_count=730, seed=1)
    training.to_csv("training.csv", index=False)
    unlabelled = generate_claims(24, first_day="2023-01-01", day_count=30, seed=2)
    unlabelled.loc[0, "region"] = "overseas"
    unlabelled.loc[1, "age"] = 400
    unlabelled.drop(columns="fraud").to_csv("unlabelled.csv", index=False)


def write_expected_scores(model_directory, name):
    """Each claim is scored alone, so that no limit on a batch changes its decision."""
    model = fraudlab.load(model_directory)
    claims = pd.read_csv("unlabelled.csv", dtype=str, keep_default_na=False)
    scored = pd.concat(model.score(claims[index : index + 1]) for index in range(len(claims)))
    Path("expected").mkdir(exist_ok=True)
    scored.drop(columns="notes").to_csv(f"expected/{name}.csv", index=False, float_format="%.8g")


def write_sweeps():
    assert main(f"run -m {DATASET} {SWEEP}".split()) == 0
    (sweep,) = Path("outputs").glob("file-*")
    shutil.copytree(sweep, "sweep", ignore=shutil.ignore_patterns("figures", "*.html", "*.lock"))
    write_expected_scores("sweep/sampling=smote", "sweep")

    assert (
        main(f"refit sweep/sampling=none training.csv output_dir=refits {UNTRACKED}".split()) == 0
    )
    (run,) = Path("refits").glob("*/refit")
    shutil.copytree(run, "refit")
    write_expected_scores("refit", "refit")


def write_mlflow_dump():
    with contextlib.closing(sqlite3.connect("outputs/mlflow.db")) as database:
        dump = "\n".join(database.iterdump()).replace(str(Path.cwd()), NEUTRAL_DIRECTORY)
    Path("mlflow.sql.gz").write_bytes(gzip.compress(dump.encode(), mtime=0))


def write_models():
    for name, overrides in MODELS.items():
        (run,) = fraudlab.run(f"{DATASET} {overrides} {UNTRACKED}", quiet=True).folder
        shutil.copytree(run / "model", f"models/{name}")
        write_expected_scores(f"models/{name}", name)


def compose_config(*overrides):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main(["run", "--cfg", "job", *overrides]) == 0
    return yaml.safe_load(output.getvalue())


def write_config_keys():
    """For each option of a group: its `_target_` and its constructor's parameters."""
    sections = {}
    for group in sorted(set(groups()) - {"experiment"}):
        for option in options(group):
            section = compose_config(f"{group}={option}")[group]
            sections[f"{group}={option}"] = [section.pop("_target_"), *section]
    lines = (f" {json.dumps(name)}: {json.dumps(keys)}" for name, keys in sections.items())
    Path("config_keys.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_tables()
    write_sweeps()
    write_mlflow_dump()
    write_models()
    write_config_keys()
    for directory in ("outputs", "refits"):
        shutil.rmtree(directory)
