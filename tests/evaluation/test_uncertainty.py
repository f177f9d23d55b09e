import numpy as np
import pytest

from fraudlab.evaluation.uncertainty import PredictiveSummary, compute_entropy


def test_compute_entropy_is_in_bits_and_zero_at_bounds():
    for dtype in (np.float32, np.float64):
        assert compute_entropy(np.array([0, 1, 0.5], dtype)).tolist() == [0, 0, 1]
    assert compute_entropy(np.array([0.25])) == pytest.approx(2 - 0.75 * np.log2(3))


def test_from_draws_matches_worked_example():
    summary = PredictiveSummary.from_draws(np.array([[0, 0.5, 1], [1, 0.5, 1]]))
    assert summary.score == pytest.approx([0.5, 0.5, 1])
    assert summary.entropy == pytest.approx([1, 1, 0])
    assert summary.sd == pytest.approx([0.5, 0, 0])
    assert summary.mutual_information == pytest.approx([1, 0, 0])


def test_from_draws_has_nan_dispersion_for_one_draw():
    summary = PredictiveSummary.from_draws(np.array([[0.2, 0.9]]))
    assert np.isnan([summary.sd, summary.mutual_information]).all()


def test_from_draws_matches_float64_across_blocks():
    draws = np.random.default_rng(0).beta(1, 5, (3000, 70)).astype(np.float32)
    summary, exact = PredictiveSummary.from_draws(draws), draws.astype(float)
    assert summary.sd == pytest.approx(exact.std(axis=0), abs=1e-6)
    information = compute_entropy(exact.mean(axis=0)) - compute_entropy(exact).mean(axis=0)
    assert summary.mutual_information == pytest.approx(information, abs=2e-6)
