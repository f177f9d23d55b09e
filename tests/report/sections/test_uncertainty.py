import numpy as np
import pytest

from fraudlab.report.sections.uncertainty import compute_risk_coverage

IS_ERROR = np.arange(100) < 20


def test_compute_risk_coverage_constant_uncertainty_gives_overall_error_rate():
    _, risk = compute_risk_coverage(IS_ERROR, np.zeros(100))
    assert risk == pytest.approx(0.2)


def test_compute_risk_coverage_perfect_measure_defers_all_errors():
    coverage, risk = compute_risk_coverage(IS_ERROR, IS_ERROR.astype(float))
    assert risk == pytest.approx(np.maximum(0, 1 - 0.8 / coverage))
