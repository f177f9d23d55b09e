"""Run the smoke grid on Slurm, tracked by `mlflow server` on PostgreSQL, then inject faults.

    apt-get install slurm-wlm munge postgresql iproute2
    pip install 'psycopg[binary]'
    sudo "$(which python)" scripts/check_cluster.py

Everything runs in new namespaces whose only network is loopback, and keeps its state in a temporary
directory. No process outlives the script, and the machine's own services are not used.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

TIMEOUT_SECONDS = 180
TRACKING_URI = "http://127.0.0.1:5000"
SLURM_LAUNCHER = "hydra/launcher=submitit_slurm"
FAULT_OVERRIDES = (
    *("model=logistic", "dataset.rows=1500", "report=false", "seed=range(4)"),
    SLURM_LAUNCHER,
)
SLURM_CONFIG = """\
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
KillWait=2
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=localhost Default=YES
"""


def run_command(*command: object, user: str | None = None) -> str:
    return subprocess.check_output(list(map(str, command)), user=user, text=True)


def wait_until(description: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError, subprocess.CalledProcessError):
            if condition():
                return
        time.sleep(0.5)
    raise TimeoutError(f"Timed out after {TIMEOUT_SECONDS} s, waiting until {description}.")


def check_equal(description: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"{description}: got {actual}, expected {expected}")
    print(f"ok  {description}", flush=True)


@contextmanager
def run_service(
    directory: Path, name: str, *command: object, user: str | None = None
) -> Iterator[None]:
    """Run a daemon during the block. If the block fails, print the end of the daemon's log."""
    log_path = directory / f"{name}.log"
    with log_path.open("w") as log:
        process = subprocess.Popen(list(map(str, command)), user=user, stdout=log, stderr=log)
    try:
        yield
    except Exception:
        print(f"--- {name}", *log_path.read_text().splitlines()[-8:], sep="\n", file=sys.stderr)
        raise
    finally:
        process.terminate()
        process.wait()


def start_slurm(directory: Path, stack: ExitStack) -> None:
    (directory / "slurm.conf").write_text(SLURM_CONFIG.format(directory=directory))
    os.environ["SLURM_CONF"] = str(directory / "slurm.conf")
    run_command("mungekey", "--create", f"--keyfile={directory}/munge.key")
    file_options = [f"--{kind}-file={directory}/munge.{kind}" for kind in ("key", "pid", "seed")]
    munge_command = ("munged", "--foreground", f"--socket={directory}/munge.socket", *file_options)
    stack.enter_context(run_service(directory, "munged", *munge_command))
    wait_until("munge has started", (directory / "munge.socket").exists)
    for daemon, subdirectory in (("slurmctld", "state"), ("slurmd", "spool")):
        (directory / subdirectory).mkdir()
        stack.enter_context(run_service(directory, daemon, daemon, "-D"))
    wait_until(
        "the Slurm node is idle",
        lambda: run_command("sinfo", "--noheader", "--format=%T") == "idle\n",
    )


def start_postgres(directory: Path, stack: ExitStack) -> None:
    bin_directory = max(Path("/usr/lib/postgresql").glob("*/bin"))
    data_directory = directory / "postgres"
    data_directory.mkdir()
    shutil.chown(data_directory, "postgres")
    initdb_options = ("--no-sync", "--auth=trust", "--encoding=UTF8", data_directory)
    run_command(bin_directory / "initdb", *initdb_options, user="postgres")
    options = ("-D", data_directory, "-h", "127.0.0.1", "-k", data_directory)
    stack.enter_context(
        run_service(directory, "postgres", bin_directory / "postgres", *options, user="postgres")
    )
    wait_until(
        "PostgreSQL is ready", lambda: run_command(bin_directory / "pg_isready", "-h", "127.0.0.1")
    )


