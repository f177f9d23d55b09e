import numpy as np
import pytest
from scipy.stats import binomtest

from fraudlab.evaluation.fairness import compute_group_rates, estimate_rate
from fraudlab.evaluation.triage import CLEAR, INVESTIGATE, REVIEW


@pytest.mark.parametrize("count", [0, 3, 20])
def test_estimate_rate_matches_wilson_interval(count):
    low, high = binomtest(count, 20).proportion_ci(method="wilson")
    expected = {"rate": count / 20, "low": low, "high": high, "count": count, "of": 20}
    assert estimate_rate(np.arange(20) < count) == pytest.approx(expected, abs=1e-6)


def test_compute_group_rates_matches_worked_example():
    predictions = {
        "label": np.array([0, 0, 1, -1, 0]),
        "flagged": np.array([True, False, False, True, False]),
        "decision": np.array([INVESTIGATE, CLEAR, CLEAR, REVIEW, CLEAR]),
    }
    first, second = compute_group_rates(np.array([0, 0, 0, 0, 2]), ["a", "b", "c"], predictions)
    assert (first.pop("group"), first.pop("claims")) == ("a", 4)
    assert {name: (rate["count"], rate["of"]) for name, rate in first.items()} == {
        "flag_rate": (2, 4),
        "false_alarm_rate": (1, 2),
        "miss_rate": (1, 1),
        "clear_rate": (2, 4),
        "investigate_rate": (1, 4),
    }
    assert (second["group"], second["miss_rate"]) == ("c", None)
