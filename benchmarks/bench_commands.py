"""Measure the time, including start-up, and the peak memory of every command.

    python benchmarks/bench_commands.py [--tables 1000,15420,154200,wide,levels] [--only score,run]

A number is the row count of a synthetic table with the 33 columns of fraud_oracle.csv. `wide` has
5,000 rows and 500 columns. `levels` has 50,000 rows with dates, amounts and thousands of levels.
The commands run in sequence in one `output_dir`, with their defaults, which include MLflow and the
report. Memory is the peak of the largest process.
"""

import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from arguments import create_parser
from timing import time_command

from fraudlab.data.synthetic import generate_claims

TABLE_NAMES = ("1000", "15420", "154200", "wide", "levels")
DATASET = "dataset=file dataset.path=claims.csv dataset.target=fraud"
FIRST_RUN_LABEL = "run gbm, first"
# RUN and SWEEP are placeholders for the directories of the first run.
COMMANDS = {
    "--help": "--help",
    "inspect": "inspect claims.csv --target fraud -o claims.yaml",
    FIRST_RUN_LABEL: f"run {DATASET} model=gbm",
    "run gbm, another seed": f"run {DATASET} model=gbm seed=1",
    "run gbm, no report or MLflow": (
        f"run {DATASET} model=gbm seed=2 report=false mlflow.enabled=false"
    ),
    "run rf": f"run {DATASET} model=rf",
    "run mlp": f"run {DATASET} model=mlp",
    "run som": f"run {DATASET} model=som",
    "smoke grid": f"run -m experiment=smoke {DATASET}",
    "study best, 30 s": f"study best {DATASET} budget_seconds=30",
    "score, one claim": "score RUN one.csv -o one-scored.csv",
    "score, all": "score RUN claims.csv -o scored.csv",
    "explain": "explain RUN claims.csv --row 7 -o claim.html",
    "report": "report SWEEP",
    "refit": "refit RUN claims.csv",
    "cache": "cache",
}
FRAUD_RATE = 0.06


def generate_table(name: str) -> pd.DataFrame:
    if name.isdigit():
        return generate_claims(int(name), seed=1)[0].rename(columns={"FraudFound_P": "fraud"})
    rng = np.random.default_rng(0)
    if name == "wide":
        frame = pd.DataFrame(rng.normal(size=(5000, 500)).round(3)).add_prefix("measure_")
        log_odds = frame.iloc[:, :5].sum(axis=1)
    else:
        row_count = 50_000
        loss_dates = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 1500, row_count), "D")
        delay_days = rng.geometric(0.1, row_count)
        report_dates = loss_dates + pd.to_timedelta(delay_days, "D")
        frame = pd.DataFrame({"loss_date": loss_dates, "reported": report_dates})
        frame["amount"] = rng.lognormal(8, 1, row_count).round(2)
        for column, level_count in {"garage": 3000, "town": 800, "model": 200, "cover": 4}.items():
            codes = rng.integers(0, level_count, row_count)
            frame[column] = np.char.add(f"{column} ", codes.astype(str))
        log_odds = delay_days / 10 + np.log(frame["amount"])
    latent_scores = log_odds + rng.logistic(size=len(frame))
    return frame.assign(fraud=(latent_scores > latent_scores.quantile(1 - FRAUD_RATE)).astype(int))


def measure_command(arguments: Sequence[str], directory: Path) -> str:
    try:
        timing, peak_bytes = time_command(arguments, directory)
    except subprocess.CalledProcessError:
        return "failed"
    return f"{timing.wall_seconds:.1f} s, {peak_bytes / 2**20:,.0f} MB"


def measure_commands(table_name: str, label_prefixes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the label and result of the first run, and of each command with a given prefix."""
    claims = generate_table(table_name)
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        claims.to_csv(directory / "claims.csv", index=False)
        claims.head(1).to_csv(directory / "one.csv", index=False)
        placeholders: dict[str, str] = {}
        for label, command in COMMANDS.items():
            if label == FIRST_RUN_LABEL or label.startswith(tuple(label_prefixes)):
                arguments = [placeholders.get(token, token) for token in shlex.split(command)]
                yield label, measure_command(arguments, directory)
            if label == FIRST_RUN_LABEL:
                (run_directory,) = directory.glob("outputs/*/model=gbm")
                placeholders = {"RUN": str(run_directory), "SWEEP": str(run_directory.parent)}


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--tables", default=",".join(TABLE_NAMES))
    parser.add_argument("--only", default="", help="comma-separated prefixes of command labels")
    arguments = parser.parse_args()
    table_names = arguments.tables.split(",")
    results_by_label = defaultdict(list)
    for table_name in table_names:
        for label, result in measure_commands(table_name, arguments.only.split(",")):
            print(f"{table_name:>7}  {label:<30}{result}", file=sys.stderr)
            results_by_label[label].append(result)
    print(f"| Command | {' | '.join(table_names)} |")
    print("|---" * (1 + len(table_names)) + "|")
    for label, results in results_by_label.items():
        print(f"| {label} | {' | '.join(results)} |")


if __name__ == "__main__":
    main()
