"""A small gradient-boosted model for comparing two splits of a table.

It uses scikit-learn because LightGBM would limit torch to one thread on macOS: see
`fraudlab.models.openmp`.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.audit.binning import bin_values, compute_fraud_rates
from fraudlab.audit.context import AuditContext
from fraudlab.data.claims import Claims
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.seeding import SeedKey

_MAX_TRAIN_ROWS = 4_000
_MAX_TEST_ROWS = 8_000
_MAX_FEATURE_COUNT = 48
_QUANTILE_COUNT = 16
_PRIOR_WEIGHT = 50  # in claims


def compute_baseline_auroc(context: AuditContext, table: Table, fold: Fold) -> float:
    """Fit on a sample of `fold.train`, and return the AUROC on a sample of `fold.test`."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    train_indices = context.subsample_rows(fold.train, _MAX_TRAIN_ROWS)
    test_indices = context.subsample_rows(fold.test, _MAX_TEST_ROWS)
    preprocessor = Preprocessor.fit(table, train_indices)
    claims = preprocessor.transform(table, np.r_[train_indices, test_indices])
    train_count = len(train_indices)
    train_labels, test_labels = np.split(claims.known_labels, [train_count])
    train_features, test_features = np.split(_encode_features(claims, train_labels), [train_count])

    model = HistGradientBoostingClassifier(
        max_iter=40,
        max_depth=4,
        learning_rate=0.25,
        l2_regularization=5.0,
        max_features=0.5,
        early_stopping=False,
        random_state=int(context.make_rng(SeedKey.AUDIT_TREES).integers(2**31)),
    )
    # On so few rows, OpenMP barriers cost more than the threads gain.
    with threadpool_limits(1, "openmp"):
        score = model.fit(train_features, train_labels).decision_function(test_features)
    auroc = compute_auroc(test_labels, score)
    assert auroc is not None, "a split leaves both classes in its test rows"
    return auroc


def _encode_features(claims: Claims, train_labels: np.ndarray) -> np.ndarray:
    """Bin the numbers, target-encode the categories, and keep the most predictive columns.

    The first `len(train_labels)` claims are the training rows.
    """
    features = []
    rate_variances = []
    for column, values in zip(claims.columns, claims.values.T, strict=True):
        bins = bin_values(values, column, _QUANTILE_COUNT)
        train_bins = bins[: len(train_labels)]
        rates = compute_fraud_rates(train_bins, train_labels, int(bins.max()) + 1, _PRIOR_WEIGHT)
        features.append(rates[bins] if column.role == "category" else bins)
        rate_variances.append(rates[train_bins].var())
    top_indices = np.sort(np.argsort(rate_variances, kind="stable")[-_MAX_FEATURE_COUNT:])
    return np.column_stack([features[index] for index in top_indices])
