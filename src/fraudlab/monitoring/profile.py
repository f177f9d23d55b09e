"""The distribution of the training claims, against which outliers and drift are measured."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fraudlab.data.claims import Column
from fraudlab.data.table import Table
from fraudlab.features.invalid_values import find_invalid_values
from fraudlab.features.preprocessor import Preprocessor

_BIN_COUNT = 10
# A number is out of range if it lies beyond either end by this fraction of the training range.
_RANGE_MARGIN = 0.5


@dataclass(frozen=True)
class Histogram:
    """One feature's training values, by level or by decile.

    Attributes:
        edges: The inclusive upper edge of each bin but the last. None for a feature with levels.
        counts: The number of training rows in each bin, followed by that of missing values.
        low: The lowest value that is in range.
        high: The highest value that is in range.
        is_calendar: Whether later claims are expected to have other values.
    """

    edges: list[float] | None
    counts: list[int]
    low: float
    high: float
    is_calendar: bool

    @classmethod
    def from_values(cls, column: Column, values: np.ndarray, *, is_calendar: bool) -> Self:
        if column.levels:
            edges = None
            bin_count = len(column.levels)
            low, high = 0.0, float(bin_count)
        else:
            edges, low, high = _compute_edges_and_range(values)
            bin_count = len(edges) + 1
        histogram = cls(edges, [0] * (bin_count + 1), low, high, is_calendar)
        return replace(histogram, counts=histogram.count_values(values).tolist())

    def assign_bins(self, values: np.ndarray) -> np.ndarray:
        bins = values if self.edges is None else np.searchsorted(self.edges, values)
        return np.where(np.isnan(values), len(self.counts) - 1, bins).astype(np.intp)

    def count_values(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.assign_bins(values), minlength=len(self.counts))

    def compute_negative_log_likelihood(self, values: np.ndarray) -> np.ndarray:
        """Return each value's, in nats. It is infinite in an empty bin and out of range."""
        counts = np.array(self.counts)
        with np.errstate(divide="ignore"):
            losses = -np.log(counts / counts.sum())[self.assign_bins(values)]
        losses[(values < self.low) | (values > self.high)] = np.inf
        return losses


@dataclass(frozen=True, eq=False)
class OutlierFlags:
    """The ways in which claims differ from all training claims.

    Attributes:
        has_invalid_value: An unseen level or an unparsable cell, of shape (row_count,).
        is_out_of_range: A value far out of range, or missing where none was in training, of shape
            (feature_count, row_count).
        has_low_likelihood: A combination rarer than any training claim's, of shape (row_count,).
    """

    has_invalid_value: np.ndarray
    is_out_of_range: np.ndarray
    has_low_likelihood: np.ndarray

    @property
    def is_outlier(self) -> np.ndarray:
        return self.has_invalid_value | self.is_out_of_range.any(axis=0) | self.has_low_likelihood


@dataclass(frozen=True)
class Profile:
    """The marginal distributions of a model's features.

    Attributes:
        histograms: A histogram for each feature, in the order of the features.
        max_negative_log_likelihood: The largest sum over the features among the training claims.
    """

    histograms: Mapping[str, Histogram]
    max_negative_log_likelihood: float

    @classmethod
    def from_table(
        cls, preprocessor: Preprocessor, table: Table, train_indices: np.ndarray
    ) -> Self:
        time_columns = table.timeline.columns if table.timeline else ()
        feature_values = preprocessor.transform(table, train_indices).values.T
        histograms = {}
        total_losses = np.zeros(len(train_indices))
        for feature, strided_values in zip(preprocessor.features, feature_values, strict=True):
            values = np.ascontiguousarray(strided_values)
            is_time_part = feature.is_source_value and feature.source_columns[0] in time_columns
            is_calendar = feature.is_calendar or is_time_part
            histogram = Histogram.from_values(feature.column, values, is_calendar=is_calendar)
            histograms[feature.column.name] = histogram
            if not is_calendar:
                losses = histogram.compute_negative_log_likelihood(values)
                total_losses += np.nan_to_num(losses, posinf=0)
        return cls(histograms, float(total_losses.max()))

    def find_invalid_rows(self, preprocessor: Preprocessor, table: Table) -> np.ndarray:
        """Return a mask of the rows with an unparsable cell, or a level that training lacked."""
        is_invalid = np.zeros(len(table), bool)
        for invalid_values in find_invalid_values(preprocessor, table):
            histogram = self.histograms.get(invalid_values.field.name)
            if not (histogram and histogram.is_calendar):
                is_invalid |= invalid_values.find_rows()
        return is_invalid

    def flag_outliers(self, values: np.ndarray, has_invalid_value: np.ndarray) -> OutlierFlags:
        """Flag `values`, of shape (row_count, feature_count). Calendar features are exempt."""
        feature_values = np.ascontiguousarray(values.T)
        losses = np.zeros(feature_values.shape)
        for index, histogram in enumerate(self.histograms.values()):
            if not histogram.is_calendar:
                losses[index] = histogram.compute_negative_log_likelihood(feature_values[index])
        total_losses = losses.sum(axis=0)
        exceeds_maximum = total_losses > self.max_negative_log_likelihood + 1e-9
        has_low_likelihood = np.isfinite(total_losses) & exceeds_maximum
        return OutlierFlags(has_invalid_value, np.isinf(losses), has_low_likelihood)


def _compute_edges_and_range(values: np.ndarray) -> tuple[list[float], float, float]:
    finite_values = np.sort(values[np.isfinite(values)]).astype(np.float64)
    if not len(finite_values):
        finite_values = np.zeros(1)
    minimum, maximum = finite_values[0], finite_values[-1]
    deciles = np.unique(finite_values[np.arange(1, _BIN_COUNT) * len(finite_values) // _BIN_COUNT])
    margin = _RANGE_MARGIN * (maximum - minimum)
    low = max(minimum - margin, 0) if minimum >= 0 else minimum - margin
    return deciles[deciles < maximum].tolist(), float(low), float(maximum + margin)
