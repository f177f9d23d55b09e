"""Decision and error rates for each group of a protected column."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fraudlab.evaluation.metrics import Predictions
from fraudlab.evaluation.triage import CLEAR, INVESTIGATE

_Z_95 = 1.959964  # the 97.5% quantile of the standard normal distribution


def compute_group_rates(
    group_indices: np.ndarray, group_names: Sequence[str], predictions: Predictions
) -> list[dict[str, Any]]:
    """Return the fairness.json entry of each non-empty group.

    Args:
        group_indices: Each claim's index into `group_names`, of shape (row_count,).
        group_names: The displayed names of the groups.
        predictions: The columns `label`, `flagged` and `decision` of the same claims.
    """
    entries = []
    for index in np.unique(group_indices):
        is_member = group_indices == index
        labels = predictions["label"][is_member]
        is_flagged = predictions["flagged"][is_member]
        decisions = predictions["decision"][is_member]
        entries.append(
            {
                "group": group_names[index],
                "claims": len(labels),
                "flag_rate": estimate_rate(is_flagged),
                "false_alarm_rate": estimate_rate(is_flagged[labels == 0]),
                "miss_rate": estimate_rate(~is_flagged[labels == 1]),
                "clear_rate": estimate_rate(decisions == CLEAR),
                "investigate_rate": estimate_rate(decisions == INVESTIGATE),
            }
        )
    return entries


def estimate_rate(outcomes: np.ndarray) -> dict[str, float] | None:
    """Return the fraction of true `outcomes` with its 95% Wilson interval, or None if empty."""
    count, total = int(np.count_nonzero(outcomes)), len(outcomes)
    if not total:
        return None
    adjusted_total = total + _Z_95**2
    centre = (count + _Z_95**2 / 2) / adjusted_total
    half_width = _Z_95 * math.sqrt(count * (total - count) / total + _Z_95**2 / 4) / adjusted_total
    low = 0.0 if count == 0 else centre - half_width
    high = 1.0 if count == total else centre + half_width
    return {"rate": count / total, "low": low, "high": high, "count": count, "of": total}
