"""A check that a user's own predictor scores the same after it is saved and loaded."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.errors import UserError
from fraudlab.models.contract import CompositePredictor, Predictor, SupportsSaving

_TOLERANCE = 1e-4


def check_round_trip(predictor: Predictor, claims: Claims) -> tuple[str, ...]:
    """Raise `UserError` if the loaded predictor differs. Return a note if it cannot be saved."""
    if isinstance(predictor, CompositePredictor):
        return check_round_trip(predictor.parts[0], claims)
    if type(predictor).__module__.startswith("fraudlab."):
        return ()
    class_name = type(predictor).__name__
    if not isinstance(predictor, SupportsSaving):
        return (f"{class_name} has no `save` and `load` methods, so the run has no saved model.",)
    with TemporaryDirectory() as directory:
        predictor.save(Path(directory))
        loaded_draws = np.asarray(type(predictor).load(Path(directory)).draws(claims))
    draws = np.asarray(predictor.draws(claims))
    # Draws that are random at every call cannot be compared.
    if _are_close(draws, np.asarray(predictor.draws(claims))) and not _are_close(
        draws, loaded_draws
    ):
        raise UserError(
            f"{class_name} returns other draws after `save` and `load`. They must restore every "
            "attribute that `draws` uses."
        )
    return ()


def _are_close(first: np.ndarray, second: np.ndarray) -> bool:
    return first.shape == second.shape and np.allclose(first, second, atol=_TOLERANCE)
