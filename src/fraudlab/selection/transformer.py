"""scikit-learn's transformer interface for feature selectors."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fraudlab.errors import ParameterError
from fraudlab.models.sklearn_params import SklearnParamsMixin

if TYPE_CHECKING:
    from sklearn.utils import Tags


class SelectorTransformer(SklearnParamsMixin, ABC):
    """A transformer that keeps a subset of the columns of an array or a DataFrame.

    Attributes:
        support_: After `fit`, the mask of the selected columns, of shape (column_count,).
        n_features_in_: After `fit`, the number of columns.
        feature_names_in_: After `fit` on a DataFrame, its column names; otherwise None.
    """

    @abstractmethod
    def _fit_support(self, X: Any, y: Any, seed: int) -> np.ndarray:
        """Return the mask of the selected columns."""

    def fit(self, X: Any, y: Any, *, random_state: int = 0) -> Self:
        """Select columns of `X`, of shape (row_count, column_count), for a binary target `y`.

        Missing values are allowed, and a DataFrame may have string and categorical columns.
        """
        import pandas as pd

        self.support_ = self._fit_support(X, y, random_state)
        self.n_features_in_ = len(self.support_)
        self.feature_names_in_ = X.columns.to_numpy(object) if isinstance(X, pd.DataFrame) else None
        return self

    def transform(self, X: Any) -> Any:
        """Return the selected columns of `X`: a DataFrame for a DataFrame, otherwise an array."""
        import pandas as pd

        support = self.get_support()
        if np.shape(X)[1:] != support.shape:
            raise ParameterError("X.shape", np.shape(X), f"(row_count, {len(support)})")
        if not isinstance(X, pd.DataFrame):
            return np.asarray(X)[:, support]
        if self.feature_names_in_ is not None and list(X.columns) != list(self.feature_names_in_):
            raise ParameterError("X.columns", list(X.columns), str(list(self.feature_names_in_)))
        return X.loc[:, support]

    def fit_transform(self, X: Any, y: Any, *, random_state: int = 0) -> Any:
        return self.fit(X, y, random_state=random_state).transform(X)

    def get_support(self, indices: bool = False) -> np.ndarray:
        """Return the mask of the selected columns or, with `indices`, their indices."""
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the selected columns. An array's are "x0", "x1" and so on."""
        support = self.get_support()
        names = self.feature_names_in_ if input_features is None else input_features
        if names is None:
            names = [f"x{index}" for index in range(len(support))]
        return np.asarray(names, object)[support]

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags
