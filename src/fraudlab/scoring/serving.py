"""The loader that a saved model's MLmodel file names, for MLflow's pyfunc flavour."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.exceptions import MlflowException
from pandas import DataFrame

from fraudlab.errors import UserError
from fraudlab.persistence.model_format import load_pipeline
from fraudlab.scoring.model import SavedModel


@dataclass(frozen=True)
class PyfuncModel:
    """Adapts `SavedModel.score` to MLflow's `predict`.

    Attributes:
        model: The loaded model.
    """

    model: SavedModel

    def predict(self, claims: Any, params: Mapping[str, Any] | None = None) -> DataFrame:
        """Score a DataFrame, a list of records, or a mapping of columns or of one claim's cells."""
        if isinstance(claims, Mapping):
            claims = {name: np.atleast_1d(values) for name, values in claims.items()}
        options = dict(params or {})
        # MLflow's parameters have no null, so 0 stands for no limit.
        options["capacity"] = options.get("capacity") or None
        try:
            # The input is never a path: a request must not make the server read its own files.
            scored = self.model.score(DataFrame(claims), **options)
        except UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        # JSON has no NaN.
        nullable_columns = [name for name in scored if scored[name].isna().any()]
        return scored.astype(dict.fromkeys(nullable_columns, object)).where(scored.notna(), None)


def _load_pyfunc(directory: str) -> PyfuncModel:
    return PyfuncModel(load_pipeline(SavedModel, Path(directory)))
