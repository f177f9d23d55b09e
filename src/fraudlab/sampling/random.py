"""Random over- and under-sampling. imbalanced-learn samples the row indices."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.sampling.base import (
    Resampler,
    Sampler,
    check_ratio,
    count_classes,
    count_required_samples,
)


@dataclass(frozen=True, kw_only=True)
class RandomOver(Resampler):
    """Duplicate random frauds.

    Attributes:
        ratio: The number of frauds per legitimate claim after resampling, in (0, 1].
    """

    ratio: float = 1.0

    def __post_init__(self) -> None:
        check_ratio(self.ratio)

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        from imblearn.over_sampling import RandomOverSampler

        _, fraud_count = count_classes(claims)
        target_count = fraud_count + count_required_samples(claims, self.ratio)
        return _sample_rows(RandomOverSampler, {1: target_count}, claims, rng)


@dataclass(frozen=True, kw_only=True)
class RandomUnder(Resampler):
    """Remove random legitimate claims.

    Attributes:
        ratio: The number of frauds per legitimate claim after resampling, in (0, 1].
    """

    ratio: float = 1.0

    def __post_init__(self) -> None:
        check_ratio(self.ratio)

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        from imblearn.under_sampling import RandomUnderSampler

        if count_required_samples(claims, self.ratio) == 0:
            return claims
        _, fraud_count = count_classes(claims)
        target_count = round(fraud_count / self.ratio)
        return _sample_rows(RandomUnderSampler, {0: target_count}, claims, rng)


def _sample_rows(
    sampler_class: Callable[..., Sampler],
    count_by_label: dict[int, int],
    claims: Claims,
    rng: np.random.Generator,
) -> Claims:
    sampler = sampler_class(sampling_strategy=count_by_label, random_state=int(rng.integers(2**31)))
    row_indices, _ = sampler.fit_resample(np.arange(len(claims))[:, None], claims.known_labels)
    return claims.take(row_indices[:, 0])
