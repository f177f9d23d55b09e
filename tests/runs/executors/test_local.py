"""Worker pools and Hydra's local launchers."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

POOL = "workers=2"
JOBLIB = "hydra/launcher=joblib"
SUBMITIT = "hydra/launcher=submitit_local"


@pytest.fixture(autouse=True)
def _use_two_cores(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


@pytest.mark.parametrize("launcher", [POOL, JOBLIB, SUBMITIT])
def test_run_jobs_matches_serial_results(run_synthetic, launcher):
    grid = ("model=logistic", "sampling=smote", "sampling.neighbours=500,5", "cache=false")
    expected = run_synthetic(*grid)
    actual = run_synthetic(*grid, "workers=auto", launcher)
    assert expected.status.tolist() == ["failed", "finished"]
    columns = expected.columns.drop(["fit_seconds", "predict_seconds", "folder"])
    pd.testing.assert_frame_equal(actual[columns], expected[columns], check_exact=True)


def test_run_jobs_runs_final_fit_in_a_worker(run_on_claims, generate_claims):
    summary = run_on_claims(generate_claims(800), f"model=logistic {SUBMITIT}")
    assert '"final_fit"' in (summary.folder[0] / "run.json").read_text()


@pytest.mark.parametrize("launcher", [JOBLIB, SUBMITIT])
def test_run_jobs_on_two_cores_runs_two_single_threaded_jobs(
    run_synthetic, fault_injector, tmp_path, launcher
):
    faults = ("block-1", "block-2", "none")
    overrides = [*fault_injector.make_overrides(*faults), "workers=auto", launcher]
    config_directory = fault_injector.config_directory
    with ThreadPoolExecutor(1) as thread_pool:
        future = thread_pool.submit(run_synthetic, *overrides, config_dir=config_directory)
        try:
            fault_injector.wait_for_fit("block-1")
            fault_injector.wait_for_fit("block-2")
            (batch_directory,) = tmp_path.glob("out/*/.batch-*/")
            assert batch_directory.stat().st_mode & 0o077 == 0
            submitit_directories = list(tmp_path.glob("out/*/.launcher/[0-9]*/"))
        finally:
            fault_injector.release_fits(*faults)
        assert future.result().status.tolist() == ["finished"] * 3
    assert len(submitit_directories) == (2 if launcher == SUBMITIT else 0)
    fits = [fault_injector.wait_for_fit(fault) for fault in faults]
    assert fits[-1]["start_time"] > (config_directory / "block-1.released").stat().st_mtime
    assert [fit["thread_count"] for fit in fits] == [1, 1, 1]


def test_run_jobs_fails_only_the_job_that_crashes_on_retry(run_synthetic, fault_injector):
    overrides = fault_injector.make_overrides("crash_once", "crash", "none")
    summary = run_synthetic(*overrides, POOL, config_dir=fault_injector.config_directory)
    assert summary.status.tolist() == ["finished", "failed", "finished"]
    assert "SIGKILL" in summary.error[1]


@pytest.mark.parametrize(
    ("launcher", "stop_signal"),
    [(POOL, signal.SIGINT), (JOBLIB, signal.SIGKILL), (SUBMITIT, signal.SIGTERM)],
)
def test_run_jobs_leaves_no_worker_after_signal(
    start_command, quick_overrides, fault_injector, launcher, stop_signal
):
    grid = [*fault_injector.make_arguments("none", "block"), "dataset.rows=1000", POOL, launcher]
    process = start_command("run", "-m", *quick_overrides, *grid)
    fault_injector.wait_for_fit("block")
    assert any(line.startswith("[1/2]") for line in process.stdout)
    # A terminal sends Ctrl-C to the process group, and `kill` its signal to one process.
    send_signal = os.killpg if stop_signal == signal.SIGINT else os.kill
    send_signal(process.pid, stop_signal)
    # The pipe closes only when every process that inherited it has exited.
    output, _ = process.communicate(timeout=120)
    assert process.returncode == (130 if stop_signal == signal.SIGINT else -stop_signal)
    assert "Traceback" not in output
