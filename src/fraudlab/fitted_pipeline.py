"""A fitted pipeline. `fraudlab.persistence.model_format` saves and loads it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.capabilities import get_capabilities
from fraudlab.data.claims import Claims
from fraudlab.data.table import Table
from fraudlab.errors import UserError
from fraudlab.evaluation.decision_rule import DecisionRule
from fraudlab.evaluation.triage import ReferenceSet, Triage
from fraudlab.evaluation.uncertainty import PredictiveSummary
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.models.contract import Predictor
from fraudlab.monitoring.profile import Profile
from fraudlab.monitoring.provenance import Provenance
from fraudlab.parallel import map_in_threads

NO_FINAL_FIT = "no final fit"
# The keys are stored in policy.json.
ASSUMPTION_VIOLATION_MESSAGES = {
    NO_FINAL_FIT: "Nothing is cleared: the bound needs a final fit whose thresholds come from "
    "later or unrelated claims, and a sweep makes that fit only for its winner. Score with the "
    "winner, run this config alone, or use `fraudlab refit`.",
    # Only format 1 has these two.
    "other fits": "The bound on cleared frauds is approximate: this model was fitted on all rows, "
    "so its thresholds come from the folds' models. `fraudlab refit` sets its own.",
    "reused rows": "The bound on cleared frauds is approximate: the rows that set it were also "
    "used for feature selection or early stopping. `fraudlab refit` sets it on unused rows.",
}

_MAX_DRAWS_PER_CHUNK = 4_000_000
_MAX_ROWS_PER_CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Scorer:
    """The stages that were fitted on training rows.

    Attributes:
        preprocessor: Maps a table's rows to claims with every feature.
        selected_features: The features that `predictor` reads, in the preprocessor's order.
        predictor: The fitted model.
        background: Synthetic rows like the training claims, the baseline of explanations.
        selection: The selector's ranking as JSON, or None without a selector.
    """

    preprocessor: Preprocessor
    selected_features: tuple[str, ...]
    predictor: Predictor
    background: Claims
    selection: Mapping[str, Any] | None = None

    def draws(self, claims: Claims) -> np.ndarray:
        """Return the predictor's validated draws, of shape (draw_count, row_count)."""
        draws = np.asarray(self.predictor.draws(claims.select_columns(self.selected_features)))
        class_name = type(self.predictor).__name__
        if draws.ndim != 2 or draws.shape[1] != len(claims):
            raise UserError(
                f"{class_name}.draws must return the shape (draw_count, row_count). For "
                f"row_count={len(claims)}, it returned {draws.shape}."
            )
        if not (draws.min() >= 0 and draws.max() <= 1):
            raise UserError(
                f"{class_name} returned scores outside [0, 1], from {draws.min()} to "
                f"{draws.max()}. If its training diverged, lower the learning rate."
            )
        return draws if draws.dtype.kind == "f" else draws.astype(np.float64)

    def predict_claims(self, claims: Claims) -> PredictiveSummary:
        """Summarize the draws in chunks, so that memory does not grow with draws × rows."""

        def summarize_chunk(chunk: slice) -> PredictiveSummary:
            return PredictiveSummary.from_draws(self.draws(claims.take(chunk)))

        with threadpool_limits(1, user_api="blas"):
            draw_count = len(self.draws(claims.take(slice(1))))
            chunk_size = min(_MAX_ROWS_PER_CHUNK, max(1, _MAX_DRAWS_PER_CHUNK // draw_count))
            chunks = [
                slice(start, start + chunk_size) for start in range(0, len(claims), chunk_size)
            ]
            map_chunks = map_in_threads if get_capabilities(self.predictor).thread_safe else map
            return PredictiveSummary.concatenate(list(map_chunks(summarize_chunk, chunks)))

    def predict_rows(self, table: Table, row_indices: np.ndarray) -> PredictiveSummary:
        return self.predict_claims(self.preprocessor.transform(table, row_indices))


@dataclass(frozen=True, eq=False)
class Policy:
    """The decision parameters, which were set after the fit on held-out claims.

    Attributes:
        decision_rule: The calibration and the thresholds.
        triage: The default tolerance for cleared frauds, and the investigation budget.
        reference: The held-out scores from which the triage thresholds are computed.
        assumption_violations: Keys of `ASSUMPTION_VIOLATION_MESSAGES` that apply to the bound on
            cleared frauds.
        investigation_cost: `threshold.cost`, in the units of `amount_column`.
        amount_column: `threshold.amount`.
        has_unexamined_claims: Whether the labels mark only detected frauds, so that the bound
            covers only those.
    """

    decision_rule: DecisionRule
    triage: Triage
    reference: ReferenceSet
    assumption_violations: tuple[str, ...] = ()
    investigation_cost: float = 0.0
    amount_column: str | None = None
    has_unexamined_claims: bool = False

    def disable_clearing(self) -> Self:
        reference = replace(self.reference, max_clear_fraction=0.0)
        return replace(self, reference=reference, assumption_violations=(NO_FINAL_FIT,))


@dataclass(frozen=True, eq=False)
class FittedPipeline:
    """The contents of a saved model.

    Attributes:
        scorer: Maps rows to draws.
        profile: The training distribution, for outlier and drift detection.
        policy: Maps draws to decisions.
        provenance: The hashes of the rows that the model was built from.
        caveats: Keys of `CAVEAT_MESSAGES` that apply to the run.
    """

    scorer: Scorer
    profile: Profile
    policy: Policy
    provenance: Provenance
    caveats: tuple[str, ...] = ()

    @property
    def decision_rule(self) -> DecisionRule:
        return self.policy.decision_rule
