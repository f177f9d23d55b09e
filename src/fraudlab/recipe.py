"""The specification of a run, as frozen objects that do not depend on Hydra."""

import inspect
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fraudlab.evaluation.thresholds import ThresholdRule
from fraudlab.evaluation.triage import Triage
from fraudlab.models.contract import (
    EstimatorWrapper,
    Model,
    ProgressCallback,
    SupportsCheck,
    UncertaintyMethod,
)
from fraudlab.validation import check_choice, check_integer

if TYPE_CHECKING:
    from fraudlab.cache import Cache
    from fraudlab.data.dataset import File
    from fraudlab.data.red_flags import RedFlags
    from fraudlab.data.splits import Fold, Split
    from fraudlab.data.synthetic import Synthetic
    from fraudlab.data.table import Table
    from fraudlab.sampling import Sampler
    from fraudlab.selection import SklearnSelector


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The evaluation protocol: which rows are used for each choice, and how levels are coded.

    Attributes:
        name: The preset: "strict" or "paper".
        coding: "levels" keeps unordered levels as categories; "codes" treats codes as numbers.
        decide_on: The rows that fit the calibration and thresholds, and rank the runs.
        select_on: The rows that feature selection reads: "training", or "all" with the test rows.
        stop_on: The early stopping set: "held_back" from the training rows, or "validation".
        holdout_validation: The default of `split.validation` under `split=holdout`.
        stopping_metric: The default of `model.stopping_metric`.
        uncertainty_threshold: The default of `threshold.uncertainty`, in bits.
    """

    name: str = "strict"
    coding: str = "levels"
    decide_on: str = "validation"
    select_on: str = "training"
    stop_on: str = "held_back"
    holdout_validation: float = 0.2
    stopping_metric: str = "logloss"
    uncertainty_threshold: float | None = None

    def __post_init__(self) -> None:
        check_choice("protocol.coding", self.coding, ("levels", "codes"))
        check_choice("protocol.decide_on", self.decide_on, ("validation", "test"))
        check_choice("protocol.select_on", self.select_on, ("training", "all"))
        check_choice("protocol.stop_on", self.stop_on, ("held_back", "validation"))

    @property
    def is_optimistic(self) -> bool:
        """Whether test rows influence a choice, which biases the test metrics."""
        return self.name == "paper" or self.decide_on == "test" or self.select_on == "all"


@dataclass(frozen=True)
class TuningResult:
    """The result of a hyperparameter search.

    Attributes:
        settings: The best hyperparameters; empty if no trial beat the untuned model.
        auroc: Their mean AUROC over the inner folds. It selected them, so it is optimistic.
        untuned_auroc: The same mean for the untuned model.
    """

    settings: Mapping[str, Any]
    auroc: float
    untuned_auroc: float


class Tuner(typing.Protocol):
    """A hyperparameter search. `fraudlab.search.tuning.Tuning` implements it."""

    @property
    def trials(self) -> int: ...

    @property
    def folds(self) -> int: ...

    @property
    def space(self) -> Mapping[str, Any]: ...

    def check(self, model: Model) -> None: ...

    def search(
        self,
        spec: "RunSpec",
        table: "Table",
        fold: "Fold",
        cache: "Cache",
        progress: ProgressCallback = ...,
    ) -> TuningResult: ...


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    """The instantiated config of one run. Each attribute is the config key or group of its name.

    Attributes:
        dataset: Loads the table.
        split: Partitions its rows into folds.
        protocol: Decides which rows each choice uses.
        sampling: Resamples the training claims.
        selection: Selects the features.
        order: "sample_first" or "select_first".
        model: The unfitted model.
        uq: Obtains draws from `model`.
        threshold: Chooses the decision threshold.
        triage: The limits on the queues.
        seed: The seed from which each stage's seed is derived.
        device: "auto", "cpu" or "cuda".
        tuning: None unless `tune=true`.
        excluded_features: Features that are dropped after preprocessing. It has no config key:
            only a final fit sets it.
    """

    dataset: "File | Synthetic | RedFlags"
    split: "Split"
    protocol: Protocol
    sampling: "Sampler"
    selection: "SklearnSelector"
    order: str
    model: Model
    uq: UncertaintyMethod
    threshold: ThresholdRule
    triage: Triage = field(default_factory=Triage)
    seed: int = 0
    device: str = "auto"
    tuning: Tuner | None = None
    excluded_features: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("order", self.order, ("sample_first", "select_first"))
        check_choice("device", self.device, ("auto", "cpu", "cuda"))
        check_integer("seed", self.seed, minimum=0)
        if isinstance(self.uq, SupportsCheck):
            self.uq.check(self.model)
        if self.tuning is not None:
            self.tuning.check(self.model)

    def get_fit_key(self) -> dict[str, object]:
        """Return every parameter that can change a fit on a given table and fold.

        `dataset`, `threshold` and `triage` are absent, so a new threshold rule retrains nothing.
        """
        return {
            "split": self.split,
            "protocol": (self.protocol.coding, self.protocol.select_on, self.protocol.stop_on),
            "sampling": self.sampling,
            "selection": self.selection,
            "order": self.order,
            "model": self.model,
            "uq": self.uq,
            "seed": self.seed,
            "device": self.device,
            "tuning": self.tuning,
            "excluded_features": self.excluded_features,
        }

    def get_trusted_classes(self) -> list[type]:
        """Return the classes that the config names, and the others in the model's modules."""
        components: list[object] = [self.model, self.uq]
        if isinstance(self.model, EstimatorWrapper):
            components.append(self.model.estimator)
        modules = [inspect.getmodule(type(component)) for component in components]
        classes = [
            cls for module in modules for _, cls in inspect.getmembers(module, inspect.isclass)
        ]
        return classes + self.dataset.transformer_classes
