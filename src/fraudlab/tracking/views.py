"""Saved views for MLflow's UI, which by default shows a sweep as one collapsed row.

The tag's name and JSON are private to the UI. tests/tracking/test_views.py checks them against the
installed version.
"""

import json
import time
from collections.abc import Iterable

VIEW_TAG_PREFIX = "mlflow.sharedViewState."
_METRIC_NAMES = (
    *("deciding_auroc", "auroc", "auprc", "accuracy", "sensitivity", "specificity"),
    *("USen", "USpe", "UPre", "UAcc"),
)
_COLUMN_WIDTH_PIXELS = 100


def serialize_view(name: str, search_filter: str, parameter_names: Iterable[str]) -> str:
    """Return the value of the experiment tag that compares the runs matching `search_filter`."""
    columns = [f"params.`{parameter}`" for parameter in parameter_names]
    columns += [f"metrics.`{metric}`" for metric in _METRIC_NAMES]
    state = {
        "searchFilter": search_filter,
        # The UI collapses runs under their parents only when they are sorted by time.
        "orderByKey": "metrics.`deciding_auroc`",
        "orderByAsc": False,
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": dict.fromkeys(columns, _COLUMN_WIDTH_PIXELS),
    }
    now_milliseconds = int(time.time() * 1000)
    return json.dumps({"name": name, "createdAt": now_milliseconds, "state": json.dumps(state)})


def format_view_fragment(experiment_id: str, view_key: str) -> str:
    """Return the URL fragment that opens the view in the tag `VIEW_TAG_PREFIX + view_key`."""
    query = f"workflowType=machine_learning&viewStateShareKey={view_key}"
    return f"#/experiments/{experiment_id}/runs?{query}"
