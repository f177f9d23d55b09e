import csv
import datetime
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.data.dataset import Dataset, File
from fraudlab.features.preprocessor import Preprocessor


@pytest.fixture(scope="session")
def real_data_directory():
    directory = os.environ.get("FRAUDLAB_DATA")
    if not directory:
        pytest.skip("FRAUDLAB_DATA does not name a directory with the real tables")
    return Path(directory)


@pytest.fixture(autouse=True)
def _isolate_user_state(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")


@pytest.fixture
def quick_overrides(tmp_path):
    """Return the overrides for a quick run in the test's temporary directory."""
    return [f"output_dir={tmp_path / 'out'}", "mlflow.enabled=false", "report=false", "workers=1"]


@pytest.fixture
def run_on_claims(quick_overrides, tmp_path):
    """Return a function that runs a sweep on a DataFrame, saved as claims.csv."""

    def run_on_claims(claims, overrides="model=logistic"):
        path = tmp_path / "claims.csv"
        claims.to_csv(path, index=False)
        dataset = ["dataset=file", f"dataset.path={path}", "dataset.target=fraud"]
        return fraudlab.run([*quick_overrides, *dataset, *overrides.split()], quiet=True)

    return run_on_claims


@pytest.fixture
def generate_claims():
    """Return a function that generates 8 claims a day, of which about 9% are frauds."""

    def generate_claims(row_count, seed=0, start="2020-01-01"):
        rng = np.random.default_rng(seed)
        features = rng.normal(size=(row_count, 3)).round(4)
        probability = 1 / (1 + np.exp(2.9 - features @ [1.0, 0.7, 0.4]))
        dates = pd.Timestamp(start) + pd.to_timedelta(np.arange(row_count) // 8, "D")
        labels = (rng.random(row_count) < probability).astype(int)
        return pd.DataFrame(features).add_prefix("x").assign(claim_date=dates, fraud=labels)

    return generate_claims


@pytest.fixture
def run_synthetic(quick_overrides):
    """Run a sweep on a small synthetic table, and return its summary.

    The table has no time, so that a run saves its tested model without a final fit.
    """

    def run_synthetic(*overrides, **options):
        dataset = ["dataset.rows=1500", "dataset.time=null", "dataset.roles.Year=identifier"]
        return fraudlab.run([*quick_overrides, *dataset, *overrides], quiet=True, **options)

    return run_synthetic


@pytest.fixture
def claim_rows():
    """Return a header and 60 clean claims, as Python values."""
    rng = np.random.default_rng(0)
    start = datetime.date(2023, 1, 1)
    claims = [
        [
            f"{index + 1:05}",
            start + datetime.timedelta(5 * index),
            round(float(rng.uniform(-500, 20_000)), 2) + 0.25,
            int(rng.integers(18, 80)),
            ["Zürich", "Bern", "None"][index % 3],
            "Y" if index % 4 == 0 else "N",
        ]
        for index in range(60)
    ]
    for claim in claims:
        claim[2] = round(claim[2], 2)
    return [["claim_id", "reported", "amount", "age", "city", "fraud"], *claims]


@pytest.fixture
def write_rows(tmp_path):
    def write_rows(rows, name="claims.csv", encoding="utf-8", **dialect):
        with (tmp_path / name).open("w", newline="", encoding=encoding) as file:
            csv.writer(file, **dialect).writerows(rows)
        return tmp_path / name

    return write_rows


@pytest.fixture
def load_file():
    return lambda path, **settings: File(path=path, **{"target": "fraud"} | settings).load()


@pytest.fixture
def preprocess_table():
    def preprocess_table(table, coding="levels"):
        row_indices = np.arange(len(table))
        return Preprocessor.fit(table, row_indices, coding=coding).transform(table, row_indices)

    return preprocess_table


@pytest.fixture
def make_table():
    """Return a function that builds a table of the given columns, a target and one feature."""

    def make_table(columns, **settings):
        row_count = len(next(iter(columns.values())))
        frame = pd.DataFrame(
            {"fraud": np.arange(row_count) % 2, "x": np.arange(row_count) % 7} | columns
        )
        return Dataset(**{"target": "fraud"} | settings).table_of(frame)

    return make_table


def _wait_until(predicate):
    deadline = time.monotonic() + 300
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def wait_until():
    return _wait_until


@pytest.fixture
def start_command():
    """Start a command as a shell would, in a process group of its own."""
    processes = []
    # A background job ignores Ctrl-C, and its commands would inherit that.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)

    def start_command(*arguments):
        command = [sys.executable, "-m", "fraudlab", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        processes.append(subprocess.Popen(command, process_group=0, **pipes))
        return processes[-1]

    yield start_command
    signal.signal(signal.SIGINT, previous_handler)
    for process in processes:
        # A pipe that was read to its end has no process left behind it.
        if not process.stdout.closed:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
