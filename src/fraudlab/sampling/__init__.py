"""Resamplers, which change the class balance of the training claims.

To add one, subclass `Resampler` and implement `balance`. The fields are its config keys:

    @dataclass(frozen=True, kw_only=True)
    class RepeatFrauds(Resampler):
        copies: int = 1

        def balance(self, claims, rng):
            fraud_indices = np.flatnonzero(claims.known_labels)
            copy_indices = fraud_indices.repeat(self.copies)
            return claims.take(np.concatenate([np.arange(len(claims)), copy_indices]))

Then write `sampling/repeat.yaml`, in `conf/` or in a `--config-dir`, to get `sampling=repeat`:

    _target_: my_module.RepeatFrauds
    copies: 2

There is no registry. Seeding, caching and the scikit-learn interface come with the base class.
"""

from fraudlab.sampling.adapter import apply_sampler
from fraudlab.sampling.base import DistanceResampler, NoSampling, Resampler, Sampler
from fraudlab.sampling.cleaning import EditedNeighbours, NeighbourhoodCleaning, TomekLinks
from fraudlab.sampling.condensed_nn import CondensedNeighbours, OneSidedSelection
from fraudlab.sampling.random import RandomOver, RandomUnder
from fraudlab.sampling.smote import Adasyn, Smote, SmoteEnn, SmoteTomek

__all__ = [
    "Adasyn",
    "CondensedNeighbours",
    "DistanceResampler",
    "EditedNeighbours",
    "NeighbourhoodCleaning",
    "NoSampling",
    "OneSidedSelection",
    "RandomOver",
    "RandomUnder",
    "Resampler",
    "Sampler",
    "Smote",
    "SmoteEnn",
    "SmoteTomek",
    "TomekLinks",
    "apply_sampler",
]
