"""Bagging: any model, fitted on several bootstrap samples."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from fraudlab.capabilities import get_capabilities
from fraudlab.data.claims import Claims
from fraudlab.models.contract import Model, Predictor, Training
from fraudlab.seeding import SeedKey, derive_seed


@dataclass(frozen=True, eq=False)
class BaggingPredictor:
    """An ensemble with one draw per member: the mean of that member's draws.

    Attributes:
        parts: The members.
        notes, search, required_features: The `FitMetadata`, which is not saved with the model.
    """

    parts: tuple[Predictor, ...]
    notes: tuple[str, ...] = ()
    search: Mapping[str, Any] | None = None
    required_features: tuple[str, ...] | None = None

    @classmethod
    def fit(cls, model: Model, training: Training, *, member_count: int) -> Self:
        def report_progress(member_index: int, fraction: float) -> None:
            training.progress((member_index + fraction) / member_count)

        members = []
        for member_index in range(member_count):
            seed = derive_seed(training.seed, SeedKey.ENSEMBLE_MEMBER, member_index)
            sample = _draw_stratified_bootstrap(training.claims, np.random.default_rng(seed))
            progress = partial(report_progress, member_index)
            member_training = replace(training, claims=sample, seed=seed, progress=progress)
            members.append(deepcopy(model).fit(member_training))
            progress(1)
        return cls(tuple(members))

    @property
    def thread_safe(self) -> bool:
        return all(get_capabilities(part).thread_safe for part in self.parts)

    def draws(self, claims: Claims) -> np.ndarray:
        if self.required_features is not None:
            claims = claims.select_columns(self.required_features)
        return np.stack([part.draws(claims).mean(axis=0) for part in self.parts])


def _draw_stratified_bootstrap(claims: Claims, rng: np.random.Generator) -> Claims:
    """Resample each class separately, so that every member sees frauds."""
    labels = np.zeros(len(claims)) if claims.labels is None else claims.labels
    class_indices = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    samples = [rng.choice(indices, len(indices)) for indices in class_indices]
    return claims.take(np.sort(np.concatenate(samples)))
