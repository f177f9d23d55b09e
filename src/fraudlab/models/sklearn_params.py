"""scikit-learn's parameter interface, for classes that must not import scikit-learn."""

import inspect
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fraudlab.validation import check_choice

if TYPE_CHECKING:
    from sklearn.utils import Tags


class SklearnParamsMixin:
    """Support `sklearn.clone`, pipelines and parameter searches.

    This replaces `sklearn.base.BaseEstimator`, whose import takes a second and whose `set_params`
    neither validates values nor works on a frozen dataclass. Each constructor parameter must be
    stored under its own name, as a dataclass does.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters. Nested estimators are not expanded."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        """Validate `params` through the constructor, then set them in place."""
        merged_params = self.get_params()
        for name, value in params.items():
            check_choice(f"A parameter of {type(self).__name__}", name, merged_params)
            # A grid such as `np.arange(1, 5)` yields NumPy scalars.
            merged_params[name] = value.item() if isinstance(value, np.generic) else value
        validated = type(self)(**merged_params)
        vars(self).update(vars(validated))
        return self

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=True),
            input_tags=InputTags(allow_nan=True),
        )
