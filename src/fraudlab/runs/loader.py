"""Reading the results in a sweep directory. Neither the data set nor a model is loaded."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow.parquet as pq
import yaml

from fraudlab.atomic_io import read_json
from fraudlab.config.groups import get_active_choices
from fraudlab.errors import UserError
from fraudlab.evaluation.metrics import Metrics, Predictions, average_metrics, take_rows
from fraudlab.hashing import compute_hash
from fraudlab.persistence.run_directory import (
    CAVEAT_MESSAGES,
    RUN_FORMAT_VERSION,
    RunResult,
    SweepRecord,
)

EXPLANATION_FILE_NAME = "explanation.json"


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A finished run.

    Attributes:
        result: The run's name, swept settings, metrics and notes.
        directory: The run directory.
        predictions_path: The Parquet file with a row for each held-out claim of each fold.
        config: The contents of config.yaml.
        record: The contents of run.json.
    """

    result: RunResult
    directory: Path
    predictions_path: Path
    config: Mapping[str, Any]
    record: Mapping[str, Any]

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        # The pure Python loader would take seconds for a large sweep.
        config = yaml.load((directory / "config.yaml").read_bytes(), yaml.CSafeLoader)
        return cls(
            result=RunResult.from_directory(directory),
            directory=directory,
            predictions_path=directory / "predictions.parquet",
            config=config,
            record=read_json(directory / "run.json"),
        )

    @property
    def random_seed(self) -> int:
        return self.config["seed"]

    @property
    def dataset_name(self) -> str:
        return self.record["data"]["name"]

    @property
    def dataset_fingerprint(self) -> str:
        return self.record["data"]["fingerprint"]

    @property
    def claim_count(self) -> int:
        return self.record["data"]["claims"]

    @property
    def has_final_fit(self) -> bool:
        """Whether the saved model is a further fit, and so not the tested model."""
        return "final_fit" in self.record

    @property
    def has_unexamined_claims(self) -> bool:
        """Whether the saved policy says that the labels mark only detected frauds."""
        policy_path = self.directory / "model" / "policy.json"
        return _read_optional_json(policy_path).get("has_unexamined_claims", False)

    @cached_property
    def test_set_hash(self) -> str:
        """A hash that is equal for runs with the same test claims in every fold."""
        return compute_hash(self.read_test_predictions("row", "label"))

    @cached_property
    def test_train_ratio(self) -> float:
        """The number of test rows per training row, over all folds."""
        folds = self.read_test_predictions()
        test_count = sum(len(fold["fold"]) for fold in folds)
        held_out_count = pq.read_metadata(self.predictions_path).num_rows
        return test_count / (self.claim_count * len(folds) - held_out_count)

    def read_test_predictions(self, *columns: str) -> list[Predictions]:
        """Return `columns` and the column `fold` for the test claims of each fold."""
        with pq.ParquetFile(self.predictions_path) as file:
            stored = file.read(["part", "fold", *columns], use_threads=False)
        parts = stored["part"].combine_chunks().dictionary_encode()
        is_test = (np.array(parts.dictionary.to_pylist()) == "test")[parts.indices.to_numpy()]
        predictions = {name: stored[name].to_numpy()[is_test] for name in ("fold", *columns)}
        fold_numbers = predictions["fold"]
        return [take_rows(predictions, fold_numbers == fold) for fold in np.unique(fold_numbers)]

    def read_group_rates(self) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        """Return the rates of each protected column's groups, by column name."""
        return _read_optional_json(self.directory / "fairness.json").get("columns", {})

    def read_threshold_sweep(self, sweep_name: str) -> Mapping[str, Sequence[float | None]]:
        """Return the thresholds and metrics of "decision_sweep" or "uncertainty_sweep"."""
        return read_json(self.directory / "curves.json")[sweep_name]


