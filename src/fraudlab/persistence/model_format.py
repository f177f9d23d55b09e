"""The files of a saved model. Formats 1 and 2 are read, and format 2 is written.

Every stored key is written out here, so that renaming an attribute cannot change a file.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from platform import python_version
from typing import Any, TypeVar

from fraudlab.array_io import load_arrays, save_arrays
from fraudlab.atomic_io import read_json
from fraudlab.data.claims import Claims
from fraudlab.errors import UserError
from fraudlab.evaluation.calibration import Calibration
from fraudlab.evaluation.decision_rule import DecisionRule
from fraudlab.evaluation.triage import ReferenceSet, Triage
from fraudlab.features.serialization import deserialize_preprocessor, serialize_preprocessor
from fraudlab.fitted_pipeline import FittedPipeline, Policy, Scorer
from fraudlab.models.serialization import load_predictor, save_predictor
from fraudlab.monitoring.profile import Histogram, Profile
from fraudlab.monitoring.provenance import Provenance
from fraudlab.persistence.manifest import check_manifest, find_model_directory, write_manifest

PipelineT = TypeVar("PipelineT", bound=FittedPipeline)

# MLflow's model descriptor, as a template because importing MLflow takes seconds.
_MLMODEL_TEMPLATE = """\
flavors:
  python_function:
    loader_module: fraudlab.scoring.serving
    python_version: {python_version}
signature:
  params: >-
    [{{"name": "missed", "type": "double", "default": {missed:.17f}, "shape": null}},
    {{"name": "budget", "type": "double", "default": {budget:.17f}, "shape": null}},
    {{"name": "capacity", "type": "long", "default": 0, "shape": null}},
    {{"name": "reasons", "type": "long", "default": 3, "shape": null}}]
"""


def save_training_state(
    directory: Path, scorer: Scorer, profile: Profile, provenance: Provenance
) -> None:
    """Save the part of a pipeline that depends only on training rows, and so can be cached."""
    save_scorer(scorer, directory)
    provenance.save(directory)
    (directory / "profile.json").write_text(json.dumps(serialize_profile(profile)))


def finalize_pipeline(directory: Path, policy: Policy, caveats: Sequence[str]) -> None:
    """Add the policy, the MLflow descriptor and the manifest to `save_training_state`'s files."""
    save_policy(policy, directory)
    descriptor = _MLMODEL_TEMPLATE.format(
        python_version=python_version(), missed=policy.triage.missed, budget=policy.triage.budget
    )
    (directory / "MLmodel").write_text(descriptor)
    write_manifest(directory, caveats)


def load_pipeline(
    pipeline_class: type[PipelineT], directory: Path, classes: Sequence[type] = ()
) -> PipelineT:
    """Verify the checksums of a saved model, and load it as a `pipeline_class`.

    Args:
        pipeline_class: `FittedPipeline` or a subclass.
        directory: A model directory, or a run, sweep or study directory that has one model.
        classes: The user's classes that the files may name.
    """
    directory = find_model_directory(directory)
    caveats = check_manifest(directory)
    profile = deserialize_profile(read_json(directory / "profile.json"))
    scorer = load_scorer(directory, classes)
    provenance = Provenance.load(directory, scorer.background.values)
    return pipeline_class(scorer, profile, load_policy(directory), provenance, caveats)


def save_scorer(scorer: Scorer, directory: Path) -> None:
    """Save `scorer`, without its predictor if that cannot be saved."""
    directory.mkdir(parents=True, exist_ok=True)
    stored = {
        "preparation": serialize_preprocessor(scorer.preprocessor, directory),
        "kept": scorer.selected_features,
        "selection": scorer.selection,
    }
    (directory / "scorer.json").write_text(json.dumps(stored, indent=1))
    save_arrays(directory / "background.npz", {"values": scorer.background.values})
    save_predictor(scorer.predictor, directory / "predictor")


def load_scorer(directory: Path, classes: Sequence[type] = ()) -> Scorer:
    stored = read_json(directory / "scorer.json")
    if not (directory / "predictor").is_dir():
        raise UserError(
            f"{directory} holds no predictor. A user-defined predictor is saved only if it has "
            "`save` and `load` methods, and an estimator only if skops can serialize it."
        )
    preprocessor = deserialize_preprocessor(stored["preparation"], directory, classes)
    selected_features = tuple(stored["kept"])
    columns = tuple(column for column in preprocessor.columns if column.name in selected_features)
    background = Claims(load_arrays(directory / "background.npz")["values"], columns)
    predictor = load_predictor(directory / "predictor", classes)
    return Scorer(preprocessor, selected_features, predictor, background, stored["selection"])


