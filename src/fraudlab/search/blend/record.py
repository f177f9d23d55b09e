"""The "search" entry of run.json. Its metrics selected the members, so they are optimistic."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fraudlab.search.blend.coordinate_search import CoordinateSearch
from fraudlab.search.blend.cross_validation import CandidateResult, CrossValidator


def serialize_search(
    validator: CrossValidator, search: CoordinateSearch, selected: Sequence[CandidateResult]
) -> dict[str, Any]:
    trials = [
        {
            "model": str(result.candidate.model),
            "columns": result.candidate.features.name,
            "width": len(result.candidate.features.final),
            "trees": result.tree_count,
            "auroc": validator.compute_auroc(result.scores),
            "loss": result.loss,
            "members": selected.count(result),
        }
        for result in search.results.values()
    ]
    ensemble_scores = np.mean([result.scores for result in selected], axis=0)
    used_features = frozenset().union(*(result.candidate.features.final for result in selected))
    return {
        "folds": len(validator),
        "trials": trials,
        "auroc": validator.compute_auroc(ensemble_scores),
        "loss": validator.compute_loss(ensemble_scores),
        "left_out": [name for name in validator.feature_names if name not in used_features],
        "cut_short": search.has_timed_out,
    }


def serialize_skipped_search(dropped_features: Sequence[str]) -> dict[str, Any]:
    return {"trials": [], "cut_short": False, "left_out": list(dropped_features)}