@dataclass(frozen=True, eq=False)
class Configuration:
    """The runs of a sweep that differ only in their seed.

    Attributes:
        settings: The config keys and values that distinguish it from the other configurations.
        runs: One run for each seed that finished.
    """

    settings: Mapping[str, str]
    runs: Sequence[StoredRun]

    @property
    def full_name(self) -> str:
        """The settings as overrides, such as "model=gbm, sampling=ncr"."""
        return ", ".join(f"{key}={value}" for key, value in self.settings.items())

    @property
    def first_run(self) -> StoredRun:
        return self.runs[0]

    @property
    def group_choices(self) -> Mapping[str, str]:
        """The selected option of each config group."""
        return self.first_run.config["choices"]

    @cached_property
    def mean_metrics(self) -> Metrics:
        """The mean of each metric over the seeds."""
        return average_metrics(run.result.metrics for run in self.runs)

    @property
    def deciding_part(self) -> str:
        """The rows that select the winner: "validation" or "test"."""
        return self.first_run.config["protocol"]["decide_on"]

    @property
    def deciding_auroc(self) -> float:
        return self.mean_metrics.get("deciding_auroc") or 0.0

    @property
    def has_labels(self) -> bool:
        return self.mean_metrics.get("auroc") is not None

    @property
    def has_multiple_draws(self) -> bool:
        return self.mean_metrics.get("uncertainty_threshold_sd") is not None

    def read_test_predictions(self, *columns: str) -> list[Predictions]:
        """Return `columns` for the test claims of each seed and fold."""
        return [fold for run in self.runs for fold in run.read_test_predictions(*columns)]

    def read_pooled_predictions(self, *columns: str) -> Predictions:
        """Return `columns` for the test claims of all seeds and folds, concatenated."""
        folds = self.read_test_predictions(*columns)
        return {name: np.concatenate([fold[name] for fold in folds]) for name in columns}


@dataclass(frozen=True, eq=False)
class SweepResults:
    """The results of one command.

    Attributes:
        directory: The sweep directory.
        record: The contents of sweep.json.
        runs: The finished runs, in the order of the plan.
        failures: The error message of each failed run, by run name.
    """

    directory: Path
    record: SweepRecord
    runs: Sequence[StoredRun]
    failures: Mapping[str, str]

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        format_version = read_json(directory / "sweep.json").get("format")
        if format_version != RUN_FORMAT_VERSION:
            raise UserError(
                f"{directory} has format {format_version}, and this version of fraudlab reads "
                f"format {RUN_FORMAT_VERSION}. Use the version that wrote it."
            )
        record = SweepRecord.from_directory(directory)
        plan_indices = _read_plan_indices(directory)
        runs = []
        failures = dict(record.failures)
        for name in sorted(set(record.runs), key=lambda name: (plan_indices.get(name, 0), name)):
            try:
                runs.append(StoredRun.from_directory(directory / name))
            except FileNotFoundError as error:
                file_name = Path(error.filename).name
                failures[name] = f"The run finished, but its {file_name} is missing."
        return cls(directory, record, runs, failures)

    @cached_property
    def configurations(self) -> list[Configuration]:
        runs_by_settings: dict[tuple[tuple[str, str], ...], list[StoredRun]] = {}
        for run in self.runs:
            settings = tuple(_get_distinguishing_settings(run).items())
            runs_by_settings.setdefault(settings, []).append(run)
        return [Configuration(dict(settings), runs) for settings, runs in runs_by_settings.items()]

    @cached_property
    def setting_keys(self) -> list[str]:
        """The config keys that distinguish the configurations."""
        keys = (key for configuration in self.configurations for key in configuration.settings)
        return list(dict.fromkeys(keys))

    @property
    def seed_count(self) -> int:
        return len({run.random_seed for run in self.runs})

    @property
    def caveat_names(self) -> list[str]:
        """The keys of `CAVEAT_MESSAGES` that apply to any run."""
        names = {caveat for run in self.runs for caveat in run.result.caveats}
        return [name for name in CAVEAT_MESSAGES if name in names]

    def read_study(self) -> Mapping[str, Any]:
        """Return study.json, or an empty mapping for a plain sweep."""
        return _read_optional_json(self.directory / "study.json")

    def read_audits(self) -> Mapping[str, Any]:
        """Return each data set's audit, by data set name."""
        return _read_optional_json(self.directory / "audit.json")

    def read_explanation(self) -> Mapping[str, Any]:
        """Return the winner's explanation, or an empty mapping if none was saved."""
        return _read_optional_json(self.directory / EXPLANATION_FILE_NAME)


def _get_distinguishing_settings(run: StoredRun) -> dict[str, str]:
    """Return the swept settings without the seed or, if there are none, the active stages."""
    swept_settings = {key: value for key, value in run.result.settings.items() if key != "seed"}
    return swept_settings or get_active_choices(run.config)


def _read_plan_indices(sweep_directory: Path) -> dict[str, int]:
    """Return each run's row in summary.csv, since sweep.json lists runs in completion order."""
    summary_path = sweep_directory / "summary.csv"
    if not summary_path.is_file():
        return {}
    with summary_path.open(encoding="utf-8", errors="replace", newline="") as file:
        return {row[0]: index for index, row in enumerate(csv.reader(file)) if row}


def _read_optional_json(path: Path) -> Mapping[str, Any]:
    return read_json(path) if path.is_file() else {}
