"""Detection of labels that a model's own decisions selected.

A claims team examines the claims that score highest. The others are recorded as legitimate, left
blank or omitted. In each case an event (a fraud, a label, a row) is far rarer below some score
than it should be. Each test is a likelihood ratio between that and unselected labels.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fraudlab.evaluation.calibration import Calibration
from fraudlab.evaluation.triage import ReferenceSet, TriageThresholds

# The fractions of the claims, from the highest score down, that a team may have examined.
_EXAMINED_FRACTIONS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7])
# Under selection, the fraction of the events below the threshold that are still recorded.
_FRAUD_RETENTION = 0.3
_LABEL_RETENTIONS = (0.2, 0.6)
_MAX_BLOCK_COUNT = 48
_MIN_BLOCK_SIZE = 50

# Log-likelihood ratios. The search over periods makes many tests, so it needs strong evidence.
_SIGNIFICANT_LOG_RATIO = np.log(5_000)
_SELECTED_LOG_RATIO = 1.5
_SUSPECT_LOG_RATIO = 0.5
_VERIFIED_LOG_RATIO = -np.log(10)

# A threshold is tested only if at least this fraction of the frauds is expected below it.
_MIN_FRACTION_BELOW = 0.2
_MIN_FRACTION_OUTSIDE_QUEUE = 0.05
_MIN_EXPECTED_FRAUD_COUNT = 4
# The calibration's error is allowed for by this many standard errors of the log-odds.
_CALIBRATION_MARGIN = 1.25
# Without calibration, fraud is assumed to be at most this many times as frequent above a threshold.
_UNCALIBRATED_RISK_RATIO = 50.0


@dataclass(frozen=True, eq=False)
class LabelSelection:
    """Masks of shape (row_count,), each of which contains the one before.

    Attributes:
        is_selected: The evidence shows that the label depends on the score.
        is_suspect: The evidence favours that.
        is_unverified: The evidence does not show the opposite.
    """

    is_selected: np.ndarray
    is_suspect: np.ndarray
    is_unverified: np.ndarray


@dataclass(frozen=True, eq=False)
class LabelSelectionTest:
    """Tests claims against the model that may have selected their labels.

    Attributes:
        reference: That model's held-out claims.
        calibration: Its calibration, or None if it was fitted without labels.
        thresholds: Its triage thresholds.
    """

    reference: ReferenceSet
    calibration: Calibration | None
    thresholds: TriageThresholds

    def classify_rows(
        self, score: np.ndarray, labels: np.ndarray, *, is_chronological: bool
    ) -> LabelSelection:
        """Classify claims that the model was not built from. A missing label is -1."""
        if not (labels >= 0).any():
            return LabelSelection(*np.zeros((3, len(score)), bool))
        in_selected_period = self._find_selected_periods(score, labels, is_chronological)
        is_selected, is_suspect, is_unverified = np.tile(in_selected_period, (3, 1))
        # Next to a selected period, a short segment can pass the test by chance.
        verified_ratio = -_SIGNIFICANT_LOG_RATIO if is_selected.any() else _VERIFIED_LOG_RATIO
        for segment in _split_segments(~in_selected_period):
            queue_ratio, max_ratio = self._test_segment(score[segment], labels[segment])
            is_selected[segment] = max_ratio > _SELECTED_LOG_RATIO
            is_suspect[segment] = max_ratio > _SUSPECT_LOG_RATIO
            is_unverified[segment] = max_ratio > 0 or queue_ratio > verified_ratio
        return LabelSelection(is_selected, is_suspect, is_unverified)

    def _find_selected_periods(
        self, score: np.ndarray, labels: np.ndarray, is_chronological: bool
    ) -> np.ndarray:
        block_count = int(np.clip(len(score) // _MIN_BLOCK_SIZE, 1, _MAX_BLOCK_COUNT))
        blocks = np.arange(len(score)) * block_count // len(score)
        # A complete file that is sorted by risk also has blocks without low scores.
        omission_blocks = blocks if is_chronological else np.zeros_like(blocks)
        is_selected_block = np.zeros(block_count, bool)
        is_selected_block |= self._find_omitting_blocks(score, omission_blocks)
        for log_ratios in self._compute_block_ratios(score, labels, blocks):
            is_selected_block |= _find_significant_runs(log_ratios)
        # A period starts and ends within a block, so the adjacent blocks are included.
        return (np.convolve(is_selected_block, np.ones(3))[1:-1] > 0)[blocks]

    def _compute_block_ratios(
        self, score: np.ndarray, labels: np.ndarray, blocks: np.ndarray
    ) -> Iterator[np.ndarray]:
        """Yield the log-likelihood ratio of each block, for every threshold and kind of event."""
        is_labelled = labels >= 0
        for threshold in self._list_thresholds():
            is_above = score >= threshold
            weights = self._compute_fraud_weights(score, threshold) * is_labelled
            yield _sum_log_ratios(labels == 1, is_above, weights, blocks, _FRAUD_RETENTION)
            for retention in () if is_labelled.all() else _LABEL_RETENTIONS:
                yield _sum_log_ratios(is_labelled, is_above, np.ones(len(score)), blocks, retention)

    def _test_segment(self, score: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
        """Return the log ratio at the threshold of `investigate`, and the largest at any."""
        queue_threshold = self.thresholds.investigate_from
        is_outside_queue = (labels >= 0) & (score < queue_threshold)
        if self.calibration is not None and not (labels[is_outside_queue] == 1).any():
            expected_count = self.calibration(score[is_outside_queue]).sum()
            if expected_count >= _MIN_EXPECTED_FRAUD_COUNT:
                return np.inf, np.inf
        queue_ratio = self._test_threshold(
            score, labels, queue_threshold, _MIN_FRACTION_OUTSIDE_QUEUE
        )
        other_ratios = (
            self._test_threshold(score, labels, threshold, _MIN_FRACTION_BELOW)
            for threshold in self._list_thresholds()
            if threshold < queue_threshold
        )
        return queue_ratio, max([queue_ratio, *other_ratios])

    def _test_threshold(
        self, score: np.ndarray, labels: np.ndarray, threshold: float, min_fraction_below: float
    ) -> float:
        # Unlabelled rows have weight too, so that blanks count as frauds that were not found.
        weights = self._compute_fraud_weights(score, threshold)
        is_above = score >= threshold
        if weights[~is_above].sum() < min_fraction_below * weights.sum():
            return -np.inf
        blocks = np.zeros(len(score), np.intp)
        return float(_sum_log_ratios(labels == 1, is_above, weights, blocks, _FRAUD_RETENTION)[0])

    def _list_thresholds(self) -> np.ndarray:
        quantiles = np.quantile(self.reference.score, 1 - _EXAMINED_FRACTIONS)
        own_thresholds = [self.thresholds.investigate_from, self.thresholds.clear_below]
        return np.unique(np.concatenate([quantiles, own_thresholds]))

    def _compute_fraud_weights(self, score: np.ndarray, threshold: float) -> np.ndarray:
        """Return each claim's relative probability of fraud, biased upward above `threshold`."""
        is_above = score >= threshold
        if self.calibration is None:
            return np.where(is_above, _UNCALIBRATED_RISK_RATIO, 1.0)
        fraud_score = self.reference.score[self.reference.labels == 1]
        counts = np.bincount(fraud_score >= threshold, minlength=2) + 1
        margin = np.exp(_CALIBRATION_MARGIN * np.sqrt(np.sum(1 / counts)))
        return self.calibration(score) * np.where(is_above, margin, 1)

    def _find_omitting_blocks(self, score: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Return a mask of the blocks that hold almost none but the top 30% of the scores."""
        threshold = np.quantile(self.reference.score, 0.7)
        block_sizes = np.bincount(blocks)
        if np.mean(self.reference.score >= threshold) >= 0.5:  # most scores tie
            return np.zeros(len(block_sizes), bool)
        return (np.bincount(blocks, score >= threshold) >= 0.98 * block_sizes) & (block_sizes >= 10)


def _sum_log_ratios(
    is_event: np.ndarray,
    is_above: np.ndarray,
    weights: np.ndarray,
    blocks: np.ndarray,
    retention: float,
) -> np.ndarray:
    """Return each block's log-likelihood ratio of selection, given its number of events.

    Without selection, events occur in proportion to `weights`. With it, only a fraction
    `retention` of those below the threshold are recorded. Conditioning on the number of events
    makes the ratio independent of the fraud rate.
    """
    total_weights = np.maximum(np.bincount(blocks, weights), np.finfo(float).tiny)
    fraction_below = np.bincount(blocks, weights * ~is_above) / total_weights
    recorded_fraction = 1 - (1 - retention) * fraction_below
    count = np.bincount(blocks, is_event)
    count_below = np.bincount(blocks, is_event & ~is_above)
    return count_below * np.log(retention) - count * np.log(recorded_fraction)


def _find_significant_runs(log_ratios: np.ndarray) -> np.ndarray:
    """Return a mask of the maximal runs of blocks whose ratios sum to significant evidence."""
    is_significant = np.zeros(len(log_ratios), bool)
    totals = np.r_[0, np.cumsum(log_ratios)]
    run_sums = np.triu(totals - totals[:, None])  # [start, stop]
    start, stop = np.unravel_index(run_sums.argmax(), run_sums.shape)
    if run_sums[start, stop] > _SIGNIFICANT_LOG_RATIO:
        is_significant[:start] = _find_significant_runs(log_ratios[:start])
        is_significant[start:stop] = True
        is_significant[stop:] = _find_significant_runs(log_ratios[stop:])
    return is_significant


def _split_segments(mask: np.ndarray) -> list[np.ndarray]:
    """Return the indices of each run of True."""
    indices = np.flatnonzero(mask)
    return np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1) if len(indices) else []