def start_mlflow(directory: Path, stack: ExitStack) -> None:
    os.environ |= {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    command = (
        *(sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--workers", "1"),
        *("--backend-store-uri", "postgresql+psycopg://postgres@127.0.0.1/postgres"),
        *("--artifacts-destination", directory / "artifacts"),
        # The lifespan handler contacts Docker's Unix socket, which the namespaces do not hide.
        *("--uvicorn-opts", "--lifespan off"),
    )
    stack.enter_context(run_service(directory, "mlflow", *command))
    os.environ |= {"MLFLOW_TRACKING_URI": TRACKING_URI, "no_proxy": "127.0.0.1"}
    wait_until("MLflow is ready", lambda: urllib.request.urlopen(f"{TRACKING_URI}/health").read())


def start_sweep(name: str, *overrides: str) -> "subprocess.Popen[bytes]":
    """Start a sweep whose output directory and MLflow experiment are both `name`."""
    output = (f"output_dir={name}", f"mlflow.experiment={name}")
    return subprocess.Popen([sys.executable, "-m", "fraudlab", "run", "-m", *overrides, *output])


def read_summary(name: str) -> pd.DataFrame:
    summary = pd.read_csv(next(Path(name).glob("*/summary.csv")), index_col="run")
    return summary.drop(columns=["fit_seconds", "predict_seconds"])


def read_tracked_runs(name: str) -> pd.DataFrame:
    import mlflow

    runs = mlflow.search_runs(experiment_names=[name])
    assert isinstance(runs, pd.DataFrame)
    return runs.set_index("tags.mlflow.runName")


def list_queued_jobs() -> list[str]:
    return run_command("squeue", "--noheader", "--array", "--sort=i", "--format=%i").split()


def set_partition_state(state: str) -> None:
    run_command("scontrol", "update", "PartitionName=main", f"State={state}")


def queue_fault_sweep(job_count: int) -> "subprocess.Popen[bytes]":
    """Start the sweep with the partition down, so that its `job_count` jobs stay in the queue."""
    set_partition_state("DOWN")
    process = start_sweep("faults", *FAULT_OVERRIDES)
    wait_until(f"{job_count} jobs are queued", lambda: len(list_queued_jobs()) == job_count)
    time.sleep(2)
    return process


def check_smoke_grid() -> None:
    import mlflow

    exit_code = start_sweep("smoke", "experiment=smoke", SLURM_LAUNCHER).wait()
    check_equal("the smoke grid succeeds on Slurm", exit_code, 0)
    runs = read_tracked_runs("smoke")
    summary = read_summary("smoke")
    check_equal("MLflow has nine runs and their parent", Counter(runs.status), {"FINISHED": 10})
    tracked_aurocs = runs["metrics.auroc"][summary.index].round(12).tolist()
    check_equal("their AUROCs match the summary", tracked_aurocs, summary.auroc.round(12).tolist())
    run_name = summary.index[-1]
    served_text = mlflow.artifacts.load_text(f"runs:/{runs.run_id[run_name]}/run.json")
    stored_text = next(Path("smoke").glob(f"*/{run_name}/run.json")).read_text()
    check_equal("the server returns a run's artifacts", served_text, stored_text)
    serial_overrides = ("experiment=smoke", "workers=1", "report=false", "mlflow.enabled=false")
    start_sweep("serial", *serial_overrides).wait()
    check_equal("a serial sweep has the same results", read_summary("serial").equals(summary), True)


def check_fault_recovery() -> None:
    process = queue_fault_sweep(4)
    process.send_signal(signal.SIGINT)
    check_equal("Ctrl-C cancels the jobs", (process.wait(), list_queued_jobs()), (130, []))

    process = queue_fault_sweep(4)
    run_command("scancel", list_queued_jobs()[0])
    set_partition_state("UP")
    check_equal("a cancelled job fails the sweep", process.wait(), 1)
    statuses = read_summary("faults").status.tolist()
    check_equal("the other runs finish", statuses, ["failed", *["finished"] * 3])

    process = queue_fault_sweep(1)
    process.kill()
    process.wait()
    orphaned_jobs = list_queued_jobs()
    process = start_sweep("faults", *FAULT_OVERRIDES)
    record_path = next(Path("faults").glob("*/sweep.json"))
    modification_time = record_path.stat().st_mtime_ns
    wait_until("the sweep has resumed", lambda: record_path.stat().st_mtime_ns > modification_time)
    time.sleep(15)
    check_equal("after SIGKILL, the job is not resubmitted", list_queued_jobs(), orphaned_jobs)
    set_partition_state("UP")
    check_equal("the repeated command succeeds", process.wait(), 0)
    status_counts = Counter(read_tracked_runs("faults").status)
    check_equal("MLflow has each run once", status_counts, {"FINISHED": 5})


def restart_in_namespaces() -> None:
    unshare_command = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    # As PID 1 of the namespace, the shell reaps Slurm's orphaned processes.
    init_command = ["sh", "-c", '"$@"; exit', "sh"]
    os.execvp("unshare", [*unshare_command, *init_command, sys.executable, __file__, "--inside"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if os.geteuid() != 0:
        sys.exit("Slurm's daemons and the namespaces need root.")
    if not arguments.inside:
        restart_in_namespaces()
    run_command("hostname", "localhost")
    run_command("ip", "link", "set", "lo", "up")
    # Slurm's name resolution fails on a machine whose only address is 127.0.0.1.
    run_command("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    with TemporaryDirectory() as directory_name, ExitStack() as stack:
        directory = Path(directory_name)
        directory.chmod(0o755)
        os.chdir(directory)
        start_slurm(directory, stack)
        start_postgres(directory, stack)
        start_mlflow(directory, stack)
        print(run_command("sinfo", "--version"), end="")
        sockets = run_command("ss", "--listening", "--tcp", "--numeric", "--no-header").splitlines()
        hosts = {line.split()[3].rpartition(":")[0] for line in sockets}
        check_equal("every service listens only on loopback", hosts, {"127.0.0.1"})
        check_smoke_grid()
        check_fault_recovery()


if __name__ == "__main__":
    main()
