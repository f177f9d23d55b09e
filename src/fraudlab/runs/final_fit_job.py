"""The job that replaces the saved model of a finished run by its final fit."""

from pathlib import Path

from fraudlab.atomic_io import (
    create_directory_atomically,
    read_json,
    remove_directory_atomically,
    write_json,
)
from fraudlab.cache import Cache
from fraudlab.locking import create_file_lock
from fraudlab.models.contract import ProgressCallback
from fraudlab.persistence.model_format import finalize_pipeline, serialize_decision_rule
from fraudlab.persistence.run_directory import MODEL_LOCK_FILE_NAME, RunResult
from fraudlab.runs.final_fit import plan_final_fit
from fraudlab.runs.fold_cache import fit_fold
from fraudlab.runs.job import Job
from fraudlab.runs.policy import fit_policy


class FinalFitJob(Job):
    """Writes the final model and the updated run.json of `planned_run` to a staging directory."""

    @property
    def directory_name(self) -> str:
        return "final-fit"

    def install_model(self, sweep_directory: Path) -> RunResult:
        """Move the staged files into the run directory, and return the run's updated result."""
        staging_directory = sweep_directory / self.directory_name
        run_directory = sweep_directory / self.planned_run.name
        with create_file_lock(sweep_directory / MODEL_LOCK_FILE_NAME):
            remove_directory_atomically(run_directory / "model")
            (staging_directory / "model").rename(run_directory / "model")
            (staging_directory / "run.json").replace(run_directory / "run.json")
        remove_directory_atomically(staging_directory)
        return RunResult.from_directory(run_directory)

    def _create_directory(self, directory: Path, cache: Cache, progress: ProgressCallback) -> None:
        plan = plan_final_fit(self.planned_run.spec, self.table)
        fit = fit_fold(plan.spec, plan.table, plan.fold, cache, progress)
        policy = fit_policy(
            plan.spec, plan.table, self._claim_amounts, fit, is_temporal=plan.is_temporal
        )
        record = read_json(directory.parent / self.planned_run.name / "run.json")
        record["notes"] = [*fit.metadata["notes"], plan.description]
        record["final_fit"] = {
            **fit.metadata,
            **serialize_decision_rule(policy.decision_rule),
            "seconds": fit.fit_seconds,
        }
        record["awaits_final_fit"] = False
        with create_directory_atomically(directory) as temporary_path:
            fit.save_scorer(temporary_path / "model")
            finalize_pipeline(temporary_path / "model", policy, self.caveat_names)
            # An executor reads every job's directory as a `RunResult`, which needs this file.
            write_json(temporary_path / "metrics.json", {})
            write_json(temporary_path / "run.json", record)
