"""Over-samplers that interpolate between frauds, optionally followed by a cleaning rule."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Claims, concatenate_claims
from fraudlab.errors import UserError
from fraudlab.sampling.base import (
    MAX_NEIGHBOR_COUNT,
    DistanceResampler,
    check_ratio,
    count_required_samples,
)
from fraudlab.sampling.cleaning import check_votes, find_misclassified, find_tomek_links
from fraudlab.sampling.neighbors import find_neighbors
from fraudlab.validation import check_integer


@dataclass(frozen=True, kw_only=True)
class Smote(DistanceResampler):
    """Synthesize frauds between a fraud and one of its nearest frauds (Chawla et al., 2002).

    Attributes:
        ratio: The number of frauds per legitimate claim after over-sampling, in (0, 1].
        neighbours: The number of nearest frauds from which the second endpoint is sampled.
    """

    ratio: float = 1.0
    neighbours: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ratio(self.ratio)
        check_integer("sampling.neighbours", self.neighbours, maximum=MAX_NEIGHBOR_COUNT)

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        sample_count = count_required_samples(claims, self.ratio)
        if sample_count == 0:
            return claims
        frauds = claims.take(claims.known_labels == 1)
        fraud_points = self.embed_claims(frauds, reference=claims)
        if len(frauds) <= self.neighbours:
            raise UserError(
                f"{type(self).__name__} needs more than {self.neighbours} training claims of the "
                f"minority class, and has {len(frauds)}. Lower sampling.neighbours, or use "
                "sampling=ros."
            )
        start_indices = self.sample_start_indices(claims, sample_count, rng)
        neighbor_indices = find_neighbors(fraud_points, np.arange(len(frauds)), self.neighbours)
        neighbor_ranks = rng.integers(self.neighbours, size=sample_count)
        end_indices = neighbor_indices[start_indices, neighbor_ranks]
        values = _interpolate_claims(frauds.take(start_indices), frauds.take(end_indices), rng)
        labels = np.ones(sample_count, np.int8)
        synthetic = Claims(round_to_observed(values, claims), claims.columns, labels)
        return concatenate_claims([claims, synthetic])

    def sample_start_indices(
        self, claims: Claims, sample_count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Return each synthetic claim's first endpoint, as an index among the frauds."""
        return rng.integers(np.count_nonzero(claims.known_labels), size=sample_count)


@dataclass(frozen=True, kw_only=True)
class Adasyn(Smote):
    """Apply SMOTE, weighting each fraud by its count of legitimate neighbours (He et al., 2008)."""

    def sample_start_indices(
        self, claims: Claims, sample_count: int, rng: np.random.Generator
    ) -> np.ndarray:
        points = self.embed_claims(claims)
        is_fraud = claims.known_labels == 1
        neighbor_indices = find_neighbors(points, np.flatnonzero(is_fraud), self.neighbours)
        cumulative_weights = (~is_fraud[neighbor_indices]).sum(axis=1).cumsum()
        total_weight = cumulative_weights[-1]
        if total_weight == 0:
            raise UserError(
                "Adasyn cannot weight the claims, because the classes are separated: no claim of "
                f"the minority class has the other class among its {self.neighbours} nearest "
                "neighbours. Use sampling=smote, and check that no column leaks the label."
            )
        # Systematic sampling gives the exact total, and each fraud's expected count to within 1.
        positions = (np.arange(sample_count) + rng.random()) * total_weight / sample_count
        return np.searchsorted(cumulative_weights, positions, side="right")


@dataclass(frozen=True, kw_only=True)
class _CleanedSmote(Smote):
    """Apply SMOTE, then a cleaning rule to both classes (Batista et al., 2004)."""

    @abstractmethod
    def find_noisy_points(self, points: np.ndarray, is_fraud: np.ndarray) -> np.ndarray:
        """Return a mask of the points to remove."""

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        self.check_row_count(len(claims) + count_required_samples(claims, self.ratio))
        oversampled = super().balance(claims, rng)
        points = self.embed_claims(oversampled, reference=claims)
        return oversampled.take(~self.find_noisy_points(points, oversampled.known_labels == 1))


@dataclass(frozen=True, kw_only=True)
class SmoteEnn(_CleanedSmote):
    """Apply SMOTE, then edited nearest neighbours to both classes.

    Attributes:
        voters: The number of nearest neighbours that vote in the cleaning step.
        votes: The number of claims of the other class among them at which a claim is removed.
    """

    voters: int = 3
    votes: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_votes(self.votes, "sampling.voters", self.voters)

    def find_noisy_points(self, points: np.ndarray, is_fraud: np.ndarray) -> np.ndarray:
        is_noisy_fraud = find_misclassified(points, is_fraud, self.voters, self.votes)
        is_noisy_legitimate = find_misclassified(points, ~is_fraud, self.voters, self.votes)
        return is_noisy_fraud | is_noisy_legitimate


@dataclass(frozen=True, kw_only=True)
class SmoteTomek(_CleanedSmote):
    """Apply SMOTE, then remove both endpoints of every Tomek link."""

    def find_noisy_points(self, points: np.ndarray, is_fraud: np.ndarray) -> np.ndarray:
        return find_tomek_links(points, is_fraud)


def round_to_observed(values: np.ndarray, observed: Claims) -> np.ndarray:
    """Round the integer-valued columns of synthetic `values` to the nearest value in `observed`.

    Otherwise a model would learn that a fractional count or code implies fraud. If categories are
    coded as numbers, as in the papers, nothing is rounded.
    """
    if any(column.role == "number" and column.levels for column in observed.columns):
        return values
    rounded = values.copy()
    for column, observed_column in zip(rounded.T, observed.values.T, strict=True):
        distinct = np.unique(observed_column[~np.isnan(observed_column)])
        if len(distinct) and (distinct == np.rint(distinct)).all():
            midpoints = (distinct[:-1] + distinct[1:]) / 2
            np.copyto(column, distinct[midpoints.searchsorted(column)], where=~np.isnan(column))
    return rounded


def _interpolate_claims(starts: Claims, ends: Claims, rng: np.random.Generator) -> np.ndarray:
    """Return the values at a uniformly random point of each segment from `starts` to `ends`."""
    is_category = np.array([column.role == "category" for column in starts.columns])
    fractions = rng.random((len(starts), 1), np.float32)
    interpolated = starts.values + fractions * (ends.values - starts.values)
    # Categories and missing values are copied from an endpoint, more probably the nearer one.
    is_from_end = rng.random(interpolated.shape, np.float32) < fractions
    copied = np.where(is_from_end, ends.values, starts.values)
    return np.where(is_category | np.isnan(interpolated), copied, interpolated)
