"""One training and holdout split: each source's suspicion levels, and an MLP's predictions of them.

A source is the feature map, the count of red flags or a human assessor. The paper calls a source
consistent if a network can learn its levels from the red flags.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fraudlab.data.claims import Claims, Column
from fraudlab.data.splits import Fold
from fraudlab.data.table import Table
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.contract import Training
from fraudlab.models.networks.mlp import MLP
from fraudlab.models.som.levels import SUSPICION_LEVELS, compute_natural_breaks
from fraudlab.models.som.predictor import SOMPredictor
from fraudlab.seeding import derive_seed
from fraudlab.studies.feature_map.agreement import UNRATED, Agreement, compute_agreement

MAP_SOURCE = "Feature map"
FLAG_COUNT_SOURCE = "Count of flags"

_NETWORK = MLP(hidden=(16,), dropout=0, learning_rate=0.01)
_MIN_OPTIMIZER_STEP_COUNT = 100


@dataclass(frozen=True, eq=False)
class Sample:
    """The levels of all claims of the table, as indices into `SUSPICION_LEVELS` or `UNRATED`.

    Attributes:
        fold: The training and holdout rows.
        levels: The levels that each source assigns.
        predicted_levels: By source, the predictions of networks trained on its training levels.
    """

    fold: Fold
    levels: Mapping[str, np.ndarray]
    predicted_levels: Mapping[str, np.ndarray]

    @classmethod
    def from_scorer(
        cls,
        scorer: Scorer,
        table: Table,
        fold: Fold,
        assessor_levels: Mapping[str, np.ndarray],
        seed: int,
    ) -> Self:
        """Build the sample of a feature map that was fitted on `fold.train`."""
        predictor = scorer.predictor
        assert isinstance(predictor, SOMPredictor)
        claims = scorer.preprocessor.transform(table, np.arange(len(table)))
        claims = claims.select_columns(scorer.selected_features)
        inputs = replace(predictor.encoder, direction=None)(claims)

        levels = {MAP_SOURCE: predictor.predict_levels(claims)}
        if predictor.encoder.flags:
            flag_counts = inputs[:, : len(predictor.encoder.flags)].sum(axis=1)
            breaks = compute_natural_breaks(flag_counts[fold.train])
            levels[FLAG_COUNT_SOURCE] = np.searchsorted(breaks, flag_counts)
        levels |= assessor_levels

        columns = tuple(Column(str(index), "number") for index in range(inputs.shape[1]))
        predicted_levels = {
            source: predict_levels(Claims(inputs, columns), source_levels, fold.train, seed)
            for source, source_levels in levels.items()
        }
        return cls(fold, levels, predicted_levels)

    def compute_consistency(self, source: str) -> Agreement:
        """Compare the levels of `source` with their predictions, on the holdout."""
        test_indices = self.fold.test
        return compute_agreement(
            self.levels[source][test_indices], self.predicted_levels[source][test_indices]
        )


def predict_levels(
    claims: Claims, levels: np.ndarray, train_indices: np.ndarray, seed: int
) -> np.ndarray:
    """Fit an ordinal classifier on the rated rows of `train_indices`, and predict all `claims`.

    Network k predicts whether the level exceeds k. The level is the number of positive predictions.
    """
    train_indices = train_indices[levels[train_indices] != UNRATED]
    if not len(train_indices):
        return np.full(len(claims), UNRATED)
    steps_per_epoch = math.ceil(len(train_indices) / _NETWORK.batch_size)
    network = replace(_NETWORK, epochs=math.ceil(_MIN_OPTIMIZER_STEP_COUNT / steps_per_epoch))
    predictions = np.zeros(len(claims), int)
    for level in range(len(SUSPICION_LEVELS) - 1):
        labels = (levels[train_indices] > level).astype(np.int8)
        training_claims = replace(claims.take(train_indices), labels=labels)
        predictor = network.fit(Training(training_claims, derive_seed(seed, level)))
        predictions += predictor.draws(claims)[0] > 0.5
    return predictions
