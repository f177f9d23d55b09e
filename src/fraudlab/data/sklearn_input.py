"""Conversion between scikit-learn's `(X, y)` and `Claims`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from fraudlab.data.claims import Claims, Column
from fraudlab.errors import ParameterError


@dataclass(frozen=True, eq=False)
class SklearnInput:
    """A feature matrix and a binary target, encoded as claims.

    Attributes:
        X: The features as given: an array or a DataFrame, of shape (row_count, column_count).
        y: The target as given, of shape (row_count,).
        claims: The encoded rows. Values are float64, so that decoding restores them exactly.
        classes: The two classes of `y`, sorted. The second has the label 1.
        categories: The values behind the codes of each non-numeric column, by column index.
    """

    X: Any
    y: Any
    claims: Claims
    classes: np.ndarray
    categories: dict[int, pd.Index]

    @classmethod
    def from_arrays(cls, X: Any, y: Any) -> Self:
        """Encode `X` and `y`. A DataFrame's string and categorical columns become codes."""
        classes, labels = np.unique(column_or_1d(y), return_inverse=True)
        if len(classes) != 2:
            raise ParameterError("The number of classes in y", len(classes), "2")
        if isinstance(X, pd.DataFrame):
            matrix, columns, categories = _encode_frame(X)
            values = check_array(matrix, dtype=np.float64, ensure_all_finite="allow-nan")
        else:
            values = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
            columns = tuple(Column(f"x{index}", "number") for index in range(values.shape[1]))
            categories = {}
        check_consistent_length(values, labels)
        return cls(X, y, Claims(values, columns, labels.astype(np.int8)), classes, categories)

    def decode_claims(self, claims: Claims) -> tuple[Any, Any]:
        """Return `claims` as `(X, y)`, in the containers and dtypes that were given."""
        y = self.classes[claims.known_labels]
        if isinstance(self.y, pd.Series):
            y = pd.Series(y, dtype=self.y.dtype, name=self.y.name)
        if not isinstance(self.X, pd.DataFrame):
            return claims.values.astype(np.asarray(self.X).dtype), y
        decoded_columns = []
        for index, dtype in enumerate(self.X.dtypes):
            values = claims.values[:, index]
            if index in self.categories:
                codes = np.nan_to_num(values, nan=-1).astype(np.intp)
                values = pd.Categorical.from_codes(codes, self.categories[index])
            decoded_columns.append(pd.Series(values).astype(dtype))
        return pd.concat(decoded_columns, axis=1).set_axis(self.X.columns, axis=1), y


def _encode_frame(frame: pd.DataFrame) -> tuple[np.ndarray, tuple[Column, ...], dict[int, Any]]:
    matrix = np.empty(frame.shape)
    columns = []
    categories = {}
    for index, (name, series) in enumerate(frame.items()):
        if types.is_numeric_dtype(series.dtype):
            matrix[:, index] = series.to_numpy(np.float64, na_value=np.nan)
            columns.append(Column(str(name), "number"))
        elif types.is_string_dtype(series.dtype) or isinstance(series.dtype, pd.CategoricalDtype):
            categorical = pd.Categorical(series)
            matrix[:, index] = np.where(categorical.codes < 0, np.nan, categorical.codes)
            levels = tuple(map(str, categorical.categories))
            is_ordered = categorical.ordered
            columns.append(Column(str(name), "ordered" if is_ordered else "category", levels))
            categories[index] = categorical.categories
        else:
            expected = "numeric, boolean, string or categorical"
            raise ParameterError(f"The dtype of column {name!r}", str(series.dtype), expected)
    return matrix, tuple(columns), categories
