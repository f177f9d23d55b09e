"""Under-samplers that remove legitimate claims near frauds."""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.errors import ParameterError
from fraudlab.sampling.base import MAX_NEIGHBOR_COUNT, DistanceResampler
from fraudlab.sampling.neighbors import (
    check_neighbor_count,
    compute_radii,
    find_nearest,
    find_neighbors,
    has_neighbors_within,
)
from fraudlab.validation import check_integer


@dataclass(frozen=True, kw_only=True)
class EditedNeighbours(DistanceResampler):
    """Remove the legitimate claims that have frauds among their neighbours (Wilson, 1972).

    Attributes:
        neighbours: The number of nearest neighbours that vote.
        votes: The number of frauds among them at which the claim is removed.
    """

    neighbours: int = 3
    votes: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_votes(self.votes, "sampling.neighbours", self.neighbours)

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        points = self.embed_claims(claims)
        is_legitimate = claims.known_labels == 0
        return claims.take(~find_misclassified(points, is_legitimate, self.neighbours, self.votes))


@dataclass(frozen=True, kw_only=True)
class NeighbourhoodCleaning(DistanceResampler):
    """Apply the neighbourhood cleaning rule (Laurikkala, 2001).

    It removes the legitimate claims that a majority vote of their neighbours misclassifies, and
    the legitimate neighbours of misclassified frauds. No claim is its own neighbour.

    Attributes:
        neighbours: The number of nearest neighbours that vote.
    """

    neighbours: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("sampling.neighbours", self.neighbours, maximum=MAX_NEIGHBOR_COUNT)

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        points = self.embed_claims(claims)
        is_fraud = claims.known_labels == 1
        majority = self.neighbours // 2 + 1
        is_removed = find_misclassified(points, ~is_fraud, self.neighbours, majority)
        neighbor_indices = find_neighbors(points, np.flatnonzero(is_fraud), self.neighbours)
        legitimate_votes = (~is_fraud[neighbor_indices]).sum(axis=1)
        is_removed[neighbor_indices[legitimate_votes >= majority]] = True
        return claims.take(is_fraud | ~is_removed)


@dataclass(frozen=True, kw_only=True)
class TomekLinks(DistanceResampler):
    """Remove each legitimate claim that is a fraud's mutual nearest neighbour (Tomek, 1976)."""

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        is_fraud = claims.known_labels == 1
        return claims.take(is_fraud | ~find_tomek_links(self.embed_claims(claims), is_fraud))


def check_votes(votes: int, neighbor_parameter: str, neighbor_count: int) -> None:
    check_integer(neighbor_parameter, neighbor_count, maximum=MAX_NEIGHBOR_COUNT)
    check_integer("sampling.votes", votes)
    if votes > neighbor_count:
        expected = f"at most {neighbor_parameter} ({neighbor_count})"
        raise ParameterError("sampling.votes", votes, expected)


def find_misclassified(
    points: np.ndarray, is_in_class: np.ndarray, neighbor_count: int, min_votes: int
) -> np.ndarray:
    """Return a mask of the class's points with at least `min_votes` neighbours of the other class.

    A point is misclassified unless enough points of its own class lie within the distance of its
    `min_votes`-th nearest point of the other class. Testing that is faster than a full search.
    """
    check_neighbor_count(points, neighbor_count)
    class_points = points[is_in_class]
    radii = compute_radii(class_points, points[~is_in_class], min_votes)
    required_count = neighbor_count - min_votes + 1
    is_misclassified = np.zeros(len(points), bool)
    is_misclassified[is_in_class] = ~has_neighbors_within(class_points, radii, required_count)
    return is_misclassified


def find_tomek_links(points: np.ndarray, is_fraud: np.ndarray) -> np.ndarray:
    """Return a mask of both endpoints of every Tomek link."""
    fraud_indices = np.flatnonzero(is_fraud)
    legitimate_indices = np.flatnonzero(~is_fraud)
    # Only a fraud's nearest legitimate claim can be linked to it.
    nearest_indices, _ = find_nearest(points[fraud_indices], points[legitimate_indices], 1)
    candidate_indices = legitimate_indices[nearest_indices[:, 0]]

    unique_candidates, inverse = np.unique(candidate_indices, return_inverse=True)
    is_nearest_to_fraud = find_neighbors(points, unique_candidates, 1)[inverse, 0] == fraud_indices
    fraud_indices = fraud_indices[is_nearest_to_fraud]
    candidate_indices = candidate_indices[is_nearest_to_fraud]
    is_mutual = find_neighbors(points, fraud_indices, 1)[:, 0] == candidate_indices

    is_linked = np.zeros(len(points), bool)
    is_linked[fraud_indices[is_mutual]] = True
    is_linked[candidate_indices[is_mutual]] = True
    return is_linked
