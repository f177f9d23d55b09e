"""The contents of MLflow's store after complete, concurrent and interrupted commands."""

import json
import os
import select
import shutil
import signal
import socket
import socketserver
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest

import fraudlab
from fraudlab.cli import main
from fraudlab.tracking.artifacts import repair_artifact_uris
from fraudlab.tracking.database import open_database
from fraudlab.tracking.store import format_sqlite_uri

COMMAND = ("run", "-m", "dataset.rows=1000", "report=false", "workers=1")


def read_store(database):
    from mlflow import MlflowClient

    client = MlflowClient(format_sqlite_uri(database))
    return client, client.search_runs([client.get_experiment_by_name("fraudlab").experiment_id])


def count_statuses(database):
    with suppress(AttributeError):  # the experiment does not exist yet
        return (
            Counter(run.info.status for run in read_store(database)[1]) if database.exists() else {}
        )
    return {}


def kill_mlflow_worker(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    if not children.exists():
        pytest.skip("needs Linux's list of a process's children")
    os.kill(int(children.read_text()), signal.SIGKILL)


def test_track_sweep_records_final_model(tmp_path):
    assert main([*COMMAND, "model=logistic", f"output_dir={tmp_path}", "seed=0,1"]) == 0
    client, runs = read_store(tmp_path / "mlflow.db")
    (winner,) = (run for run in runs if run.info.run_name == "seed=0")
    artifacts = Path(client.download_artifacts(winner.info.run_id, "", str(tmp_path)))
    assert "final_fit" in json.loads((artifacts / "run.json").read_text())
    assert not fraudlab.load(artifacts / "model").policy.assumption_violations


def test_track_sweep_with_four_concurrent_commands(tmp_path, start_command):
    output_directory = tmp_path / "résultats (1) 100%"
    sweeps = [
        ["seed=0,1"],
        ["seed=0,1"],
        ["seed=2"],
        ["sampling=smote", "sampling.neighbours=500,5"],
    ]
    processes = [
        start_command(*COMMAND, "model=logistic", f"output_dir={output_directory}", *overrides)
        for overrides in sweeps
    ]
    assert [process.wait() for process in processes] == [0, 0, 0, 1]

    client, runs = read_store(output_directory / "mlflow.db")
    assert sorted((run.info.run_name, run.info.status) for run in runs) == [
        ("model=logistic", "FINISHED"),
        ("sampling.neighbours=5", "FINISHED"),
        ("sampling.neighbours=500", "FAILED"),
        ("seed=0", "FINISHED"),
        ("seed=1", "FINISHED"),
        ("synthetic-sampling.neighbours", "FAILED"),
        ("synthetic-seed", "FINISHED"),
    ]
    runs_by_name = {run.info.run_name: run for run in runs}
    child = runs_by_name["seed=1"]
    parent_id = runs_by_name["synthetic-seed"].info.run_id
    summary = pd.read_csv(next(output_directory.glob("synthetic-seed-*/summary.csv")))
    assert child.data.tags["mlflow.parentRunId"] == parent_id
    assert child.data.metrics["auroc"] == pytest.approx(summary.auroc[1])
    assert child.data.params.items() >= {"model": "logistic", "seed": "1"}.items()
    assert child.data.tags["synthetic"] == "true"
    assert {"data.fingerprint", "version.torch"} <= child.data.tags.keys()
    curve = client.get_metric_history(child.info.run_id, "decision_sweep/sensitivity")
    assert {point.step: point.value for point in curve}.items() >= {0: 1, 1000: 0}.items()
    assert "summary.csv" in [file.path for file in client.list_artifacts(parent_id)]
    assert (
        "sampling.neighbours" in runs_by_name["sampling.neighbours=500"].data.tags["fraudlab.error"]
    )

    experiment_tags = client.get_experiment_by_name("fraudlab").tags
    view = json.loads(json.loads(experiment_tags[f"mlflow.sharedViewState.{parent_id}"])["state"])
    view_runs = client.search_runs([child.info.experiment_id], view["searchFilter"])
    assert {run.info.run_name for run in view_runs} == {"seed=0", "seed=1"}
    assert view["selectedColumns"][0] == "params.`seed`"

    # Artifacts are hard links, and remain valid after their output directory moves.
    artifact_path = next(
        output_directory.glob(f"mlflow-artifacts/{child.info.run_id}/*/model/MLmodel")
    )
    assert artifact_path.samefile(Path(child.data.tags["fraudlab.folder"], "model/MLmodel"))
    moved = shutil.move(output_directory, tmp_path / "moved")
    repair_artifact_uris(open_database(moved, pytest.fail), moved)
    client, _ = read_store(moved / "mlflow.db")
    assert "summary.csv" in [file.path for file in client.list_artifacts(parent_id)]


def test_track_sweep_after_repeated_interruptions(
    tmp_path, run_synthetic, start_command, fault_injector, wait_until
):
    output_directory = tmp_path / "interrupted"
    faults = [f"block-{index}" for index in range(4)]
    store = output_directory / "mlflow.db"
    dataset_overrides = ["dataset.time=null", "dataset.roles.Year=identifier"]

    def start_sweep_until(fault):
        process = start_command(
            *COMMAND,
            *dataset_overrides,
            f"output_dir={output_directory}",
            *fault_injector.make_arguments(*faults),
        )
        fault_injector.release_fits(*faults[: faults.index(fault)])
        fault_injector.wait_for_fit(fault)
        return process

    def get_run_mtimes():
        return {
            path: path.stat().st_mtime_ns for path in output_directory.glob("*/model*/run.json")
        }

    process = start_sweep_until("block-0")
    wait_until(lambda: any(output_directory.glob(".draft-*/mlflow.db")) or store.exists())
    kill_mlflow_worker(process)
    process.kill()

    start_sweep_until("block-1").kill()
    wait_until(lambda: count_statuses(store) == {"FINISHED": 1, "KILLED": 1})

    process = start_sweep_until("block-2")
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 130
    wait_until(lambda: count_statuses(store) == {"FINISHED": 2, "KILLED": 1})

    process = start_sweep_until("block-3")
    earlier_mtimes = get_run_mtimes()
    wait_until(
        lambda: (
            count_statuses(store).get("RUNNING") == 2 or count_statuses(store).get("FINISHED") == 3
        )
    )
    kill_mlflow_worker(process)
    fault_injector.release_fits(*faults)
    assert process.wait() == 0

    assert len(earlier_mtimes) == 3
    assert earlier_mtimes.items() < get_run_mtimes().items()
    assert not list(output_directory.rglob(".draft-*"))
    assert count_statuses(store) == {"FINISHED": 5}
    summary = pd.read_csv(next(output_directory.glob("*/summary.csv")))
    expected = run_synthetic(
        "dataset.rows=1000",
        *fault_injector.make_overrides(*faults),
        config_dir=fault_injector.config_directory,
    )
    assert summary.auroc.tolist() == pytest.approx(expected.auroc.tolist(), abs=1e-12)


def test_track_sweep_terminates_abandoned_sweep(
    tmp_path, monkeypatch, start_command, fault_injector, wait_until
):
    store = tmp_path / "elsewhere.db"
    output_override = f"output_dir={tmp_path / 'out'}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", format_sqlite_uri(store))
    monkeypatch.chdir(tmp_path)
    process = start_command(
        *COMMAND, output_override, *fault_injector.make_arguments("block", "none")
    )
    fault_injector.wait_for_fit("block")
    kill_mlflow_worker(process)
    process.kill()
    assert count_statuses(store) == {"RUNNING": 1}

    assert main([*COMMAND, output_override, *fault_injector.make_arguments("raise")]) == 1
    assert count_statuses(store) == {"KILLED": 1, "FAILED": 1}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["configs", "elsewhere.db", "out"]
    assert not (tmp_path / "out/mlflow.db").exists()


