"""The interface of a custom column type, as declared in `dataset.transformers`."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class ColumnTransformer(Protocol):
    """Turns the text of one column into one or more features.

    Both methods receive cells as they were written, with "" for a missing value. A copy of the
    instance is fitted for each fold. Its attributes are saved with the model, so they must be
    built-in Python values, NumPy arrays or scikit-learn estimators.
    """

    def fit(self, texts: list[str]) -> object:
        """Learn from the column's training rows. The return value is ignored."""

    def transform(self, texts: list[str]) -> Mapping[str, Sequence[Any]]:
        """Return, for each output's name, one value per text.

        An output holds numbers or, for a category, strings; None is a missing value. The names
        must be the same in every call, and a text's values must not depend on the other texts.
        """
