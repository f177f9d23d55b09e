"""The check that the test set is large enough to compare methods."""

import numpy as np

from fraudlab.audit.context import AuditContext
from fraudlab.audit.results import Finding
from fraudlab.data.splits import KFold
from fraudlab.evaluation.statistics import compute_auroc_standard_error
from fraudlab.formatting import format_count

_TYPICAL_AUROC = 0.8
# Limits on the number of test claims in the minority class.
_WARNING_COUNT = 100
_SERIOUS_COUNT = 20


def find_small_test_set(context: AuditContext) -> list[Finding] | None:
    labels = context.table.labels
    if labels is None:
        return None
    if not context.folds:
        fraud_count = int(labels.sum())
        if fraud_count >= _SERIOUS_COUNT:
            return None
        frauds = format_count(fraud_count, "fraud")
        return [Finding("serious", f"The table has only {frauds}, too few to evaluate a model.")]

    is_tested = np.zeros(len(labels), bool)
    for fold in context.folds:
        is_tested[fold.test] = True
    legitimate_count, fraud_count = np.bincount(labels[is_tested], minlength=2).tolist()
    minority_count, noun = min((fraud_count, "fraud"), (legitimate_count, "legitimate claim"))
    if minority_count >= _WARNING_COUNT:
        return []
    margin = 1.96 * compute_auroc_standard_error(_TYPICAL_AUROC, fraud_count, legitimate_count)
    # Cross-validation cannot replace out-of-time validation, and needs both classes in every fold.
    is_random_holdout = not is_tested.all() and not context.split.is_temporal
    if is_random_holdout and context.try_split(KFold(), context.table):
        suggestion = f"split=kfold tests on all {np.bincount(labels).min():,}."
    else:
        suggestion = "Only more labelled claims can narrow the interval."
    message = (
        f"The test set has only {format_count(minority_count, noun)}, so an AUROC near "
        f"{_TYPICAL_AUROC} has a 95% confidence interval of ±{margin:.2f}, and the ranking of "
        f"methods that differ by less is unreliable. {suggestion}"
    )
    return [Finding("serious" if minority_count < _SERIOUS_COUNT else "warning", message)]
