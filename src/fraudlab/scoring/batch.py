"""Scores and triage decisions for a batch of new claims."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fraudlab.data.amounts import parse_amounts
from fraudlab.data.claims import Claims
from fraudlab.data.parsing.options import ParseOptions
from fraudlab.data.row_hashes import hash_rows
from fraudlab.evaluation.triage import INVESTIGATE, REVIEW, Triage, TriageThresholds
from fraudlab.evaluation.uncertainty import PredictiveSummary
from fraudlab.fitted_pipeline import FittedPipeline
from fraudlab.models.contract import ProgressCallback, ignore_progress
from fraudlab.monitoring.drift import FeatureDrift, detect_drift
from fraudlab.monitoring.label_selection import LabelSelectionTest
from fraudlab.monitoring.label_status import LabelStatus, find_label_status
from fraudlab.monitoring.performance import BatchPerformance, compute_performance
from fraudlab.scoring.input import ScoringInput, append_note

# Blocks are small enough to report progress often, and to bound the memory.
_MIN_BLOCK_SIZE = 8_192
_MAX_BLOCK_SIZE = 65_536
_TARGET_BLOCK_COUNT = 20


def make_blocks(row_count: int) -> list[slice]:
    size = min(_MAX_BLOCK_SIZE, max(_MIN_BLOCK_SIZE, row_count // _TARGET_BLOCK_COUNT))
    return [slice(start, min(start + size, row_count)) for start in range(0, row_count, size)]


@dataclass(frozen=True, eq=False)
class ScoredBatch:
    """A model's results on new claims. Arrays have the shape (row_count,), in the source's order.

    Attributes:
        pipeline: The model.
        scoring_input: The claims.
        thresholds: The score thresholds for the requested triage settings.
        summary: Each claim's score and uncertainty measures.
        has_invalid_value: A mask of the claims with an unparsable value or an unseen level.
        is_outlier: A mask of the claims that are unlike the training claims.
        bin_counts: By feature, the number of claims in each bin of its training histogram.
        row_hashes: A uint32 hash of each claim's features, which identifies training claims.
        capacity: The maximum number of these claims to investigate, or None for no limit.
    """

    pipeline: FittedPipeline
    scoring_input: ScoringInput
    thresholds: TriageThresholds
    summary: PredictiveSummary
    has_invalid_value: np.ndarray
    is_outlier: np.ndarray
    bin_counts: Mapping[str, np.ndarray]
    row_hashes: np.ndarray
    capacity: int | None

    @classmethod
    def from_input(
        cls,
        pipeline: FittedPipeline,
        scoring_input: ScoringInput,
        triage: Triage,
        progress: ProgressCallback = ignore_progress,
        capacity: int | None = None,
    ) -> Self:
        """Score every claim, one block at a time."""
        profile = pipeline.profile
        histograms = profile.histograms
        row_count = len(scoring_input)
        has_invalid = profile.find_invalid_rows(scoring_input.preprocessor, scoring_input.table)
        bin_counts = {name: np.zeros(len(histograms[name].counts), int) for name in histograms}
        summaries = []
        is_outlier = np.empty(row_count, bool)
        row_hashes = np.empty(row_count, np.uint32)
        for block in make_blocks(row_count):
            claims = scoring_input.claims(block)
            summaries.append(pipeline.scorer.predict_claims(claims))
            is_outlier[block] = profile.flag_outliers(claims.values, has_invalid[block]).is_outlier
            for name, values in zip(claims.names, claims.values.T.copy(), strict=True):
                bin_counts[name] += histograms[name].count_values(values)
            row_hashes[block] = hash_rows(claims.values)
            progress(block.stop / row_count)
        return cls(
            pipeline=pipeline,
            scoring_input=scoring_input,
            thresholds=TriageThresholds.from_reference(triage, pipeline.policy.reference),
            summary=PredictiveSummary.concatenate(summaries),
            has_invalid_value=has_invalid,
            is_outlier=is_outlier,
            bin_counts=bin_counts,
            row_hashes=row_hashes,
            capacity=capacity,
        )

    def __len__(self) -> int:
        return len(self.scoring_input)

    @cached_property
    def decisions(self) -> np.ndarray:
        """Each claim's index into `DECISIONS`."""
        decisions = self.thresholds.assign_decisions(self.summary, self.is_outlier)
        if self.capacity is not None:
            queue = np.flatnonzero(decisions == INVESTIGATE)
            queue = queue[np.argsort(-self.summary.score[queue], kind="stable")]
            decisions[queue[self.capacity :]] = REVIEW
        return decisions

    @cached_property
    def is_clearing_blocked(self) -> np.ndarray:
        """A mask of the claims that score low enough to be cleared, but go to review."""
        return (self.decisions == REVIEW) & (self.summary.score < self.thresholds.clear_below)

    @cached_property
    def exceeds_capacity(self) -> np.ndarray:
        """A mask of the claims that score high enough to be investigated, but exceed `capacity`."""
        return (self.decisions == REVIEW) & (self.summary.score >= self.thresholds.investigate_from)

    @cached_property
    def predictions(self) -> dict[str, np.ndarray]:
        """The prediction columns by name, such as `score`, `probability` and `flagged`."""
        return self.pipeline.policy.decision_rule.make_predictions(self.summary)

    @cached_property
    def expected_saving(self) -> np.ndarray | None:
        """The expected gain from investigating each claim, in the amount column's currency."""
        policy = self.pipeline.policy
        if policy.amount_column is None or policy.decision_rule.calibration is None:
            return None
        if (name := self.scoring_input.raw_table.find_column(policy.amount_column)) is None:
            return None
        expected_loss = self.predictions["probability"] * self._parse_amounts(name)
        return expected_loss - policy.investigation_cost

    def find_label_status(
        self, labels: np.ndarray, chronological_order: np.ndarray | None = None
    ) -> LabelStatus:
        """Find the labels that the model learned from, or that its decisions selected."""
        policy = self.pipeline.policy
        calibration = policy.decision_rule.calibration
        return find_label_status(
            LabelSelectionTest(policy.reference, calibration, self.thresholds),
            self.pipeline.provenance,
            self.row_hashes,
            self.summary.score,
            labels,
            chronological_order,
        )

    def compute_performance(self) -> BatchPerformance | None:
        """Evaluate the model on the source's own labels. Return None if it has none."""
        if (labels := self.scoring_input.labels) is None:
            return None
        return compute_performance(
            labels,
            self.find_label_status(labels),
            self.predictions,
            self.decisions,
            self.thresholds,
            is_supervised=self.pipeline.policy.decision_rule.calibration is not None,
            identifies_all_training_rows=not self.pipeline.provenance.is_sample,
        )

    def find_drifted_features(self) -> list[FeatureDrift]:
        """Return the features that have drifted from training, the largest drift first."""
        histograms = self.pipeline.profile.histograms
        drifts = []
        for feature in self.scoring_input.preprocessor.features:
            name = feature.column.name
            if drift := detect_drift(feature, histograms[name], self.bin_counts[name]):
                drifts.append(drift)
        return sorted(drifts, key=lambda drift: -drift.stability_index)

    def rank_rows(self) -> np.ndarray:
        """Return all row indices by descending decision, then expected saving, then score."""
        sort_keys = [-self.summary.score]
        if self.expected_saving is not None:
            # An unknown saving counts as 0, so that it does not move a claim to the end.
            sort_keys.append(-np.nan_to_num(self.expected_saving))
        return np.lexsort([*sort_keys, -self.decisions])

    def format_row_notes(self, row_indices: np.ndarray, claims: Claims) -> list[str]:
        """Return a note per row on its invalid values, and on why it is in review.

        `claims` holds the features of `row_indices`.
        """
        notes = self.scoring_input.format_row_notes(row_indices)
        self._append_outlier_notes(notes, row_indices, claims)
        for position in np.flatnonzero(self.is_clearing_blocked[row_indices]).tolist():
            if self.is_outlier[row_indices[position]]:
                cause = "it is unlike the training claims"
            else:
                cause = "the model's draws disagree unusually"
            append_note(notes, position, f"not cleared, despite its low score, as {cause}")
        for position in np.flatnonzero(self.exceeds_capacity[row_indices]).tolist():
            note = "high enough to investigate, but other claims fill the capacity"
            append_note(notes, position, note)
        return notes

    def _append_outlier_notes(
        self, notes: list[str], row_indices: np.ndarray, claims: Claims
    ) -> None:
        positions = np.flatnonzero(self.is_outlier[row_indices])
        has_invalid_value = self.has_invalid_value[row_indices[positions]]
        flags = self.pipeline.profile.flag_outliers(claims.values[positions], has_invalid_value)
        for feature_index, outlier_index in np.argwhere(flags.is_out_of_range).tolist():
            position = positions[outlier_index]
            feature = self.scoring_input.preprocessor.features[feature_index]
            value = claims.values[position, feature_index]
            if not np.isnan(value):
                problem = f"{feature.format_value(value)} is unlike any value in training"
            elif any(f"{source}: " in notes[position] for source in feature.source_columns):
                continue  # The note already names the invalid cell that made the value missing.
            else:
                problem = "missing, as it never was in training"
            append_note(notes, position, f"{feature.column.name}: {problem}")
        for position in positions[flags.has_low_likelihood]:
            note = "its values are rarer, taken together, than any training claim's"
            append_note(notes, position, note)

    def _parse_amounts(self, name: str) -> np.ndarray:
        """Parse the source's column `name`, with the decimal mark of the model's own inputs."""
        raw_table = self.scoring_input.raw_table
        numbers = [field for field in self.scoring_input.table.fields if field.role == "number"]
        for field in numbers:
            if raw_table.find_column(field.name) == name:
                return field.get_values()
        decimal_marks = filter(None, (field.parse_options.decimal for field in numbers))
        return parse_amounts(raw_table, name, ParseOptions(decimal=next(decimal_marks, None)))
