"""A saved model's scoring interface, which Python, the command line and MLflow all use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fraudlab.errors import UserError
from fraudlab.evaluation.triage import Triage
from fraudlab.explain.reasons import DEFAULT_REASON_COUNT
from fraudlab.fitted_pipeline import FittedPipeline
from fraudlab.models.contract import ProgressCallback, ignore_progress
from fraudlab.scoring.batch import ScoredBatch
from fraudlab.scoring.input import ScoringInput
from fraudlab.scoring.output_table import OutputOptions, OutputTable
from fraudlab.scoring.summary import ScoringSummary

if TYPE_CHECKING:
    from pandas import DataFrame

READ_OPTION_NAMES = ("sheet", "header", "separator", "encoding", "decimal", "day_first")

# The keyword arguments of `SavedModel.score`, by the config key that errors name.
_KEYWORDS = {f"dataset.{name}": name for name in READ_OPTION_NAMES} | {
    "dataset.day_first=true": "day_first=True",
    "dataset.day_first=false": "day_first=False",
    "dataset.header=false": "header=False",
    "triage.missed": "missed",
    "triage.budget": "budget",
}


@dataclass(frozen=True, eq=False)
class SavedModel(FittedPipeline):
    """What `fraudlab.load` returns. See `FittedPipeline` for the attributes."""

    def score(
        self,
        claims: "DataFrame | str | PathLike[str]",
        *,
        missed: float | None = None,
        budget: float | None = None,
        capacity: int | None = None,
        top: int | None = None,
        keep: Sequence[str] = (),
        reasons: int = DEFAULT_REASON_COUNT,
        **read_options: Any,
    ) -> "DataFrame":
        """Return the score, decision and reasons of each claim.

        Args:
            claims: A file's path, or a DataFrame, whose index the result keeps.
            missed: The maximum fraction of frauds to clear. The default is the run's.
            budget: The average fraction of claims to investigate. The default is the run's.
            capacity: The maximum number of these claims to investigate.
            top: If set, the claims are ranked and only this many are returned.
            keep: The input columns to copy to the result, or "all".
            reasons: The number of reasons for each claim that is not cleared.
            **read_options: `sheet`, `header`, `separator`, `encoding`, `decimal` or `day_first`.

        Returns:
            One row per claim. `attrs["notes"]` holds the sentences that `fraudlab score` prints.
        """
        options = OutputOptions(top=top, keep=keep, reasons=reasons, capacity=capacity)
        try:
            triage = self.override_triage(missed=missed, budget=budget)
            output = self.build_output_table(self.read(claims, **read_options), triage, options)
        except UserError as error:
            raise error.rename_parameters(_KEYWORDS) from None
        scored = pa.concat_tables(output.iterate_blocks()).to_pandas()
        if not isinstance(claims, str | PathLike):
            scored.index = claims.index[output.row_indices]
            # Copied columns keep their dtype, unless their name is ambiguous in the DataFrame.
            for name, source_name in output.input_columns.items():
                if list(claims.columns).count(source_name) == 1:
                    scored[name] = claims[source_name].array[output.row_indices]
        scored.attrs["notes"] = ScoringSummary.from_batch(output.batch).notes
        return scored

    def read(self, source: "DataFrame | str | PathLike[str]", **read_options: Any) -> ScoringInput:
        """Read new claims, which need only the columns behind the selected features."""
        preprocessor = self.scorer.preprocessor.select_features(self.scorer.selected_features)
        scoring_input = ScoringInput.from_source(preprocessor, source, **read_options)
        if not len(scoring_input):
            raise UserError(f"There are no claims in {scoring_input.raw_table.name}.")
        return scoring_input

    def override_triage(self, **changes: float | None) -> Triage:
        """Return the run's triage settings, with those of `changes` that are not None."""
        overrides = {name: value for name, value in changes.items() if value is not None}
        return replace(self.policy.triage, **overrides)

    def build_output_table(
        self,
        scoring_input: ScoringInput,
        triage: Triage,
        options: OutputOptions,
        progress: ProgressCallback = ignore_progress,
    ) -> OutputTable:
        """Score the claims. Reasons are computed later, as the table's blocks are read."""
        # This rejects a mistyped column name before any claim is scored.
        options.resolve_keep_columns(scoring_input.raw_table)
        batch = ScoredBatch.from_input(self, scoring_input, triage, progress, options.capacity)
        return OutputTable(batch, options)
