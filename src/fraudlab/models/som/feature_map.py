"""The SOM's hyperparameters and its fit: train the maps, score their units, set the levels."""

import itertools
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.data.claims import Claims
from fraudlab.errors import UserError
from fraudlab.models.contract import Training
from fraudlab.models.som.encoding import PatternEncoder
from fraudlab.models.som.levels import compute_natural_breaks
from fraudlab.models.som.predictor import SOMPredictor
from fraudlab.models.som.training import compute_errors, find_best_matching_units, train_map
from fraudlab.models.som.unit_scoring import UNIT_SCORERS, UnitScorer
from fraudlab.parallel import map_in_threads
from fraudlab.validation import check_choice, check_integer, check_number

_DEFAULT_PRESENTATION_COUNT = 300_000  # rows × epochs
_MIN_DEFAULT_EPOCHS = 20
_MAX_DEFAULT_EPOCHS = 2000
_MAX_TRAINING_ROWS = 100_000  # per map, which draws its own sample
_MAX_ERROR_ROWS = 20_000  # for the training errors


@dataclass(frozen=True, kw_only=True)
class FeatureMap:
    """Square self-organizing maps, which score a claim by its best matching unit.

    Attributes:
        size: The number of units along each side.
        epochs: The number of batch updates; None chooses it from the number of claims.
        maps: The number of maps, each of which gives a draw.
        radius: The final SD of the neighborhood kernel, in units; None gives 0.6 or 1.
        ordering: Scores units by "flags" or by "labels"; "auto" uses labels if there are any.
        emphasis: The weight of the direction of rising suspicion; 0 gives a standard map.
    """

    size: int = 18
    epochs: int | None = None
    maps: int = 10
    radius: float | None = None
    ordering: str = "auto"
    emphasis: float = 3.0

    needs_labels = False

    def __post_init__(self) -> None:
        check_integer("model.size", self.size, minimum=2, maximum=100)
        if self.epochs is not None:
            check_integer("model.epochs", self.epochs, maximum=100_000)
        check_integer("model.maps", self.maps, maximum=1000)
        check_integer("model.size² × model.maps", self.size**2 * self.maps, maximum=1_000_000)
        if self.radius is not None:
            check_number("model.radius", self.radius, 0.1, 100)
        check_choice("model.ordering", self.ordering, ("auto", *UNIT_SCORERS))
        check_number("model.emphasis", self.emphasis, 0, 100)

    def get_epoch_count(self, row_count: int) -> int:
        default_count = _DEFAULT_PRESENTATION_COUNT // row_count
        return self.epochs or int(np.clip(default_count, _MIN_DEFAULT_EPOCHS, _MAX_DEFAULT_EPOCHS))

    def get_radius(self, row_count: int) -> float:
        """Default to a narrower kernel with fewer claims than units, to keep the claims apart."""
        return self.radius or (0.6 if row_count < self.size**2 else 1.0)

    def train_map(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return one map's weight vectors, of shape (size, size, input_count)."""
        if len(points) > _MAX_TRAINING_ROWS:
            points = points[rng.choice(len(points), _MAX_TRAINING_ROWS, replace=False)]
        epoch_count = self.get_epoch_count(len(points))
        radius = self.get_radius(len(points))
        return train_map(points, size=self.size, epoch_count=epoch_count, radius=radius, rng=rng)

    def fit(self, training: Training) -> SOMPredictor:
        claims = training.claims
        unit_scorer = self._create_unit_scorer(claims)
        encoder = PatternEncoder.from_claims(claims, only_flags=unit_scorer.uses_only_flags)
        if self.emphasis:
            direction = unit_scorer.compute_direction(encoder(claims))
            encoder = encoder.add_direction(direction, self.emphasis)
        points = encoder(claims)
        error_points = points[:: len(points) // _MAX_ERROR_ROWS + 1]
        completed_counter = itertools.count(1)

        def fit_map(map_index: int) -> tuple[np.ndarray, ...]:
            weights = self.train_map(points, np.random.default_rng([training.seed, map_index]))
            best_units = find_best_matching_units(points, weights)
            unit_scores = unit_scorer.score_units(weights, best_units).astype(np.float32)
            hit_counts = np.bincount(best_units, minlength=self.size**2).reshape(unit_scores.shape)
            errors = np.array(compute_errors(error_points, weights))
            training.progress(next(completed_counter) / self.maps)
            return weights, unit_scores, hit_counts, errors, unit_scores.take(best_units)

        with threadpool_limits(1, user_api="blas"):
            results = map_in_threads(fit_map, range(self.maps))
        weights, unit_scores, hit_counts, errors, draws = map(np.stack, zip(*results, strict=True))
        return SOMPredictor(
            encoder=encoder,
            weights=weights,
            unit_scores=unit_scores,
            hit_counts=hit_counts,
            training_errors=errors,
            level_thresholds=compute_natural_breaks(draws.mean(axis=0)),
            ordering=unit_scorer.name,
            notes=unit_scorer.format_notes(),
        )

    def _create_unit_scorer(self, claims: Claims) -> UnitScorer:
        if self.ordering == "auto":
            return UNIT_SCORERS["flags" if claims.labels is None else "labels"](claims)
        if self.ordering == "labels" and claims.labels is None:
            raise UserError(
                "model.ordering=labels needs labelled claims. Set dataset.target, or "
                "model.ordering=flags."
            )
        return UNIT_SCORERS[self.ordering](claims)
