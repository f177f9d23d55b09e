"""Under-samplers that keep only the legitimate claims that define the class boundary."""

from dataclasses import dataclass

import numpy as np

from fraudlab.data.claims import Claims
from fraudlab.sampling.base import DistanceResampler
from fraudlab.sampling.cleaning import find_tomek_links
from fraudlab.sampling.neighbors import compute_radii, compute_squared_distances, find_nearest

_BLOCK_SIZE = 512


@dataclass(frozen=True, kw_only=True)
class CondensedNeighbours(DistanceResampler):
    """Apply the condensed nearest neighbour rule (Hart, 1968).

    It keeps every fraud, then visits the legitimate claims in random order, and keeps each one
    that a 1-NN classifier on the claims kept so far misclassifies.
    """

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        points = self.embed_claims(claims)
        is_fraud = claims.known_labels == 1
        legitimate_indices = rng.permutation(np.flatnonzero(~is_fraud))
        prototypes = find_prototypes(points[legitimate_indices], points[is_fraud])
        is_kept = is_fraud.copy()
        is_kept[legitimate_indices[prototypes]] = True
        return claims.take(is_kept)


@dataclass(frozen=True, kw_only=True)
class OneSidedSelection(DistanceResampler):
    """Apply one-sided selection (Kubat and Matwin, 1997).

    It keeps the frauds, one random legitimate claim, and every claim that a 1-NN classifier on
    those misclassifies. Then it removes the legitimate endpoints of Tomek links.
    """

    def balance(self, claims: Claims, rng: np.random.Generator) -> Claims:
        points = self.embed_claims(claims)
        is_fraud = claims.known_labels == 1
        initial_index = rng.choice(np.flatnonzero(~is_fraud))
        initial_distances = compute_squared_distances(points, points[[initial_index]])[:, 0]
        is_kept = is_fraud | (initial_distances > compute_radii(points, points[is_fraud]))
        is_kept[initial_index] = True
        is_linked = find_tomek_links(points[is_kept], is_fraud[is_kept])
        is_kept[is_kept] = is_fraud[is_kept] | ~is_linked
        return claims.take(is_kept)


def find_prototypes(legitimate_points: np.ndarray, fraud_points: np.ndarray) -> list[int]:
    """Return the indices of the `legitimate_points` that Hart's rule keeps, visited in order.

    All frauds are prototypes from the start, so a correctly classified claim stays correct, and
    one pass is enough.
    """
    radii = compute_radii(legitimate_points, fraud_points)
    prototypes = [0]
    for start in range(1, len(legitimate_points), _BLOCK_SIZE):
        block = np.arange(start, min(start + _BLOCK_SIZE, len(legitimate_points)))
        _, distances = find_nearest(legitimate_points[block], legitimate_points[prototypes], 1)
        candidates = block[distances[:, 0] > radii[block]]
        points = legitimate_points[candidates]
        # Entry (i, j) is true if candidate j is still nearer to a fraud than to candidate i.
        is_uncovered = compute_squared_distances(points, points) > radii[candidates]
        is_misclassified = np.ones(len(candidates), bool)
        for position, candidate in enumerate(candidates.tolist()):
            if is_misclassified[position]:
                prototypes.append(candidate)
                is_misclassified &= is_uncovered[position]
    return prototypes
