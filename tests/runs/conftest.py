import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

_MODULE_SOURCE = """
import json, os, signal, sys, time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from fraudlab.parallel import get_cpu_count

DIRECTORY = Path(__file__).parent


def wait_for_file(name):
    while not (DIRECTORY / name).exists():
        time.sleep(0.02)


@dataclass(frozen=True)
class RandomPredictor:
    weights: np.ndarray

    def draws(self, claims):
        return (np.sin(np.nan_to_num(claims.values) @ self.weights) / 2 + 0.5)[None]


@dataclass(frozen=True)
class FaultInjectingModel:
    fault: str

    def fit(self, training):
        kind = self.fault.partition("-")[0]
        marker_path = DIRECTORY / f"{self.fault}.json"
        is_retry = marker_path.exists()
        thread_count = max(get_cpu_count(), *(pool["num_threads"] for pool in threadpool_info()))
        marker = {"thread_count": thread_count, "start_time": time.time()}
        marker_path.write_text(json.dumps(marker))
        if kind == "raise":
            raise RuntimeError("injected fault")
        if kind == "exit":
            sys.exit(0)
        if kind == "crash":
            # An earlier crash would kill the other worker before its first attempt.
            wait_for_file("crash_once.json")
        if kind == "crash" or (kind == "crash_once" and not is_retry):
            os.kill(os.getpid(), signal.SIGKILL)
        if kind == "block":
            wait_for_file(f"{self.fault}.released")
        column_count = training.claims.values.shape[1]
        return RandomPredictor(np.random.default_rng(training.seed).normal(size=column_count))
"""


@dataclass(frozen=True)
class FaultInjector:
    """Controls a user's model whose fit has a chosen fault.

    The faults are `none`, `raise`, `exit`, `crash`, `crash_once`, and `block`, which waits for
    `release_fits`. A suffix such as `block-1` distinguishes runs with the same fault.
    """

    config_directory: Path
    wait_until: Callable

    def make_overrides(self, *faults):
        return ["model=fault_injecting", f"model.fault={','.join(faults)}"]

    def make_arguments(self, *faults):
        return [*self.make_overrides(*faults), "--config-dir", str(self.config_directory)]

    def wait_for_fit(self, fault):
        """Wait until that fit starts, and return its `thread_count` and `start_time`."""
        marker_path = self.config_directory / f"{fault}.json"
        self.wait_until(lambda: marker_path.exists() and marker_path.stat().st_size)
        return json.loads(marker_path.read_text())

    def release_fits(self, *faults):
        for fault in faults:
            (self.config_directory / f"{fault}.released").touch()


@pytest.fixture
def fault_injector(tmp_path, monkeypatch, wait_until):
    directory = tmp_path / "configs"
    (directory / "model").mkdir(parents=True)
    (directory / "fault_injection.py").write_text(_MODULE_SOURCE)
    (directory / "model/fault_injecting.yaml").write_text(
        "_target_: fault_injection.FaultInjectingModel\nfault: none\n"
    )
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield FaultInjector(directory, wait_until)
    sys.modules.pop("fault_injection", None)
