"""Starting the processes that run a batch's jobs: joblib's pool, or a Hydra launcher."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing import resource_tracker
from typing import Any, Protocol

from omegaconf import DictConfig, flag_override

from fraudlab.config.compose import Composer
from fraudlab.config.instantiate import Config
from fraudlab.config.overrides import quote_value
from fraudlab.runs.executors.job_batch import JobBatch, watch_parent_process

# Takes indices into a batch. Returns when those jobs have ended, or raises once a worker has died.
SubmitJobs = Callable[[Sequence[int]], object]


class Backend(Protocol):
    """Starts the worker processes of a `Dispatcher`."""

    def open_session(self, batch: JobBatch) -> AbstractContextManager[SubmitJobs]:
        """Provide the function that runs jobs of `batch` in other processes."""


@dataclass(frozen=True)
class ProcessPoolBackend:
    """joblib's loky pool.

    Attributes:
        worker_count: The number of processes.
    """

    worker_count: int

    @contextmanager
    def open_session(self, batch: JobBatch) -> Iterator[SubmitJobs]:
        from joblib import Parallel, delayed

        pool = Parallel(self.worker_count, backend="loky", batch_size=1, **_prepare_pool(batch))
        yield lambda indices: pool(map(delayed(batch.run_job), indices))


@dataclass(frozen=True)
class HydraLauncherBackend:
    """A Hydra launcher plugin.

    Attributes:
        settings: The config section `hydra.launcher`.
    """

    settings: Config

    @contextmanager
    def open_session(self, batch: JobBatch) -> Iterator[SubmitJobs]:
        from hydra import compose
        from hydra._internal.callbacks import Callbacks
        from hydra.core.global_hydra import GlobalHydra
        from hydra.core.plugins import Plugins
        from hydra.types import HydraContext

        def submit_jobs(indices: Sequence[int]) -> None:
            job_overrides = [[f"+job={index}"] for index in indices]
            for job_return in launcher.launch(job_overrides, indices[0]):
                _ = job_return.return_value  # raises the job's exception, if any

        overrides = [
            f"hydra.sweep.dir={quote_value(str(batch.directory))}",
            "hydra.job.name=fraudlab",
            "hydra.output_subdir=null",
            "hydra/hydra_logging=none",
            "hydra/job_logging=none",
        ]
        with Composer().initialize_hydra({}):
            config = compose(None, overrides, return_hydra_config=True)
            with flag_override(config.hydra, ["struct", "readonly"], False):
                config.hydra.launcher = self.settings
            context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
            task_function = partial(_run_hydra_job, batch)
            launcher: Any = Plugins.instance().instantiate_launcher(context, task_function, config)
            if self.settings["_target_"].endswith(".JoblibLauncher"):
                launcher.joblib |= _prepare_pool(batch)
            yield submit_jobs


def _prepare_pool(batch: JobBatch) -> dict[str, Any]:
    """Return the arguments of `joblib.Parallel` that make its workers exit with this process."""
    # Starting the tracker unblocks SIGINT, so it must start before the workers inherit the mask.
    if os.name == "posix":
        resource_tracker.ensure_running()
    return {"initializer": watch_parent_process, "initargs": (os.getpid(), batch.sweep_directory)}


def _run_hydra_job(batch: JobBatch, config: DictConfig) -> None:
    batch.run_job(config.job)
