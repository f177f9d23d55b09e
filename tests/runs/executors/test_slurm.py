"""Slurm's commands are mock executables here. scripts/check_cluster.py checks a real cluster."""

import os

import pytest

from fraudlab.errors import UserError
from fraudlab.runs.executors.slurm import SlurmQueue, query_max_array_size


@pytest.fixture
def mock_command(tmp_path, monkeypatch):
    directory = tmp_path / "bin"
    directory.mkdir()
    monkeypatch.setenv("PATH", f"{directory}{os.pathsep}{os.environ['PATH']}")

    def write_executable(name, script):
        (directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / name).chmod(0o755)

    return write_executable


def test_has_active_jobs_in_hidden_partition(mock_command, tmp_path):
    mock_command("squeue", f'case " $* " in *" --all "*) echo "7 {tmp_path}/job.sh";; esac')
    assert SlurmQueue(tmp_path).has_active_jobs


def test_cancel_jobs_ignores_filters_in_environment(mock_command, tmp_path, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "other")
    monkeypatch.setenv("SCANCEL_STATE", "RUNNING")
    mock_command("squeue", f'[ -n "$SQUEUE_PARTITION" ] || echo "7 {tmp_path}/job.sh"')
    mock_command("scancel", f'[ -n "$SCANCEL_STATE" ] || echo "$@" > {tmp_path}/cancelled')
    SlurmQueue(tmp_path).cancel_jobs()
    assert (tmp_path / "cancelled").read_text() == "7\n"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo 'MaxJobCount = 5'; echo 'MaxArraySize            = 100'", 100),
        ("echo 'MaxArraySize = 9001'; echo 'SchedulerParameters = defer,max_array_tasks=50'", 50),
        ("echo 'MaxArraySize = 4000001'", 1000),
        ("echo 'MaxArraySize = 0'", 1),
        ("exit 1", 1000),
    ],
)
def test_query_max_array_size_reads_the_site_limits(mock_command, script, expected):
    mock_command("scontrol", script)
    assert query_max_array_size() == expected


def test_run_jobs_submits_no_array_above_site_limit(run_synthetic, mock_command, tmp_path):
    mock_command("scontrol", "echo 'MaxArraySize = 3'")
    mock_command("sbatch", f'grep -e --array "$1" >> {tmp_path}/arrays; exit 1')
    for name in ("squeue", "srun", "sacct"):
        mock_command(name, "")
    with pytest.raises(UserError, match="Slurm did not accept"):
        run_synthetic("model=logistic", "seed=range(5)", "hydra/launcher=submitit_slurm")
    assert (tmp_path / "arrays").read_text() == "#SBATCH --array=0-2%3\n"


def test_run_jobs_without_slurm_names_missing_command(run_synthetic, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="squeue"):
        run_synthetic("model=logistic", "hydra/launcher=submitit_slurm")


def test_cancel_jobs_ignores_other_sweeps(mock_command, tmp_path):
    logs = tmp_path / "my sweep"
    mock_command("squeue", f"echo '7 {logs}/a.sh'; echo '8 {logs}-2/a.sh'; echo '9 bash'")
    mock_command("scancel", f'echo "$@" > {tmp_path}/cancelled')
    SlurmQueue(logs).cancel_jobs()
    assert (tmp_path / "cancelled").read_text() == "7\n"
    assert not SlurmQueue(tmp_path / "another").has_active_jobs
