"""The gradient boosting machine."""

import threading
from dataclasses import dataclass
from itertools import accumulate, repeat
from operator import mul
from typing import TYPE_CHECKING, cast

import numpy as np
from scipy.special import expit

from fraudlab import parallel
from fraudlab.models.boosters import build_dataset, train_booster
from fraudlab.models.contract import ProgressCallback, Training
from fraudlab.models.early_stopping import EarlyStopping, make_early_stopping
from fraudlab.models.lightgbm_base import TreeModel, TreePredictor
from fraudlab.validation import check_number

if TYPE_CHECKING:
    from lightgbm import Booster
    from lightgbm.callback import CallbackEnv

# On fewer rows × columns, synchronization costs more than multithreading saves.
_MIN_CELLS_FOR_THREADS = 2_000_000
# An early stopping set lacks a class only in tiny tables, which `trees` trees would overfit.
_MAX_UNMONITORED_INTERVALS = 10
_MIN_LEARNING_RATE = 1e-12


@dataclass(frozen=True, kw_only=True)
class GBM(TreeModel):
    """Boosted trees on the log-loss, with one draw. `TreeModel` has the other hyperparameters.

    Attributes:
        learning_rate: The shrinkage of the first tree.
        annealing: The factor by which the learning rate decays after each tree.
        l2: The penalty on the squared leaf values.
    """

    trees: int = 2000
    max_leaves: int = 31
    row_share: float = 0.8
    column_share: float = 0.8
    split_column_share: float = 1.0
    stopping_tolerance: float = 1e-4
    learning_rate: float = 0.05
    annealing: float = 0.999
    l2: float = 5.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("model.learning_rate", self.learning_rate, 0, 1, brackets="(]")
        check_number("model.annealing", self.annealing, 0.5, 1)
        check_number("model.l2", self.l2, 0, np.inf, brackets="[)")

    def fit(self, training: Training) -> TreePredictor:
        claims = training.claims
        thread_count = _choose_thread_count(claims.values.size)
        parameters = self.get_lightgbm_parameters(claims, training.seed, thread_count)
        parameters |= {"objective": "binary", "lambda_l2": self.l2}

        early_stopping = make_early_stopping(training, self)
        tree_count = self.trees
        if self.stops_early and early_stopping is None:
            tree_count = min(tree_count, _MAX_UNMONITORED_INTERVALS * self.stopping_interval)
        rates = accumulate(repeat(self.annealing, tree_count - 1), mul, initial=self.learning_rate)

        booster = train_booster(
            parameters,
            build_dataset(claims, claims.known_labels, parameters),
            tree_count,
            resets=[{"learning_rate": max(rate, _MIN_LEARNING_RATE)} for rate in rates],
            callback=_StoppingCallback(
                early_stopping, self.stopping_interval, thread_count, training.progress
            ),
        )
        training.progress(1)
        return TreePredictor((booster,), "log_odds")


class _StoppingCallback:
    """Evaluates the booster after each interval, and ends training at its best tree count."""

    def __init__(
        self,
        early_stopping: EarlyStopping | None,
        interval: int,
        thread_count: int,
        progress: ProgressCallback,
    ) -> None:
        self._early_stopping = early_stopping
        self._interval = interval
        self._thread_count = thread_count
        self._progress = progress
        self._log_odds = np.zeros(len(early_stopping.claims) if early_stopping else 0)
        self._tree_count = 0
        self._best_tree_count = 0

    def __call__(self, env: "CallbackEnv") -> None:
        from lightgbm import EarlyStopException

        iteration_count = env.iteration + 1
        is_last_iteration = iteration_count == env.end_iteration
        if iteration_count % self._interval and not is_last_iteration:
            return
        self._progress(iteration_count / env.end_iteration)

        booster = cast("Booster", env.model)
        previous_count = self._tree_count
        self._tree_count = booster.current_iteration()
        # LightGBM drops a tree that has no split.
        should_stop = self._tree_count == previous_count
        if self._early_stopping is None:
            self._best_tree_count = self._tree_count
        elif not should_stop:
            self._log_odds += booster.predict(
                self._early_stopping.claims.values,
                start_iteration=previous_count,
                raw_score=True,
                num_threads=self._thread_count,
            )
            self._early_stopping.record_scores(expit(self._log_odds))
            if self._early_stopping.is_at_minimum:
                self._best_tree_count = self._tree_count
            should_stop = self._early_stopping.should_stop
        if should_stop or is_last_iteration:
            raise EarlyStopException(best_iteration=self._best_tree_count - 1, best_score=[])


def _choose_thread_count(cell_count: int) -> int:
    # LightGBM's thread count is global to the process, so concurrent fits must leave it at 1.
    is_main_thread = threading.current_thread() is threading.main_thread()
    return (
        parallel.get_cpu_count() if is_main_thread and cell_count >= _MIN_CELLS_FOR_THREADS else 1
    )
