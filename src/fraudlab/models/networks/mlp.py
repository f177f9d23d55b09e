"""The multilayer perceptron of Salem, Sahl and Ibrahim (2025)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fraudlab.errors import ParameterError, UserError
from fraudlab.models.contract import Training
from fraudlab.models.inputs import Inputs
from fraudlab.models.networks.predictor import MaskedNetwork, NetworkPredictor
from fraudlab.models.networks.weights import initialize_glorot
from fraudlab.validation import check_integer, check_number

_MAX_LAYER_WIDTH = 8_192
_MAX_LAYER_COUNT = 32
# Scoring holds a float32 copy of a member's hidden weights for each pass: 2 GB at this limit.
_MAX_WEIGHT_COPIES = 500_000_000
# Training holds four float32 values for each weight of each member.
_MAX_ENSEMBLE_WEIGHTS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class MLP:
    """A ReLU network with dropout, trained by Adam on the log-loss.

    Attributes:
        hidden: The widths of the hidden layers of a single network.
        dropout: The probability that a hidden unit is dropped, rounded to a multiple of 1/256.
        epochs: The number of passes over the training claims.
        batch_size: The number of claims per gradient step.
        learning_rate: Adam's step size.
        member_shapes: Hidden widths, which an ensemble's members cycle through.
        member_widths: A [min, max] width per layer. Without `member_shapes`, each member draws
            its depth, from 1 to the number of ranges, and then each width from its range.
    """

    hidden: Sequence[int] = (64, 32)
    dropout: float = 0.25
    epochs: int = 100
    batch_size: int = 256
    learning_rate: float = 0.001
    member_shapes: Sequence[Sequence[int]] | None = None
    member_widths: Sequence[Sequence[int]] = ((64, 128), (16, 32))

    def __post_init__(self) -> None:
        check_integer("model.epochs", self.epochs, maximum=100_000)
        check_integer("model.batch_size", self.batch_size, maximum=10**9)
        check_number("model.dropout", self.dropout, 0, 0.99)
        check_number("model.learning_rate", self.learning_rate, 0, 1, brackets="(]")
        if not _is_shape(self.hidden):
            raise ParameterError("model.hidden", self.hidden, "a list of widths, such as [64,32]")
        if self.member_shapes is not None and not _is_shape_list(self.member_shapes):
            expected = "a list of shapes, such as [[128],[64,32]]"
            raise ParameterError("model.member_shapes", self.member_shapes, expected)
        if not _is_range_list(self.member_widths):
            expected = "a [min,max] range per layer, such as [[64,128],[16,32]]"
            raise ParameterError("model.member_widths", self.member_widths, expected)
        _check_shape_limits("model.hidden", self.hidden)
        _check_shape_limits("model.member_widths", self._max_member_shape)
        for shape in self.member_shapes or ():
            _check_shape_limits("model.member_shapes", shape)

    def check_draw_counts(self, *, member_count: int | None, pass_count: int | None) -> None:
        if pass_count and self.dropout < 1 / 256:
            expected = "at least 1/256 under uq=mcd and uq=emcd (uq=ensemble needs no dropout)"
            raise ParameterError("model.dropout", self.dropout, expected)
        member_shapes = self.member_shapes or [self._max_member_shape]
        shapes = member_shapes if member_count else [self.hidden]
        weight_count = max(map(_count_hidden_weights, shapes))
        for parameter, count, maximum in (
            ("uq.members", member_count or 1, _MAX_ENSEMBLE_WEIGHTS),
            ("uq.passes", pass_count or 1, _MAX_WEIGHT_COPIES),
        ):
            if count * weight_count > maximum:
                raise UserError(
                    f"{parameter} × the network's hidden weights must be at most {maximum:,}, not "
                    f"{count:,} × {weight_count:,}. Reduce {parameter} or the layer widths."
                )

    def find_unused_keys(
        self, *, member_count: int | None, pass_count: int | None
    ) -> tuple[str, ...]:
        if member_count is None:
            return ("model.member_shapes", "model.member_widths")
        if pass_count is None:
            return ("model.hidden", "model.dropout")
        return ("model.hidden",)

    def fit(self, training: Training) -> NetworkPredictor:
        """Fit the `hidden` network, with dropout during training only."""
        return self._fit_networks(training, member_count=None, pass_count=None)

    def fit_ensemble(self, training: Training, *, member_count: int) -> NetworkPredictor:
        """Fit networks of different shapes, without dropout."""
        model = replace(self, dropout=0)
        return model._fit_networks(training, member_count=member_count, pass_count=None)

    def fit_with_dropout(
        self, training: Training, *, member_count: int | None, pass_count: int
    ) -> NetworkPredictor:
        return self._fit_networks(training, member_count=member_count, pass_count=pass_count)

    @property
    def _max_member_shape(self) -> list[int]:
        return [high for _, high in self.member_widths]

    def _fit_networks(
        self, training: Training, *, member_count: int | None, pass_count: int | None
    ) -> NetworkPredictor:
        from fraudlab.models.networks.trainer import TrainingSchedule, train_networks

        rng = np.random.default_rng(training.seed)
        inputs = Inputs.learn(training.claims)
        if member_count is None:
            shapes = [self.hidden]
        else:
            shapes = [self._choose_member_shape(index, rng) for index in range(member_count)]
        dropout = round(self.dropout * 256) / 256
        trained_weights = train_networks(
            [initialize_glorot(len(inputs), shape, rng) for shape in shapes],
            inputs(training.claims),
            training.claims.known_labels,
            TrainingSchedule(self.epochs, self.batch_size, self.learning_rate, dropout),
            seed=training.seed,
            device=training.device,
            progress=training.progress,
        )
        members = [
            MaskedNetwork.from_weights(weights, pass_count=pass_count, dropout=dropout, rng=rng)
            for weights in trained_weights
        ]
        return NetworkPredictor(inputs, members)

    def _choose_member_shape(self, member_index: int, rng: np.random.Generator) -> Sequence[int]:
        if self.member_shapes:
            return self.member_shapes[member_index % len(self.member_shapes)]
        depth = int(rng.integers(1, len(self.member_widths), endpoint=True))
        return [int(rng.integers(low, high + 1)) for low, high in self.member_widths[:depth]]


def _is_shape(value: object) -> bool:
    return (
        isinstance(value, list | tuple)
        and len(value) > 0
        and all(isinstance(width, int) and width > 0 for width in value)
    )


def _is_shape_list(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(_is_shape, value))


def _is_range_list(value: Sequence[Sequence[int]]) -> bool:
    return _is_shape_list(value) and all(len(pair) == 2 and pair[0] <= pair[1] for pair in value)


def _check_shape_limits(parameter: str, shape: Sequence[int]) -> None:
    check_integer(f"The layer count of {parameter}", len(shape), maximum=_MAX_LAYER_COUNT)
    check_integer(f"A width in {parameter}", max(shape), maximum=_MAX_LAYER_WIDTH)


def _count_hidden_weights(shape: Sequence[int]) -> int:
    """Count the weights after the first layer, whose size is unknown before the fit."""
    return sum(fan_in * fan_out for fan_in, fan_out in pairwise([*shape, 1]))
