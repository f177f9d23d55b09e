"""The calls into LightGBM that the tree models have in common."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.models.openmp import limit_openmp_threads

if TYPE_CHECKING:
    from lightgbm import Booster, Dataset
    from lightgbm.callback import CallbackEnv


def build_dataset(claims: Claims, targets: np.ndarray, parameters: dict[str, Any]) -> "Dataset":
    """Bin `claims`, with the columns of role "category" as LightGBM's categorical features."""
    from lightgbm import Dataset

    limit_openmp_threads()
    categorical = [
        index for index, column in enumerate(claims.columns) if column.role == "category"
    ]
    dataset = Dataset(claims.values, targets, categorical_feature=categorical, params=parameters)
    return dataset.construct()


def has_splittable_feature(dataset: "Dataset") -> bool:
    """Return whether binning kept any feature; it drops those that are constant or nearly so.

    Without one, `Booster.update` adds a constant tree and `Booster.reset_parameter` fails.
    """
    return any(dataset.feature_num_bin(index) for index in range(dataset.num_feature()))


def train_booster(
    parameters: dict[str, Any],
    dataset: "Dataset",
    tree_count: int,
    *,
    resets: Sequence[dict[str, Any]] = (),
    callback: Callable[["CallbackEnv"], None] | None = None,
) -> "Booster":
    """Train up to `tree_count` trees, and return a booster without its training state.

    Args:
        resets: The parameters to reset before the first tree, the second, and so on.
        callback: Runs after each tree. If it raises `lightgbm.EarlyStopException`, the trees
            after that exception's `best_iteration` are dropped.
    """
    import lightgbm

    callbacks: list[Callable[[CallbackEnv], None]] = []
    if has_splittable_feature(dataset):
        callbacks.append(_ResetCallback(resets))
        if callback is not None:
            callbacks.append(callback)
    else:
        tree_count = 1
    return lightgbm.train(parameters, dataset, tree_count, callbacks=callbacks)


def parse_booster(model_text: str) -> "Booster":
    """Return a booster that has the trees of `Booster.model_to_string`, and no training state."""
    from lightgbm import Booster

    limit_openmp_threads()
    return Booster(model_str=model_text)


class _ResetCallback:
    """Like `lightgbm.reset_parameter`, but it also resets a parameter whose value is unchanged.

    Each reset advances LightGBM's column sampler, so skipping one changes the trees of a seed.
    """

    before_iteration = True

    def __init__(self, resets: Sequence[dict[str, Any]]) -> None:
        self._resets = resets

    def __call__(self, env: "CallbackEnv") -> None:
        if env.iteration < len(self._resets):
            cast("Booster", env.model).reset_parameter(self._resets[env.iteration])
