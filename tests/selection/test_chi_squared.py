import numpy as np
import pytest
from scipy import stats

from fraudlab.selection import ChiSquared


def test_score_matches_scipy_p_values(make_classification, to_claims, rng):
    X, y = make_classification()
    tables = [stats.contingency.crosstab(codes, y).count for codes in X[:, 3:].T]
    expected = [stats.norm.isf(stats.chi2_contingency(table).pvalue) for table in tables]
    assert ChiSquared().score(to_claims(X[:, 3:], y), rng) == pytest.approx(expected, abs=0.1)


def test_score_detects_missing_values_and_rare_nonzero_values(to_claims, rng):
    y = np.arange(1000) < 50
    noise = rng.random(1000)
    X = np.column_stack([np.where(y, np.nan, noise), np.where(y, noise, 0), noise])
    assert (ChiSquared().score(to_claims(X, y), rng) > 10).tolist() == [True, True, False]