@contextmanager
def start_proxy(port):
    """Yield the URL of a TCP proxy to `port`, and an event without which it drops connections."""
    is_online = threading.Event()

    class ProxyHandler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as upstream:
                peers = {upstream: self.request, self.request: upstream}
                while True:
                    source = select.select(peers, [], [])[0][0]
                    data = source.recv(2**16)
                    if not data or not is_online.is_set():
                        return
                    peers[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ProxyHandler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}", is_online
        proxy.shutdown()


def test_track_sweep_with_unreachable_server(
    tmp_path, monkeypatch, capsys, start_command, fault_injector, wait_until
):
    store = tmp_path / "server/mlflow.db"
    store.parent.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        monkeypatch.setenv("MLFLOW_TRACKING_URI", format_sqlite_uri(store))
        assert main(["ui", f"--port={port}"]) == 1
        assert "--port" in capsys.readouterr().err
    start_command("ui", f"--port={port}", f"output_dir={store.parent}")

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [
        *COMMAND,
        f"output_dir={tmp_path / 'out'}",
        *fault_injector.make_arguments("none", "block"),
    ]
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with start_proxy(port) as (proxy_url, is_online):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", proxy_url)
        assert main(command) == 1
        assert "MLFLOW_TRACKING_URI" in capsys.readouterr().err
        assert not (fault_injector.config_directory / "none.json").exists()

        wait_until(is_listening)
        is_online.set()
        process = start_command(*command)
        fault_injector.wait_for_fit("block")
        wait_until(lambda: "FINISHED" in count_statuses(store))
        is_online.clear()
        fault_injector.release_fits("block")
        assert "The results are saved" in process.communicate()[0]
        assert (process.returncode, count_statuses(store)) == (1, {"FINISHED": 1, "RUNNING": 1})

        is_online.set()
        assert main(command) == 0
    assert "Already done: 2 of 2" in capsys.readouterr().out
    assert count_statuses(store) == {"FINISHED": 3}
    client, runs = read_store(store)
    child = next(run.info.run_id for run in runs if run.info.run_name == "model.fault=block")
    assert "metrics.json" in [file.path for file in client.list_artifacts(child)]
