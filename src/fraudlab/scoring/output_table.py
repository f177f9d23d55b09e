"""The table of scores, decisions and reasons that a claims team receives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlab.data.claims import Claims
from fraudlab.data.io.raw_table import RawTable
from fraudlab.evaluation.triage import CLEAR, DECISIONS
from fraudlab.evaluation.uncertainty import UNCERTAINTY_MEASURES
from fraudlab.explain.reasons import DEFAULT_REASON_COUNT, compute_reasons
from fraudlab.models.contract import ProgressCallback, SupportsOutputColumns, ignore_progress
from fraudlab.scoring.batch import ScoredBatch, make_blocks
from fraudlab.validation import check_integer

_NUMERIC_COLUMNS = ("score", "probability", *UNCERTAINTY_MEASURES)
_FIXED_COLUMNS = ("row", *_NUMERIC_COLUMNS, "expected_saving", "flagged", "decision", "notes")
_TEXT_TYPE = pa.large_string()


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Which rows and columns the output holds.

    Attributes:
        top: If set, the claims are ranked and only this many are listed.
        keep: The input columns to copy. An entry may be "all", or list several names with commas.
        reasons: The number of reasons for each claim that is not cleared.
        capacity: The maximum number of claims to investigate.
    """

    top: int | None = None
    keep: Sequence[str] = ()
    reasons: int = DEFAULT_REASON_COUNT
    capacity: int | None = None

    def __post_init__(self) -> None:
        if self.capacity is not None:
            check_integer("capacity", self.capacity)
        if self.top is not None:
            check_integer("top", self.top)
        check_integer("reasons", self.reasons, minimum=0)

    def resolve_keep_columns(self, raw_table: RawTable) -> list[str]:
        """Return the source's own names for `keep`, or raise `UserError`."""
        names = []
        for entry in [self.keep] if isinstance(self.keep, str) else self.keep:
            if (name := raw_table.find_column(entry)) is not None:
                names.append(name)
            elif entry == "all":
                names += raw_table.columns
            else:
                parts = filter(None, str(entry).split(","))
                names += [raw_table.require_column(part, "keep") for part in parts]
        return names


@dataclass(frozen=True, eq=False)
class OutputTable:
    """The output of scoring, built one block of rows at a time.

    Attributes:
        batch: The scores and decisions.
        options: Which rows and columns to list.
    """

    batch: ScoredBatch
    options: OutputOptions

    @cached_property
    def row_indices(self) -> np.ndarray:
        """The source's rows that are listed, in the output's order."""
        if self.options.top is None:
            return np.arange(len(self.batch))
        return self.batch.rank_rows()[: self.options.top]

    @cached_property
    def input_columns(self) -> dict[str, str]:
        """The source's name of each copied column, by its output name. The id column is first."""
        scoring_input = self.batch.scoring_input
        source_names = self.options.resolve_keep_columns(scoring_input.raw_table)
        if scoring_input.id_column:
            source_names.insert(0, scoring_input.id_column)
        columns: dict[str, str] = {}
        for source_name in dict.fromkeys(source_names):
            name = source_name
            while name.lower() in self._reserved_names or name in columns:
                name = f"input_{name}"
            columns[name] = source_name
        return columns

    def iterate_blocks(self, progress: ProgressCallback = ignore_progress) -> Iterator[pa.Table]:
        for block in make_blocks(len(self.row_indices)):
            yield self._build_block(self.row_indices[block])
            progress(block.stop / len(self.row_indices))

    @cached_property
    def _reason_names(self) -> list[str]:
        feature_count = len(self.batch.pipeline.scorer.selected_features)
        reason_count = min(self.options.reasons, max(DEFAULT_REASON_COUNT, feature_count))
        return [f"reason_{index + 1}" for index in range(reason_count)]

    @cached_property
    def _reserved_names(self) -> set[str]:
        predictor_columns = self._build_predictor_columns(self.batch.scoring_input.claims(slice(1)))
        return {*_FIXED_COLUMNS, *self._reason_names, *predictor_columns}

    def _build_block(self, row_indices: np.ndarray) -> pa.Table:
        batch = self.batch
        scoring_input = batch.scoring_input
        claims = scoring_input.claims(row_indices)
        decisions = batch.decisions[row_indices]
        copied_columns = {
            name: scoring_input.raw_table.columns[source_name].get_texts(row_indices)
            for name, source_name in self.input_columns.items()
        }
        if scoring_input.id_column is None:
            columns = {"row": pa.array(row_indices)}
        else:
            id_name = next(iter(copied_columns))
            columns = {id_name: pc.utf8_trim_whitespace(copied_columns.pop(id_name))}
        for name in _NUMERIC_COLUMNS:
            columns[name] = _convert_numbers(batch.predictions[name][row_indices])
        if (savings := batch.expected_saving) is not None:
            columns["expected_saving"] = _convert_numbers(savings[row_indices].round(2))
        columns["flagged"] = pa.array(batch.predictions["flagged"][row_indices])
        columns["decision"] = pa.array(DECISIONS, _TEXT_TYPE).take(decisions)
        columns |= self._build_predictor_columns(claims)
        columns |= self._build_reason_columns(claims, np.flatnonzero(decisions != CLEAR))
        columns["notes"] = pa.array(batch.format_row_notes(row_indices, claims), _TEXT_TYPE)
        return pa.table(columns | copied_columns)

    def _build_predictor_columns(self, claims: Claims) -> dict[str, pa.Array]:
        """Return a predictor's additional outputs, such as a feature map's suspicion level."""
        predictor = self.batch.pipeline.scorer.predictor
        if not isinstance(predictor, SupportsOutputColumns):
            return {}
        return {
            name: pa.array(map(str, values.tolist()), _TEXT_TYPE)
            for name, values in predictor.own_columns(claims).items()
        }

    def _build_reason_columns(self, claims: Claims, positions: np.ndarray) -> dict[str, pa.Array]:
        """Explain the claims at `positions`. All other claims get empty reasons."""
        names = self._reason_names
        texts = [""]
        codes = np.zeros((len(names), len(claims)), int)
        if names and len(positions):
            scorer = self.batch.pipeline.scorer
            reasons = compute_reasons(scorer, claims.take(positions), len(names))
            texts = reasons.texts
            codes[:, positions] = reasons.codes.T
        dictionary = pa.array(texts, _TEXT_TYPE)
        return {name: dictionary.take(row) for name, row in zip(names, codes, strict=True)}


def _convert_numbers(numbers: np.ndarray) -> pa.Array:
    """Return float64 values, with null for NaN."""
    return pa.array(numbers, pa.float64(), mask=np.isnan(numbers))
