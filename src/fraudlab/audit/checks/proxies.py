"""The check for features that predict a protected column that the model must not use."""

import numpy as np

from fraudlab.audit.binning import bin_values
from fraudlab.audit.context import AuditContext
from fraudlab.audit.results import Finding
from fraudlab.data.claims import Column
from fraudlab.data.schema.fields import Field
from fraudlab.formatting import format_list_override
from fraudlab.seeding import SeedKey

_MAX_ROWS = 20_000
_FEATURE_QUANTILE_COUNT = 32
_PROTECTED_QUANTILE_COUNT = 4
_MIN_ERROR_REDUCTION = 0.7
_PRIOR_ERROR_COUNT = 5  # shrinks the error reduction in a small table


def find_proxies(context: AuditContext) -> list[Finding] | None:
    table = context.table
    protected_fields = map(table.get_field, table.protected_columns)
    excluded_fields = [field for field in protected_fields if not field.is_feature]
    if not excluded_fields:
        return None
    row_indices = context.make_rng(SeedKey.AUDIT_PROXIES).permutation(len(table))[:_MAX_ROWS]
    groups_by_column = {
        field.name: _bin_field(field, row_indices, _PROTECTED_QUANTILE_COUNT)
        for field in excluded_fields
    }
    findings = []
    suggested_columns = list(table.protected_columns)
    for field in context.feature_fields:
        bins = _bin_field(field, row_indices, _FEATURE_QUANTILE_COUNT)
        reductions = {
            name: _compute_error_reduction(bins, groups)
            for name, groups in groups_by_column.items()
        }
        protected_name = max(reductions, key=lambda name: reductions[name])
        if reductions[protected_name] < _MIN_ERROR_REDUCTION:
            continue
        suggested_columns.append(field.name)
        message = (
            f"{protected_name!r} is protected, but the model uses {field.name!r}, which is a "
            "proxy for it. To exclude the proxy from the model and from the reasons, set "
            f"{format_list_override('dataset.protected', suggested_columns)}."
        )
        findings.append(Finding("warning", message, (field.name,)))
    return findings


def _bin_field(field: Field, row_indices: np.ndarray, quantile_count: int) -> np.ndarray:
    if field.lookup is None:  # free text, which is not parsed
        return np.zeros(len(row_indices), np.intp)
    column = Column(field.name, "category" if field.role == "category" else "number")
    return bin_values(field.get_values(row_indices), column, quantile_count)


def _compute_error_reduction(bins: np.ndarray, groups: np.ndarray) -> float:
    """Return Goodman and Kruskal's lambda, fitted on half of the rows and evaluated on the rest.

    That is the fraction of the errors in predicting `groups` that knowing `bins` removes.
    """
    train_bins, test_bins = np.split(bins, [len(bins) // 2])
    train_groups, test_groups = np.split(groups, [len(bins) // 2])
    group_count = groups.max() + 1
    majority_group = np.bincount(groups).argmax()
    pairs, counts = np.unique(train_bins * group_count + train_groups, return_counts=True)
    # The last assignment to an index wins, so each bin gets its most frequent group.
    pairs = pairs[np.argsort(counts, kind="stable")]
    group_by_bin = np.full(bins.max() + 1, majority_group)
    group_by_bin[pairs // group_count] = pairs % group_count
    baseline_error_count = np.count_nonzero(test_groups != majority_group)
    error_count = np.count_nonzero(test_groups != group_by_bin[test_bins])
    return (baseline_error_count - error_count) / (baseline_error_count + _PRIOR_ERROR_COUNT)
