"""The calibration and thresholds of one fit, set on its held-out rows."""

import numpy as np

from fraudlab.data.entities import find_repeated_entities
from fraudlab.data.table import Table
from fraudlab.data.target import BLANK, NO_LABEL
from fraudlab.evaluation.decision_rule import DecisionRule
from fraudlab.evaluation.dependence import estimate_design_effect
from fraudlab.evaluation.triage import DRIFT_MARGIN, ReferenceSet
from fraudlab.fitted_pipeline import Policy
from fraudlab.recipe import RunSpec
from fraudlab.runs.fold_cache import FoldFit

# A smaller fraction of the lowest-scoring claims hides too few frauds to affect the bound.
_MIN_CLEARED_FRACTION = 0.05


def fit_policy(
    spec: RunSpec, table: Table, amounts: np.ndarray | None, fit: FoldFit, *, is_temporal: bool
) -> Policy:
    """Fit the policy. `is_temporal` means that the held-out rows follow the training rows."""
    rule = spec.threshold
    row_indices = fit.fold.test if spec.protocol.decide_on == "test" else fit.fold.validation
    summary = fit.get_summary(spec.protocol.decide_on)
    labels = None if table.labels is None else table.labels[row_indices]
    decision_rule = DecisionRule.fit(
        rule,
        labels,
        summary,
        amounts=None if amounts is None else amounts[row_indices],
        budget=spec.triage.budget,
    )
    if labels is None:
        unknown_labels = np.full(len(row_indices), NO_LABEL, np.int8)
        reference = ReferenceSet(summary.score, summary.sd, unknown_labels)
        return Policy(
            decision_rule,
            spec.triage,
            reference,
            investigation_cost=rule.cost,
            amount_column=rule.amount,
        )
    design_effects = (
        estimate_design_effect(summary.score[labels == 1], codes[row_indices[labels == 1]])
        for codes in find_repeated_entities(table).values()
    )
    reference = ReferenceSet(
        summary.score,
        summary.sd,
        labels,
        design_effect=max(design_effects, default=1.0),
        drift_margin=DRIFT_MARGIN if is_temporal else 0.0,
        new_entity_mask=_find_new_entity_frauds(table, fit.fold.train, row_indices),
        max_clear_fraction=_get_max_clear_fraction(table, row_indices),
    )
    return Policy(
        decision_rule,
        spec.triage,
        reference,
        investigation_cost=rule.cost,
        amount_column=rule.amount,
        has_unexamined_claims=_has_unexamined_claims(table),
    )


def _find_new_entity_frauds(
    table: Table, train_indices: np.ndarray, row_indices: np.ndarray
) -> np.ndarray | None:
    if table.groups is None or table.labels is None:
        return None
    known_entities = table.groups[train_indices[table.labels[train_indices] == 1]]
    return (table.labels[row_indices] == 1) & ~np.isin(table.groups[row_indices], known_entities)


def _get_max_clear_fraction(table: Table, row_indices: np.ndarray) -> float:
    """Clear no more than the previous model, unless a fraud shows that such claims are examined.

    Frauds are too rare among cleared claims for their absence to prove that none was examined.
    Without this limit, each refit would add its own missed frauds to those of the last.
    """
    if table.previously_cleared is None or table.labels is None:
        return 1.0
    is_cleared = table.previously_cleared[row_indices]
    cleared_fraction = float(is_cleared.mean())
    has_cleared_fraud = table.labels[row_indices][is_cleared].any()
    return (
        1.0 if has_cleared_fraud or cleared_fraction < _MIN_CLEARED_FRACTION else cleared_fraction
    )


def _has_unexamined_claims(table: Table) -> bool:
    """Whether blank labels were read as legitimate, or rows without a label were set aside."""
    assert table.target is not None
    return BLANK in table.target.negative or table.unlabelled_row_count > 0
