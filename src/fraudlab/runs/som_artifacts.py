"""Saving and loading the inputs of the report's section on a self-organizing map."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fraudlab.atomic_io import read_json, write_json
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.som.levels import SUSPICION_LEVELS
from fraudlab.models.som.predictor import SOMPredictor

_DIRECTORY_NAME = "feature_map"
_EXAMPLES_FILE_NAME = "examples.json"
_MAX_CANDIDATE_COUNT = 2000


@dataclass(frozen=True, eq=False)
class SOMExample:
    """The test claim with the median score of its suspicion level.

    Attributes:
        claim_name: The claim's id, or its row.
        level_name: An element of `SUSPICION_LEVELS`.
        similarity: The claim's similarity to each unit of the first map, of shape (size, size).
    """

    claim_name: str
    level_name: str
    similarity: np.ndarray


@dataclass(frozen=True, eq=False)
class SOMArtifacts:
    """The saved maps of a sweep's winner.

    Attributes:
        predictor: The maps.
        examples: One claim for each suspicion level that occurs among the test claims.
    """

    predictor: SOMPredictor
    examples: Sequence[SOMExample]


def save_som_artifacts(
    predictor: SOMPredictor, scorer: Scorer, table: Table, fold: Fold, sweep_directory: Path
) -> None:
    candidate_indices = fold.test[:_MAX_CANDIDATE_COUNT]
    candidates = scorer.preprocessor.transform(table, candidate_indices)
    candidates = candidates.select_columns(scorer.selected_features)
    scores = predictor.draws(candidates).mean(axis=0, dtype=np.float64)
    score_order = np.argsort(scores, kind="stable")
    levels = predictor.convert_scores_to_levels(scores[score_order])
    examples = []
    for level in np.unique(levels):
        level_indices = score_order[levels == level]
        median_index = level_indices[len(level_indices) // 2]
        similarity = predictor.compute_similarity(candidates.take(np.array([median_index])))[0]
        examples.append(
            {
                "name": _get_claim_name(table, candidate_indices[median_index]),
                "level": SUSPICION_LEVELS[level],
                "closeness": similarity.round(4).tolist(),
            }
        )
    directory = sweep_directory / _DIRECTORY_NAME
    directory.mkdir(exist_ok=True)
    predictor.save(directory)
    write_json(directory / _EXAMPLES_FILE_NAME, examples)


def load_som_artifacts(sweep_directory: Path) -> SOMArtifacts | None:
    """Return the saved maps, or None if the sweep's winner is another model."""
    directory = sweep_directory / _DIRECTORY_NAME
    if not directory.is_dir():
        return None
    examples = [
        SOMExample(stored["name"], stored["level"], np.array(stored["closeness"]))
        for stored in read_json(directory / _EXAMPLES_FILE_NAME)
    ]
    return SOMArtifacts(SOMPredictor.load(directory), examples)


def _get_claim_name(table: Table, row_index: int) -> str:
    if table.id_column:
        return table.get_texts(table.id_column, np.array([row_index]))[0]
    return f"Row {table.source_indices[row_index]}"