def save_policy(policy: Policy, directory: Path) -> None:
    reference = policy.reference
    arrays = {"score": reference.score, "sd": reference.sd, "labels": reference.labels}
    if reference.new_entity_mask is not None:
        arrays["new_entity_mask"] = reference.new_entity_mask
    save_arrays(directory / "reference.npz", arrays)
    stored = {
        "judge": serialize_decision_rule(policy.decision_rule),
        "triage": serialize_triage(policy.triage),
        "doubts": policy.assumption_violations,
        "cost": policy.investigation_cost,
        "amount": policy.amount_column,
        "has_unexamined_claims": policy.has_unexamined_claims,
        "bound": {
            "design_effect": reference.design_effect,
            "drift_margin": reference.drift_margin,
            "max_clear_fraction": reference.max_clear_fraction,
        },
    }
    (directory / "policy.json").write_text(json.dumps(stored, indent=1))


def load_policy(directory: Path) -> Policy:
    stored = read_json(directory / "policy.json")
    arrays = load_arrays(directory / "reference.npz")
    # Format 1 has no "bound" and no "has_unexamined_claims".
    bound = stored.get("bound", {})
    reference = ReferenceSet(
        score=arrays["score"],
        sd=arrays["sd"],
        labels=arrays["labels"],
        design_effect=bound.get("design_effect", 1.0),
        drift_margin=bound.get("drift_margin", 0.0),
        new_entity_mask=arrays.get("new_entity_mask"),
        max_clear_fraction=bound.get("max_clear_fraction", 1.0),
    )
    return Policy(
        decision_rule=deserialize_decision_rule(stored["judge"]),
        triage=deserialize_triage(stored["triage"]),
        reference=reference,
        assumption_violations=tuple(stored["doubts"]),
        investigation_cost=stored["cost"],
        amount_column=stored["amount"],
        has_unexamined_claims=stored.get("has_unexamined_claims", False),
    )


def serialize_decision_rule(decision_rule: DecisionRule) -> dict[str, Any]:
    """Return the entry that both policy.json and run.json store."""
    calibration = decision_rule.calibration
    return {
        "calibration": None if calibration is None else serialize_calibration(calibration),
        "threshold": decision_rule.threshold,
        "uncertainty_thresholds": dict(decision_rule.uncertainty_thresholds),
    }


def deserialize_decision_rule(stored: Mapping[str, Any]) -> DecisionRule:
    calibration = stored["calibration"]
    return DecisionRule(
        calibration=None if calibration is None else deserialize_calibration(calibration),
        threshold=stored["threshold"],
        uncertainty_thresholds=stored["uncertainty_thresholds"],
    )


def serialize_calibration(calibration: Calibration) -> dict[str, float]:
    return {"slope": calibration.slope, "intercept": calibration.intercept}


def deserialize_calibration(stored: Mapping[str, float]) -> Calibration:
    return Calibration(slope=stored["slope"], intercept=stored["intercept"])


def serialize_triage(triage: Triage) -> dict[str, float]:
    return {"missed": triage.missed, "confidence": triage.confidence, "budget": triage.budget}


def deserialize_triage(stored: Mapping[str, float]) -> Triage:
    return Triage(missed=stored["missed"], confidence=stored["confidence"], budget=stored["budget"])


def serialize_profile(profile: Profile) -> dict[str, Any]:
    histograms = {
        name: {
            "edges": histogram.edges,
            "counts": histogram.counts,
            "low": histogram.low,
            "high": histogram.high,
            "calendar": histogram.is_calendar,
        }
        for name, histogram in profile.histograms.items()
    }
    return {"histograms": histograms, "most_surprise": profile.max_negative_log_likelihood}


def deserialize_profile(stored: Mapping[str, Any]) -> Profile:
    histograms = {
        name: Histogram(
            edges=histogram["edges"],
            counts=histogram["counts"],
            low=histogram["low"],
            high=histogram["high"],
            is_calendar=histogram["calendar"],
        )
        for name, histogram in stored["histograms"].items()
    }
    return Profile(histograms=histograms, max_negative_log_likelihood=stored["most_surprise"])
