"""Converting the files of a run directory to MLflow's metrics, parameters and tags."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from mlflow.entities import Dataset, DatasetInput, Metric, Param

from fraudlab.atomic_io import read_json
from fraudlab.persistence.run_directory import CAVEAT_MESSAGES, RunResult

MAX_VALUE_LENGTH = 5000  # of a tag or a parameter
_MAX_CURVE_POINTS = 51
_VALID_KEY = re.compile(r"\w[\w.]{0,200}")


class RunData:
    """The MLflow view of a finished run.

    Args:
        run_directory: The directory that holds run.json.

    Attributes:
        start_time: In milliseconds since the epoch.
        end_time: In milliseconds since the epoch.
    """

    def __init__(self, run_directory: Path) -> None:
        self._directory = run_directory
        self._record = read_json(run_directory / "run.json")
        self._result = RunResult.from_directory(run_directory)
        self.start_time = int(self._record["started"] * 1000)
        self.end_time = int(self._record["ended"] * 1000)

    def build_tags(self) -> dict[str, str]:
        data = self._record["data"]
        return {
            "fraudlab.run_id": self._record["id"],
            "fraudlab.folder": str(self._directory),
            "data.name": data["name"],
            "data.fingerprint": data["fingerprint"],
            **{f"version.{name}": version for name, version in self._record["versions"].items()},
            **build_caveat_tags(self._result.caveats),
        }

    def build_metrics(self) -> list[Metric]:
        points = [(name, value, 0) for name, value in self._result.metrics.items()]
        points += _sample_curve_points(read_json(self._directory / "curves.json"))
        return [
            Metric(name, value, self.end_time, step)
            for name, value, step in points
            if value is not None
        ]

    def build_parameters(self) -> list[Param]:
        config = yaml.safe_load((self._directory / "config.yaml").read_text(encoding="utf-8"))
        settings = self._result.settings
        parameters = {key: text for key, text in settings.items() if _VALID_KEY.fullmatch(key)}
        parameters.update(_flatten_config(config))
        return [Param(key, text[:MAX_VALUE_LENGTH]) for key, text in parameters.items()]

    def build_dataset_input(self) -> DatasetInput:
        data = self._record["data"]
        digest = data["fingerprint"][:32]
        return DatasetInput(Dataset(data["name"], digest, "fraudlab", json.dumps(data)))


def build_caveat_tags(caveats: Collection[str]) -> dict[str, str]:
    """Return a "true" or "false" tag for every caveat, and a note with the messages that apply."""
    note = " ".join(CAVEAT_MESSAGES[caveat] for caveat in caveats)
    flags = {caveat: str(caveat in caveats).lower() for caveat in CAVEAT_MESSAGES}
    return {"mlflow.note.content": note, **flags}


def _sample_curve_points(curves: Mapping[str, Any]) -> Iterator[tuple[str, float | None, int]]:
    """Yield the name, value and step of each point. A step is a threshold in thousandths."""
    for curve_name in curves.keys() - CAVEAT_MESSAGES.keys():
        curve = curves[curve_name]
        steps = [round(1000 * threshold) for threshold in curve["threshold"]]
        # The time that MLflow takes to log a curve is proportional to its number of points.
        stride = math.ceil(len(steps) / _MAX_CURVE_POINTS)
        for metric_name in curve.keys() - {"threshold"}:
            for value, step in zip(curve[metric_name][::stride], steps[::stride], strict=True):
                yield f"{curve_name}/{metric_name}", value, step


def _flatten_config(config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Flatten two levels only: deeper keys may be column names, which MLflow could reject."""
    yield from config.pop("choices").items()
    if not config["tune"]:
        del config["tuning"]
    for key, value in config.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{name}", _format_value(item)) for name, item in value.items())
        else:
            yield key, _format_value(value)


def _format_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
