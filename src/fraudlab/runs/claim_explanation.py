"""Scoring and explaining one claim of a file with one or more saved models."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from fraudlab.data.claims import Claims
from fraudlab.data.normalization import normalize_text
from fraudlab.errors import ParameterError, UserError
from fraudlab.evaluation.triage import DECISIONS, TriageThresholds
from fraudlab.explain.records import ClaimRecord, explain_claim
from fraudlab.features.preprocessor import SourceColumn
from fraudlab.formatting import format_list
from fraudlab.persistence.manifest import find_model_directory
from fraudlab.persistence.model_format import load_pipeline
from fraudlab.persistence.run_directory import RunResult, SweepRecord
from fraudlab.scoring.input import ScoringInput
from fraudlab.scoring.model import SavedModel

_LABEL_NAMES = {0: "legitimate", 1: "fraud"}


@dataclass(frozen=True, eq=False)
class RunExplanation:
    """One run's prediction for a claim, with its explanation.

    Attributes:
        run_name: The name of the run directory.
        model: The run's saved model.
        claim: The preprocessed claim, as a single row.
        decision: The claim's queue, an element of `DECISIONS`.
        triage_thresholds: The thresholds on the score that determine `decision`.
        probability: The calibrated probability; None for a model fitted without labels.
        notes: Any invalid or unusual values of the claim, as one line.
        record: The score, reasons, attributions and distribution of the draws.
    """

    run_name: str
    model: SavedModel
    claim: Claims
    decision: str
    triage_thresholds: TriageThresholds
    probability: float | None
    notes: str
    record: ClaimRecord

    @classmethod
    def from_model(
        cls,
        run_name: str,
        model: SavedModel,
        scoring_input: ScoringInput,
        row_index: int,
        reason_count: int,
    ) -> Self:
        rows = slice(row_index, row_index + 1)
        claim = scoring_input.claims(rows)
        summary = model.scorer.predict_claims(claim)
        is_invalid = model.profile.find_invalid_rows(
            scoring_input.preprocessor, scoring_input.table
        )
        is_outlier = model.profile.flag_outliers(claim.values, is_invalid[rows]).is_outlier
        thresholds = TriageThresholds.from_reference(model.policy.triage, model.policy.reference)
        probability = float(model.decision_rule.compute_probability(summary.score)[0])
        notes = [note for note in scoring_input.format_row_notes(rows) if note]
        if is_outlier[0]:
            notes.append("it is an outlier with respect to the training claims")
        return cls(
            run_name=run_name,
            model=model,
            claim=claim,
            decision=DECISIONS[thresholds.assign_decisions(summary, is_outlier)[0]],
            triage_thresholds=thresholds,
            probability=None if math.isnan(probability) else probability,
            notes="; ".join(notes),
            record=explain_claim(model.scorer, claim, top=reason_count),
        )

    @property
    def classification_threshold(self) -> float:
        """The score from which a claim is flagged. It does not affect `decision`."""
        return self.model.decision_rule.threshold

    @property
    def is_flagged(self) -> bool:
        return self.record["score"] >= self.classification_threshold

    def to_json(self) -> dict[str, Any]:
        return {
            "run": self.run_name,
            **dict.fromkeys(self.model.caveats, True),
            "decision": self.decision,
            "probability": self.probability,
            "flagged": self.is_flagged,
            "threshold": self.classification_threshold,
            **self.record,
        }


@dataclass(frozen=True, eq=False)
class ClaimExplanation:
    """The explanations of one claim by one or more runs.

    Attributes:
        claim_name: The claim's id or row, such as "claim 7990" or "row 12".
        file_name: The name of the file that holds the claim.
        row_index: The claim's index among the file's data rows.
        label: "fraud" or "legitimate", if the file has the claim's label.
        run_explanations: One explanation per run, in the order of the sweep.
        notes: Sentences on omitted runs and on the claim's values.
    """

    claim_name: str
    file_name: str
    row_index: int
    label: str | None
    run_explanations: Sequence[RunExplanation]
    notes: Sequence[str]

    @classmethod
    def from_file(
        cls,
        directory: Path,
        claims_path: Path,
        *,
        claim_id: str | None,
        row_index: int | None,
        reason_count: int,
        max_runs: int,
        trusted_classes: Sequence[type],
        read_options: Mapping[str, Any],
    ) -> Self:
        """Explain the claim that `claim_id` or `row_index` selects.

        Args:
            directory: A model, run or sweep directory.
            claims_path: The file that holds the claim.
            claim_id: The claim's value in the id column.
            row_index: The claim's index among the data rows. A file of one claim needs neither.
            reason_count: The maximum number of reasons per run.
            max_runs: The maximum number of a sweep's runs; the best ones are used.
            trusted_classes: The user's classes that the saved models may name.
            read_options: Keyword arguments for `SavedModel.read`.
        """
        run_directories, notes = _select_run_directories(directory, max_runs)
        inputs_by_columns: dict[tuple[SourceColumn, ...], ScoringInput] = {}
        explanations: list[RunExplanation] = []
        errors: dict[str, UserError] = {}
        for run_name, run_directory in run_directories.items():
            try:
                model = load_pipeline(SavedModel, run_directory, trusted_classes)
                scorer = model.scorer
                preprocessor = scorer.preprocessor.select_features(scorer.selected_features)
                if preprocessor.sources not in inputs_by_columns:
                    inputs_by_columns[preprocessor.sources] = model.read(
                        claims_path, **read_options
                    )
            except UserError as error:
                errors[run_name] = error
                continue
            shared_input = inputs_by_columns[preprocessor.sources]
            scoring_input = replace(shared_input, preprocessor=preprocessor)
            if not explanations:
                claim_index = _find_claim_index(scoring_input, claim_id, row_index)
            explanations.append(
                RunExplanation.from_model(run_name, model, scoring_input, claim_index, reason_count)
            )
        if not explanations:
            raise next(iter(errors.values()))

        notes += [f"{run_name} is left out. {error}" for run_name, error in errors.items()]
        value_notes = dict.fromkeys(explanation.notes for explanation in explanations)
        notes += [f"On this claim, {note}." for note in value_notes if note]
        (stored_id,) = scoring_input.get_ids(slice(claim_index, claim_index + 1)) or [""]
        labels = scoring_input.labels
        return cls(
            claim_name=f"claim {stored_id}" if stored_id else f"row {claim_index}",
            file_name=scoring_input.raw_table.name,
            row_index=claim_index,
            label=None if labels is None else _LABEL_NAMES.get(labels[claim_index]),
            run_explanations=explanations,
            notes=notes,
        )

    @property
    def caveats(self) -> list[str]:
        """The keys of `CAVEAT_MESSAGES` that apply to any of the models."""
        models = [explanation.model for explanation in self.run_explanations]
        return list(dict.fromkeys(caveat for model in models for caveat in model.caveats))

    def to_json(self) -> dict[str, Any]:
        return {
            **dict.fromkeys(self.caveats, True),
            "name": self.claim_name,
            "file": self.file_name,
            "row": self.row_index,
            "label": self.label,
            "notes": self.notes,
            "runs": [explanation.to_json() for explanation in self.run_explanations],
        }


def _select_run_directories(directory: Path, max_runs: int) -> tuple[dict[str, Path], list[str]]:
    """Return the directory of each run to explain, by name, and a note if any run is omitted."""
    is_sweep = (directory / "sweep.json").is_file()
    names = SweepRecord.from_directory(directory).runs if is_sweep else ()
    run_directories = {
        name: directory / name for name in names if (directory / name / "run.json").is_file()
    }
    if not run_directories:
        model_directory = find_model_directory(directory).resolve()
        is_inside_run = model_directory.name == "model"
        run_name = model_directory.parent.name if is_inside_run else model_directory.name
        return {run_name: model_directory}, []
    if len(run_directories) <= max_runs:
        return run_directories, []

    aurocs = {
        name: RunResult.from_directory(path).deciding_auroc
        for name, path in run_directories.items()
    }
    best_names = sorted(aurocs, key=aurocs.__getitem__, reverse=True)[:max_runs]
    note = f"Of {len(aurocs):,} runs, these {max_runs} rank first. --runs shows more."
    return {name: path for name, path in run_directories.items() if name in best_names}, [note]


def _find_claim_index(
    scoring_input: ScoringInput, claim_id: str | None, row_index: int | None
) -> int:
    if claim_id is not None:
        return _find_claim_by_id(scoring_input, claim_id)
    file_name = scoring_input.raw_table.name
    row_count = len(scoring_input)
    if row_index is None and row_count > 1:
        raise UserError(f"{file_name} holds {row_count:,} claims. Choose one with --id or --row.")
    row_index = row_index or 0
    if not 0 <= row_index < row_count:
        raise ParameterError("--row", row_index, f"from 0 to {row_count - 1} for {file_name}")
    return row_index


def _find_claim_by_id(scoring_input: ScoringInput, claim_id: str) -> int:
    file_name = scoring_input.raw_table.name
    claim_ids = scoring_input.get_ids()
    if claim_ids is None:
        cause = "the run had no dataset.id"
        if expected_column := scoring_input.preprocessor.id_column:
            cause = f"{file_name} has no column {expected_column!r}"
        raise UserError(f"--id cannot be looked up, because {cause}. Use --row.")

    indices = [index for index, value in enumerate(claim_ids) if value == claim_id.strip()]
    if not indices:
        # "7" matches "007" only if no id matches exactly.
        normalized_id = normalize_text(claim_id)
        indices = [
            index for index, value in enumerate(claim_ids) if normalize_text(value) == normalized_id
        ]
    id_description = f"the {scoring_input.id_column} {claim_id!r}"
    if not indices:
        examples = format_list(claim_ids[:3])
        raise UserError(f"No claim in {file_name} has {id_description}. Its first ids: {examples}.")
    if len(indices) > 1:
        rows = format_list(indices)
        raise UserError(f"Rows {rows} of {file_name} all have {id_description}. Use --row.")
    return indices[0]
