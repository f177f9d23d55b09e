"""Saving and loading predictors, without pickle and without importing what a file names."""

import json
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fraudlab.atomic_io import read_json
from fraudlab.errors import UserError
from fraudlab.models.bagging import BaggingPredictor
from fraudlab.models.contract import CompositePredictor, Predictor, SupportsSaving
from fraudlab.models.estimator import EstimatorPredictor
from fraudlab.models.lightgbm_base import TreePredictor
from fraudlab.models.logistic import LinearPredictor
from fraudlab.models.networks.predictor import NetworkPredictor
from fraudlab.models.som.predictor import SOMPredictor
from fraudlab.skops_io import SerializationError, get_class_path

logger = logging.getLogger(__name__)

# Files hold these short names, so the classes can be renamed or moved without a new format.
# Any other class is stored by its import path, and loaded only if the caller passes it.
_CLASS_BY_KIND: dict[str, type] = {
    "bag": BaggingPredictor,
    "estimator": EstimatorPredictor,
    "linear": LinearPredictor,
    "maps": SOMPredictor,
    "networks": NetworkPredictor,
    "trees": TreePredictor,
}
_KIND_BY_CLASS = {cls: kind for kind, cls in _CLASS_BY_KIND.items()}


def save_predictor(predictor: Predictor, directory: Path) -> None:
    """Create `directory` with the files of `predictor`, unless it cannot be saved."""
    try:
        _write_predictor(predictor, directory)
    except SerializationError as error:
        logger.info("The predictor is not saved. %s", error)
        shutil.rmtree(directory)


def load_predictor(directory: Path, classes: Sequence[type] = ()) -> Predictor:
    """Load a built-in predictor, or one of `classes`."""
    stored = read_json(directory / "predictor.json")
    predictor_class = _find_class(stored["kind"], classes)
    if stored["parts"]:
        part_directories = (directory / str(index) for index in range(stored["parts"]))
        return predictor_class(tuple(load_predictor(path, classes) for path in part_directories))
    if predictor_class is EstimatorPredictor:
        return EstimatorPredictor.load(directory, classes)
    return predictor_class.load(directory)


def _write_predictor(predictor: Predictor, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    predictor_class = type(predictor)
    kind = _KIND_BY_CLASS.get(predictor_class, get_class_path(predictor_class))
    parts = predictor.parts if isinstance(predictor, CompositePredictor) else ()
    (directory / "predictor.json").write_text(json.dumps({"kind": kind, "parts": len(parts)}))
    if parts:
        for index, part in enumerate(parts):
            _write_predictor(part, directory / str(index))
    elif isinstance(predictor, SupportsSaving):
        predictor.save(directory)
    else:
        raise SerializationError(f"{kind} has no save and load methods.")


def _find_class(kind: str, classes: Sequence[type]) -> Any:
    class_by_kind = {get_class_path(cls): cls for cls in classes} | _CLASS_BY_KIND
    if kind not in class_by_kind:
        raise UserError(
            f"This model was saved by {kind}, which is not part of fraudlab. If you trust that "
            "class, name it with fraudlab.load(classes=...)."
        )
    return class_by_kind[kind]
