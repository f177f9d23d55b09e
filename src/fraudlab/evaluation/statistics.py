"""Standard errors, confidence intervals and significance tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

SIGNIFICANCE_LEVEL = 0.05

_REPLICATE_COUNT = 1000
_REPLICATE_BATCH_SIZE = 250
# A larger stratum is partitioned at random into this many clusters, which are resampled as units.
# That bounds the memory and leaves the variance unchanged.
_MAX_CLUSTER_COUNT = 2000


@dataclass(frozen=True)
class Estimate:
    """A point estimate whose error follows Student's t distribution.

    Attributes:
        mean: The point estimate, or NaN if there are no values.
        standard_error: Its standard error, or NaN if that cannot be estimated.
        degrees_of_freedom: The degrees of freedom of the t distribution.
    """

    mean: float
    standard_error: float = np.nan
    degrees_of_freedom: int = 1

    @classmethod
    def from_splits(cls, values: np.ndarray, test_train_ratio: float) -> Self:
        """Apply the corrected resampled t-test (Nadeau and Bengio, 2003), ignoring NaN.

        Splits overlap, so the variance of their mean is at least `test_train_ratio` times the
        variance of one value, for any number of splits.
        """
        values = values[~np.isnan(values)]
        if len(values) < 2:
            return cls(float(values[0]) if len(values) else np.nan)
        variance = values.var(ddof=1) * (1 / len(values) + test_train_ratio)
        return cls(float(values.mean()), float(np.sqrt(variance)), len(values) - 1)

    @classmethod
    def from_bootstrap(cls, values: np.ndarray, degrees_of_freedom: int) -> Self:
        """Combine the bootstrap variance with the variance between fits.

        `values` has one row of `Bootstrap.compute_ranking_metrics` per fit, so its shape is
        (fit_count, 1 + replicate_count).
        """
        fit_count = len(values)
        if fit_count == 0:
            return cls(np.nan)
        observed, replicates = values[:, 0], values[:, 1:]
        variance = replicates.mean(axis=0).var(ddof=1)
        if fit_count > 1:
            variance += observed.var(ddof=1) / fit_count
        standard_error = float(np.sqrt(variance)) if degrees_of_freedom else np.nan
        return cls(float(observed.mean()), standard_error, degrees_of_freedom)

    @property
    def margin_of_error(self) -> float:
        """The half-width of the 95% confidence interval."""
        return self.compute_interval()[1] - self.mean

    def compute_interval(self, comparison_count: int = 1) -> tuple[float, float]:
        """Return the 95% confidence interval, Bonferroni-corrected for `comparison_count`."""
        from scipy.special import stdtrit

        quantile = 1 - SIGNIFICANCE_LEVEL / 2 / comparison_count
        margin = self.standard_error * float(stdtrit(self.degrees_of_freedom, quantile))
        return self.mean - margin, self.mean + margin

    @property
    def p_value(self) -> float:
        """The two-sided p-value for the null hypothesis that the true value is 0."""
        from scipy.special import stdtr

        if self.standard_error == 0:
            return float(self.mean == 0)
        return float(2 * stdtr(self.degrees_of_freedom, -abs(self.mean) / self.standard_error))

    @property
    def is_significant(self) -> bool:
        return self.p_value < SIGNIFICANCE_LEVEL

    def __format__(self, sign: str) -> str:
        """Format as `0.832 ±0.020`. The format spec `+` always writes the sign."""
        if np.isnan(self.mean):
            return "–"
        if np.isnan(self.standard_error):
            return f"{self.mean:{sign}.3f}"
        return f"{self.mean:{sign}.3f} ±{self.margin_of_error:.3f}"


def apply_holm_correction(estimates: Sequence[Estimate]) -> list[bool]:
    """Return which `estimates` are significant at a family-wise error rate of 5% (Holm, 1979)."""
    p_values = np.array([estimate.p_value for estimate in estimates])
    test_count = np.count_nonzero(~np.isnan(p_values))
    ascending = np.argsort(p_values)[:test_count]
    levels = SIGNIFICANCE_LEVEL / np.arange(test_count, 0, -1)
    is_significant = np.zeros(len(p_values), bool)
    is_significant[ascending] = np.logical_and.accumulate(p_values[ascending] < levels)
    return is_significant.tolist()


def compute_auroc_standard_error(auroc: float, fraud_count: int, legitimate_count: int) -> float:
    """Return the standard error of an AUROC (Hanley and McNeil, 1982)."""
    fraud_term = (fraud_count - 1) * (auroc / (2 - auroc) - auroc**2)
    legitimate_term = (legitimate_count - 1) * (2 * auroc**2 / (1 + auroc) - auroc**2)
    numerator = auroc * (1 - auroc) + fraud_term + legitimate_term
    return float(np.sqrt(max(numerator, 0) / (fraud_count * legitimate_count)))


def convert_chi_squared_to_z(statistic: float, degrees_of_freedom: int) -> float:
    """Return the z-score with about the same p-value (Wilson and Hilferty, 1931)."""
    variance = 2 / (9 * degrees_of_freedom)
    return (np.cbrt(statistic / degrees_of_freedom) - 1 + variance) / np.sqrt(variance)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A stratified cluster bootstrap of one test set. Runs that share it give paired estimates.

    Attributes:
        labels: The 0/1 labels, of shape (row_count,).
        cluster_indices: Each claim's cluster, of shape (row_count,).
        cluster_weights: The number of times that each cluster is sampled, of shape
            (cluster_count, 1 + replicate_count). The first column, all ones, is the original set.
        degrees_of_freedom: The number of clusters in the smaller stratum, minus 1.
    """

    labels: np.ndarray
    cluster_indices: np.ndarray
    cluster_weights: np.ndarray
    degrees_of_freedom: int

    @classmethod
    def from_labels(
        cls,
        labels: np.ndarray,
        groups: np.ndarray | None = None,
        replicate_count: int = _REPLICATE_COUNT,
    ) -> Self:
        """Resample `groups`, or else single claims, stratified by whether they contain a fraud."""
        rng = np.random.default_rng(0)
        if groups is None:
            group_indices = np.arange(len(labels))
        else:
            group_indices = np.unique(groups, return_inverse=True)[1]
        has_fraud = np.bincount(group_indices, labels) > 0
        cluster_by_group = np.empty(len(has_fraud), int)
        stratum_weights: list[np.ndarray] = []
        for stratum in (np.flatnonzero(has_fraud), np.flatnonzero(~has_fraud)):
            if not len(stratum):
                continue
            cluster_count = min(len(stratum), _MAX_CLUSTER_COUNT)
            offset = sum(map(len, stratum_weights))
            cluster_by_group[stratum] = offset + rng.permutation(len(stratum)) % cluster_count
            stratum_weights.append(_sample_weights(cluster_count, replicate_count, rng))
        return cls(
            labels,
            cluster_indices=cluster_by_group[group_indices],
            cluster_weights=np.concatenate(stratum_weights),
            degrees_of_freedom=min(map(len, stratum_weights)) - 1,
        )

    def compute_ranking_metrics(self, score: np.ndarray) -> dict[str, np.ndarray]:
        """Return "auroc" and "auprc", each of shape (1 + replicate_count,).

        Both depend only on the number of claims at and between the frauds' scores, so a sparse
        product gives every replicate without sorting it.
        """
        from scipy.sparse import csr_array

        is_fraud = self.labels == 1
        negated_thresholds = np.unique(-score[is_fraud])
        # The index of the highest fraud score that the claim reaches.
        threshold_indices = np.searchsorted(negated_thresholds, -score)
        is_tied = np.r_[negated_thresholds, np.nan][threshold_indices] == -score
        # Each threshold has three bins: frauds, legitimate claims tied with it, and those above it.
        bins = 3 * threshold_indices + np.select([is_fraud, is_tied], [0, 1], 2)
        shape = (3 * (len(negated_thresholds) + 1), len(self.cluster_weights))
        histogram = csr_array((np.ones(len(bins), np.float32), (bins, self.cluster_indices)), shape)

        aurocs, auprcs = [], []
        for start in range(0, self.cluster_weights.shape[1], _REPLICATE_BATCH_SIZE):
            counts = histogram @ self.cluster_weights[:, start : start + _REPLICATE_BATCH_SIZE]
            frauds, tied, above = (counts[offset::3].astype(float) for offset in range(3))
            true_positives = frauds.cumsum(axis=0)
            false_positives = (tied + above).cumsum(axis=0)
            fraud_counts = true_positives[-1]
            discordant_pairs = (frauds * (false_positives - tied / 2)).sum(axis=0)
            aurocs.append(1 - discordant_pairs / fraud_counts / np.maximum(false_positives[-1], 1))
            flagged_counts = np.maximum(true_positives + false_positives, 1)
            auprcs.append((frauds * true_positives / flagged_counts).sum(axis=0) / fraud_counts)
        return {"auroc": np.concatenate(aurocs), "auprc": np.concatenate(auprcs)}


def _sample_weights(
    cluster_count: int, replicate_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return one stratum's rows of `Bootstrap.cluster_weights`."""
    samples = rng.integers(cluster_count, size=(replicate_count, cluster_count))
    # With an offset per replicate, one `bincount` counts all of them.
    samples += cluster_count * np.arange(replicate_count)[:, None]
    counts = np.bincount(samples.ravel(), minlength=samples.size).reshape(samples.shape)
    return np.c_[np.ones(cluster_count), counts.T].astype(np.float32)
