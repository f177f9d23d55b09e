"""Running jobs in this process, in a process pool or through a Hydra launcher."""

from pathlib import Path

from fraudlab.cache import Cache
from fraudlab.config.instantiate import Config
from fraudlab.hashing import compute_hash
from fraudlab.parallel import get_cpu_count
from fraudlab.runs.executors.backends import HydraLauncherBackend, ProcessPoolBackend
from fraudlab.runs.executors.base import Executor
from fraudlab.runs.executors.local import LocalExecutor, SerialExecutor
from fraudlab.runs.executors.remote import LauncherExecutor, SlurmExecutor
from fraudlab.validation import check_integer

# Worker processes take seconds to start, and leave cores idle while the last jobs finish.
_MIN_JOBS_PER_WORKER = 6


def create_executor(
    config: Config, job_count: int, sweep_directory: Path, cache: Cache
) -> Executor:
    """Return the executor that the settings `workers` and `hydra/launcher` select."""
    settings = config.get("hydra", {}).get("launcher", {})
    launcher_name = settings.get("_target_", "").rpartition(".")[2]
    cpu_count = get_cpu_count()
    worker_count = config["workers"]

    if launcher_name == "SlurmLauncher":
        return SlurmExecutor(sweep_directory, cache, _set_log_directory(settings, sweep_directory))
    if launcher_name == "LocalLauncher":
        if worker_count == "auto":
            worker_count = max(1, cpu_count // (settings["cpus_per_task"] or 1))
        launcher = HydraLauncherBackend(_set_log_directory(settings, sweep_directory))
        # submitit's local launcher starts every job that it is given at once.
        return LocalExecutor(sweep_directory, cache, launcher, worker_count, submits_singly=True)
    if launcher_name == "JoblibLauncher":
        worker_count = settings["n_jobs"]
        check_integer("hydra.launcher.n_jobs", worker_count, minimum=-cpu_count)
        if worker_count < 0:
            worker_count += cpu_count + 1
    elif launcher_name:
        return LauncherExecutor(sweep_directory, cache, settings)
    elif worker_count == "auto":
        worker_count = min(cpu_count, job_count // _MIN_JOBS_PER_WORKER)

    worker_count = min(worker_count, job_count)
    if worker_count <= 1:
        return SerialExecutor(sweep_directory, cache)
    if launcher_name:
        launcher = HydraLauncherBackend(settings | {"n_jobs": worker_count})
        return LocalExecutor(sweep_directory, cache, launcher, worker_count)
    return LocalExecutor(sweep_directory, cache, ProcessPoolBackend(worker_count), worker_count)


def _set_log_directory(settings: Config, sweep_directory: Path) -> Config:
    """Return submitit's settings with a log directory that no other sweep uses."""
    sweep_directory = sweep_directory.resolve()
    configured_path = settings["submitit_folder"].partition("%")[0]
    if "${" in configured_path:
        log_directory = sweep_directory / ".launcher"
    else:
        name = f"{sweep_directory.name}-{compute_hash(sweep_directory)[:6]}"
        log_directory = Path(configured_path).expanduser().resolve() / name
    return settings | {"submitit_folder": str(log_directory / "%j")}
