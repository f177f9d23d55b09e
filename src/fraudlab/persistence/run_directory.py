"""The records of a run directory, and of the sweep directory that contains it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from fraudlab.atomic_io import read_json, write_json

RUN_FORMAT_VERSION = 1
# Held while a final fit replaces a run's files, and while they are read for MLflow.
MODEL_LOCK_FILE_NAME = ".model.lock"

CAVEAT_MESSAGES = {
    "synthetic": "Synthetic data: these metrics do not describe real claims.",
    "optimistic": "Optimistic: test rows influenced choices, as in the papers, so these metrics "
    "are biased upward.",
}


@dataclass(frozen=True)
class RunResult:
    """The result of a planned run.

    Attributes:
        name: The name of the run's directory.
        settings: The swept overrides, by config key.
        caveats: Keys of `CAVEAT_MESSAGES`.
        directory: None if the run failed.
        metrics: The contents of metrics.json. An undefined metric is None.
        notes: Sentences for the user.
        error: The message of a failed run.
    """

    name: str
    settings: Mapping[str, str]
    caveats: tuple[str, ...] = ()
    directory: Path | None = None
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    error: str | None = None

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        record = read_json(directory / "run.json")
        # metrics.json also has an entry for each caveat.
        entries = read_json(directory / "metrics.json")
        return cls(
            name=directory.name,
            settings=record["settings"],
            caveats=tuple(record["caveats"]),
            directory=directory,
            metrics={name: value for name, value in entries.items() if name not in CAVEAT_MESSAGES},
            notes=tuple(record["notes"]),
        )

    @property
    def deciding_auroc(self) -> float:
        """The AUROC on the rows of `protocol.decide_on`, by which runs are ranked."""
        return self.metrics.get("deciding_auroc") or 0.0


@dataclass(frozen=True)
class SweepRecord:
    """The contents of sweep.json, which is rewritten as the sweep progresses.

    Attributes:
        title: The sweep's name in MLflow and in its report.
        command: The command line that started it.
        is_nested: Whether MLflow shows it as the parent of its runs.
        status: "running", then "finished" or "failed".
        runs: The names of its runs.
        failures: The error message of each failed run, by name.
        caveats: Keys of `CAVEAT_MESSAGES`.
        final_fits: The runs whose model was replaced after they finished.
        format_version: The version of the run directory format.
    """

    title: str
    command: str
    is_nested: bool
    status: str = "running"
    runs: tuple[str, ...] = ()
    failures: Mapping[str, str] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()
    final_fits: tuple[str, ...] = ()
    format_version: int = RUN_FORMAT_VERSION

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        stored = read_json(directory / "sweep.json")
        return cls(
            title=stored["title"],
            command=stored["command"],
            is_nested=stored["nested"],
            status=stored["status"],
            runs=tuple(stored["runs"]),
            failures=stored["failures"],
            caveats=tuple(stored["caveats"]),
            final_fits=tuple(stored.get("final_fits", ())),
            format_version=stored["format"],
        )

    def write(self, directory: Path) -> None:
        stored = {
            "title": self.title,
            "command": self.command,
            "nested": self.is_nested,
            "status": self.status,
            "runs": self.runs,
            "failures": dict(self.failures),
            "caveats": self.caveats,
            "final_fits": self.final_fits,
            "format": self.format_version,
        }
        write_json(directory / "sweep.json", stored)
