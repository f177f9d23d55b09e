"""Uncertainty methods, which obtain several draws from a model.

Each accepts both `members` and `passes`, so that one override serves a sweep over methods.
`ignores` returns the config keys that a method does not use.
"""

from dataclasses import InitVar, dataclass

from fraudlab.errors import ParameterError
from fraudlab.models.bagging import BaggingPredictor
from fraudlab.models.contract import (
    Model,
    Predictor,
    SupportsDrawCounts,
    SupportsDropout,
    SupportsEnsemble,
    Training,
)
from fraudlab.validation import check_integer

_MAX_MEMBER_COUNT = 1_000
_MAX_PASS_COUNT = 10_000
_MAX_DRAW_COUNT = 300_000


@dataclass(frozen=True, kw_only=True)
class Own:
    """The draws that the model itself returns, such as one per group of a forest's trees."""

    members: InitVar[object] = None
    passes: InitVar[object] = None

    def ignores(self, model: Model) -> tuple[str, ...]:
        return _find_unused_keys(model)

    def fit(self, model: Model, training: Training) -> Predictor:
        return model.fit(training)


@dataclass(frozen=True, kw_only=True)
class MonteCarloDropout:
    """One network with dropout at prediction time (Gal and Ghahramani, 2016).

    Attributes:
        passes: The number of forward passes, each of which is a draw.
    """

    passes: int = 300
    members: InitVar[object] = None

    def __post_init__(self, members: object) -> None:
        check_integer("uq.passes", self.passes, minimum=2, maximum=_MAX_PASS_COUNT)

    def check(self, model: Model) -> None:
        _require_dropout(model)
        _check_draw_counts(model, pass_count=self.passes)

    def ignores(self, model: Model) -> tuple[str, ...]:
        return _find_unused_keys(model, pass_count=self.passes)

    def fit(self, model: Model, training: Training) -> Predictor:
        return _require_dropout(model).fit_with_dropout(
            training, member_count=None, pass_count=self.passes
        )


@dataclass(frozen=True, kw_only=True)
class Ensemble:
    """The model's own ensemble (Lakshminarayanan et al., 2017) or, if it has none, bagging.

    Attributes:
        members: The number of members, each of which gives a draw.
    """

    members: int = 50
    passes: InitVar[object] = None

    def __post_init__(self, passes: object) -> None:
        check_integer("uq.members", self.members, minimum=2, maximum=_MAX_MEMBER_COUNT)

    def check(self, model: Model) -> None:
        _check_draw_counts(model, member_count=self.members)

    def ignores(self, model: Model) -> tuple[str, ...]:
        return _find_unused_keys(model, member_count=self.members)

    def fit(self, model: Model, training: Training) -> Predictor:
        if isinstance(model, SupportsEnsemble):
            return model.fit_ensemble(training, member_count=self.members)
        return BaggingPredictor.fit(model, training, member_count=self.members)


@dataclass(frozen=True, kw_only=True)
class EnsembleMonteCarloDropout:
    """An ensemble of networks, each with Monte Carlo dropout: `members` × `passes` draws.

    Attributes:
        members: The number of networks.
        passes: The number of forward passes of each network.
    """

    members: int = 50
    passes: int = 300

    def __post_init__(self) -> None:
        check_integer("uq.members", self.members, minimum=2, maximum=_MAX_MEMBER_COUNT)
        check_integer("uq.passes", self.passes, minimum=2, maximum=_MAX_PASS_COUNT)
        check_integer("uq.members × uq.passes", self.members * self.passes, maximum=_MAX_DRAW_COUNT)

    def check(self, model: Model) -> None:
        _require_dropout(model)
        _check_draw_counts(model, member_count=self.members, pass_count=self.passes)

    def ignores(self, model: Model) -> tuple[str, ...]:
        return _find_unused_keys(model, member_count=self.members, pass_count=self.passes)

    def fit(self, model: Model, training: Training) -> Predictor:
        return _require_dropout(model).fit_with_dropout(
            training, member_count=self.members, pass_count=self.passes
        )


def _require_dropout(model: Model) -> SupportsDropout:
    if not isinstance(model, SupportsDropout):
        expected = (
            "a model with fit_with_dropout(), such as model=mlp, under uq=mcd and uq=emcd "
            "(uq=ensemble accepts any model)"
        )
        raise ParameterError("model", type(model).__name__, expected)
    return model


def _check_draw_counts(
    model: Model, *, member_count: int | None = None, pass_count: int | None = None
) -> None:
    if isinstance(model, SupportsDrawCounts):
        model.check_draw_counts(member_count=member_count, pass_count=pass_count)


def _find_unused_keys(
    model: Model, *, member_count: int | None = None, pass_count: int | None = None
) -> tuple[str, ...]:
    counts = {"uq.members": member_count, "uq.passes": pass_count}
    keys = tuple(key for key, count in counts.items() if count is None)
    if isinstance(model, SupportsDrawCounts):
        keys += model.find_unused_keys(member_count=member_count, pass_count=pass_count)
    return keys
