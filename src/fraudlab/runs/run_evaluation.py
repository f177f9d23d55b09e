"""The thresholds, predictions and metrics of a run, computed from its fold fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fraudlab.data.table import Table
from fraudlab.data.target import NO_LABEL
from fraudlab.evaluation import metrics
from fraudlab.evaluation.decision_rule import DecisionRule, add_measure_suffix
from fraudlab.evaluation.fairness import compute_group_rates
from fraudlab.evaluation.metrics import Metrics, Predictions
from fraudlab.evaluation.triage import TriageThresholds
from fraudlab.features.protected_groups import assign_protected_groups
from fraudlab.fitted_pipeline import Policy
from fraudlab.recipe import RunSpec
from fraudlab.runs.fold_cache import FoldFit
from fraudlab.runs.policy import fit_policy

_VALIDATION_METRICS = (
    *("auroc", "auprc", "accuracy", "sensitivity", "specificity", "brier", "ece"),
    *("USen", "USpe", "UPre", "UAcc"),
)


@dataclass(frozen=True, eq=False)
class RunEvaluation:
    """The evaluation of one run. Test metrics pool the test rows of all folds.

    Attributes:
        spec: The run's settings.
        table: The claims that the folds index.
        amounts: Each claim's amount, shape (row_count,), or None without `threshold.amount`.
        fits: One fit per fold.
    """

    spec: RunSpec
    table: Table
    amounts: np.ndarray | None
    fits: Sequence[FoldFit]

    @cached_property
    def fold_policies(self) -> list[Policy]:
        is_temporal = self.spec.split.is_temporal
        return [
            fit_policy(self.spec, self.table, self.amounts, fit, is_temporal=is_temporal)
            for fit in self.fits
        ]

    @cached_property
    def pooled_predictions(self) -> Predictions:
        """The validation and test rows of every fold. `decision` is an index into `DECISIONS`."""
        parts = [
            self._predict_part(fit, policy, part)
            for fit, policy in zip(self.fits, self.fold_policies, strict=True)
            for part in ("validation", "test")
        ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def compute_metrics(self) -> Metrics:
        """Return the contents of metrics.json."""
        rule = self.spec.threshold
        test = self._test_predictions
        validation = self._select_part("validation")
        test_metrics = metrics.compute_metrics(test)
        validation_metrics = metrics.compute_metrics(validation) if len(validation["row"]) else {}
        is_decided_on_test = self.spec.protocol.decide_on == "test"
        deciding_metrics = test_metrics if is_decided_on_test else validation_metrics
        fold_thresholds = (_get_thresholds(policy.decision_rule) for policy in self.fold_policies)
        losses = rule.loss if self.amounts is None else self.amounts[self._test_indices]
        saving = metrics.compute_expected_saving(test["label"], test["flagged"], losses, rule.cost)
        return {
            **test_metrics,
            **metrics.average_metrics(fold_thresholds),
            **metrics.compute_budget_metrics(test, self.spec.triage.budget),
            "expected_saving": saving,
            **metrics.compute_queue_metrics(test["label"], test["decision"]),
            **metrics.average_metrics(fit.metadata.get("diagnostics", {}) for fit in self.fits),
            **{f"validation_{name}": validation_metrics.get(name) for name in _VALIDATION_METRICS},
            "deciding_auroc": deciding_metrics["auroc"],
            "fit_seconds": sum(fit.fit_seconds for fit in self.fits),
            "predict_seconds": sum(fit.predict_seconds for fit in self.fits),
        }

    def compute_curves(self) -> dict[str, Any]:
        """Return the test metrics as functions of the decision and uncertainty thresholds."""
        rule = self.spec.threshold
        test = self._test_predictions
        return {
            "decision_sweep": metrics.sweep_decision_threshold(test, rule.decision_sweep),
            "uncertainty_sweep": metrics.sweep_uncertainty_threshold(test, rule.uncertainty_sweep),
        }

    def compute_fairness(self) -> dict[str, list[dict[str, Any]]]:
        """Return the error rates of each group, by protected column."""
        # Repeated folds test a claim several times, which would make the intervals too narrow.
        row_indices, first_positions = np.unique(self._test_indices, return_index=True)
        test = metrics.take_rows(self._test_predictions, first_positions)
        return {
            field.name: compute_group_rates(*assign_protected_groups(field, row_indices), test)
            for field in map(self.table.get_field, self.table.protected_columns)
        }

    @cached_property
    def _test_predictions(self) -> Predictions:
        return self._select_part("test")

    @cached_property
    def _test_indices(self) -> np.ndarray:
        return np.concatenate([fit.fold.test for fit in self.fits])

    def _select_part(self, part: str) -> Predictions:
        return metrics.take_rows(self.pooled_predictions, self.pooled_predictions["part"] == part)

    def _predict_part(self, fit: FoldFit, policy: Policy, part: str) -> Predictions:
        row_indices = fit.fold.test if part == "test" else fit.fold.validation
        row_count = len(row_indices)
        summary = fit.get_summary(part)
        is_outlier = fit.is_outlier[fit.get_part_slice(part)]
        thresholds = TriageThresholds.from_reference(policy.triage, policy.reference)
        if self.table.labels is None:
            labels = np.full(row_count, NO_LABEL, np.int8)
        else:
            labels = self.table.labels[row_indices]
        return {
            "row": self.table.source_indices[row_indices],
            "fold": np.full(row_count, fit.fold.number),
            "part": np.full(row_count, part),
            "label": labels,
            **policy.decision_rule.make_predictions(summary),
            "decision": thresholds.assign_decisions(summary, is_outlier),
        }


def _get_thresholds(rule: DecisionRule) -> dict[str, float]:
    """Return the rule's thresholds by metric name."""
    uncertainty_thresholds = {
        add_measure_suffix("uncertainty_threshold", measure): threshold
        for measure, threshold in rule.uncertainty_thresholds.items()
    }
    return {"threshold": rule.threshold, **uncertainty_thresholds}
