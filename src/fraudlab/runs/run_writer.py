"""Writing the files of a run directory."""

import time
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from fraudlab.atomic_io import write_json
from fraudlab.config.sweep_plan import PlannedRun
from fraudlab.evaluation.metrics import Predictions
from fraudlab.evaluation.triage import DECISIONS
from fraudlab.hashing import get_code_version, get_library_versions
from fraudlab.persistence.model_format import finalize_pipeline, serialize_decision_rule
from fraudlab.persistence.run_directory import RUN_FORMAT_VERSION
from fraudlab.runs.final_fit import needs_final_fit
from fraudlab.runs.run_evaluation import RunEvaluation


def write_run(
    directory: Path,
    planned_run: PlannedRun,
    evaluation: RunEvaluation,
    *,
    run_id: str,
    caveats: Sequence[str],
    start_time: float,
) -> None:
    """Write a run's files into the empty `directory`. The saved model is that of the last fold.

    `start_time` is in seconds since the epoch.
    """
    spec = planned_run.spec
    table = evaluation.table
    last_fit = evaluation.fits[-1]
    policy = evaluation.fold_policies[-1]
    is_bound_invalid = needs_final_fit(spec, table, last_fit.fold, last_fit.feature_names)
    if is_bound_invalid:
        policy = policy.disable_clearing()
    last_fit.save_scorer(directory / "model")
    finalize_pipeline(directory / "model", policy, caveats)

    _write_evaluation(directory, evaluation, caveats)
    config_text = yaml.safe_dump(planned_run.config, sort_keys=False, allow_unicode=True)
    (directory / "config.yaml").write_text(config_text, encoding="utf-8")
    record = {
        "format": RUN_FORMAT_VERSION,
        "id": run_id,
        "settings": planned_run.settings,
        "caveats": caveats,
        "notes": last_fit.metadata["notes"],
        "data": {"name": table.name, "claims": len(table), "fingerprint": table.fingerprint},
        "versions": get_library_versions() | {"code": get_code_version()},
        "started": start_time,
        "ended": time.time(),
        "folds": _serialize_folds(evaluation),
        "awaits_final_fit": is_bound_invalid or spec.split.prefers_final_fit,
    }
    write_json(directory / "run.json", record)


def _write_evaluation(directory: Path, evaluation: RunEvaluation, caveats: Sequence[str]) -> None:
    caveat_flags = dict.fromkeys(caveats, True)
    write_json(directory / "metrics.json", evaluation.compute_metrics() | caveat_flags)
    write_json(directory / "curves.json", caveat_flags | evaluation.compute_curves())
    if evaluation.table.protected_columns:
        fairness = {"columns": evaluation.compute_fairness()}
        write_json(directory / "fairness.json", caveat_flags | fairness)
    _write_predictions(directory / "predictions.parquet", evaluation.pooled_predictions, caveats)


def _write_predictions(path: Path, predictions: Predictions, caveats: Sequence[str]) -> None:
    # NaN marks an uncertainty or a probability that the model lacks, and is stored as null.
    columns = {name: pa.array(values, from_pandas=True) for name, values in predictions.items()}
    columns["label"] = pa.array(predictions["label"], mask=predictions["label"] < 0)
    columns["decision"] = pa.array(DECISIONS).take(columns["decision"])
    pq.write_table(pa.table(columns, metadata=dict.fromkeys(caveats, "true")), path)


def _serialize_folds(evaluation: RunEvaluation) -> list[dict[str, object]]:
    return [
        {"fold": fit.fold.number, **fit.metadata, **serialize_decision_rule(policy.decision_rule)}
        for fit, policy in zip(evaluation.fits, evaluation.fold_policies, strict=True)
    ]
