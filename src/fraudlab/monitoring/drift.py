"""Drift of a batch's feature distributions from those of training."""

from dataclasses import dataclass

import numpy as np

from fraudlab.features.definitions import MISSING_LEVEL, Feature
from fraudlab.monitoring.profile import Histogram

MIN_DRIFT_ROW_COUNT = 50
# The customary population stability index (PSI) from which a shift is reported.
_MIN_STABILITY_INDEX = 0.1


@dataclass(frozen=True)
class FeatureDrift:
    """A feature that has drifted.

    Attributes:
        name: The feature's name.
        stability_index: The population stability index between training and the batch.
        bin_label: The bin whose fraction of the claims rose most.
        training_fraction: That bin's fraction of the training claims.
        batch_fraction: Its fraction of the batch.
    """

    name: str
    stability_index: float
    bin_label: str
    training_fraction: float
    batch_fraction: float

    def __str__(self) -> str:
        return (
            f"{self.name} (PSI {self.stability_index:.2f}): {self.bin_label} in "
            f"{self.batch_fraction:.0%} of claims, against {self.training_fraction:.0%}"
        )


def detect_drift(
    feature: Feature, histogram: Histogram, batch_counts: np.ndarray
) -> FeatureDrift | None:
    """Return the drift if it is both large and beyond what sampling explains."""
    training_counts = np.array(histogram.counts)
    bin_count = len(batch_counts)
    stability_index = _compute_stability_index(training_counts, batch_counts)
    # Without drift, the index is chi-squared, scaled by the sample sizes. This is its far tail.
    chi_squared = bin_count + 6 * np.sqrt(bin_count) + 6
    noise_level = chi_squared * (1 / batch_counts.sum() + 1 / training_counts.sum())
    if histogram.is_calendar or stability_index < max(_MIN_STABILITY_INDEX, noise_level):
        return None
    training_fractions = training_counts / training_counts.sum()
    batch_fractions = batch_counts / batch_counts.sum()
    bin_index = int(np.argmax(batch_fractions - training_fractions))
    return FeatureDrift(
        feature.column.name,
        stability_index,
        _format_bin(feature, histogram, bin_index),
        training_fractions[bin_index],
        batch_fractions[bin_index],
    )


def _compute_stability_index(training_counts: np.ndarray, batch_counts: np.ndarray) -> float:
    prior_count = len(batch_counts) / 2
    expected = (training_counts + 0.5) / (training_counts.sum() + prior_count)
    # An empty bin of a small batch is no evidence, so the batch is shrunk towards training.
    observed = (batch_counts + expected * prior_count) / (batch_counts.sum() + prior_count)
    return float((observed - expected) @ np.log(observed / expected))


def _format_bin(feature: Feature, histogram: Histogram, bin_index: int) -> str:
    edges = histogram.edges
    if bin_index == len(histogram.counts) - 1:
        return "missing or unseen" if edges is None else MISSING_LEVEL
    if edges is None:
        return feature.format_value(bin_index)
    limits = []
    if bin_index > 0:
        limits.append(f"above {feature.format_value(edges[bin_index - 1])}")
    if bin_index < len(edges):
        limits.append(f"up to {feature.format_value(edges[bin_index])}")
    return " and ".join(limits) or "present"
