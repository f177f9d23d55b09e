"""Hashes that identify the claims of a model's table without holding their values."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fraudlab.array_io import load_arrays, save_arrays
from fraudlab.atomic_io import read_json
from fraudlab.data.row_hashes import hash_rows
from fraudlab.data.table import Table
from fraudlab.features.preprocessor import Preprocessor

_FILE_NAME = "claim_hashes.npz"
_BLOCK_SIZE = 65_536
# Above this fraction of duplicate rows, new claims often equal known ones by chance.
_MAX_DUPLICATE_FRACTION = 0.05
_MIN_MATCH_FRACTION = 0.9
# The known rows hold between these multiples of their former frauds: more are found over time.
_FRAUD_COUNT_RATIOS = (0.97, 1.25)
# A random split trains on at least half of the table.
_MAX_ROWS_PER_TRAINING_ROW = 2


@dataclass(frozen=True, eq=False)
class Provenance:
    """The claims that a model was built from.

    Attributes:
        training_hashes: The sorted `hash_rows` of the training rows. In format 1, of a sample.
        held_out_hashes: The same for the other labelled rows of the table. Empty in format 1.
        training_row_count: The number of training rows.
        fraud_count: The number of frauds in the table. None in format 1.
    """

    training_hashes: np.ndarray
    held_out_hashes: np.ndarray
    training_row_count: int
    fraud_count: int | None

    @classmethod
    def from_table(
        cls, preprocessor: Preprocessor, table: Table, train_indices: np.ndarray
    ) -> Self:
        blocks = np.split(np.arange(len(table)), range(_BLOCK_SIZE, len(table), _BLOCK_SIZE))
        hashes = np.concatenate(
            [hash_rows(preprocessor.transform(table, block).values) for block in blocks]
        )
        return cls(
            training_hashes=np.sort(hashes[train_indices]),
            held_out_hashes=np.sort(np.delete(hashes, train_indices)),
            training_row_count=len(train_indices),
            fraud_count=0 if table.labels is None else int(table.labels.sum()),
        )

    @property
    def is_sample(self) -> bool:
        """Whether the hashes cover only a sample of the training rows, as in format 1."""
        return self.fraud_count is None

    def save(self, directory: Path) -> None:
        arrays = {
            "training": self.training_hashes,
            "held_out": self.held_out_hashes,
            "fraud_count": np.array(self.fraud_count),
        }
        save_arrays(directory / _FILE_NAME, arrays)

    @classmethod
    def load(cls, directory: Path, background_values: np.ndarray) -> Self:
        """Format 1 stores no hashes, but its `background_values` are real training rows."""
        if (directory / _FILE_NAME).is_file():
            arrays = load_arrays(directory / _FILE_NAME)
            training_hashes, fraud_count = arrays["training"], int(arrays["fraud_count"])
            return cls(training_hashes, arrays["held_out"], len(training_hashes), fraud_count)
        histogram = next(iter(read_json(directory / "profile.json")["histograms"].values()))
        sample_hashes = np.sort(hash_rows(background_values))
        return cls(sample_hashes, np.empty(0, np.uint32), sum(histogram["counts"]), None)

    def match_rows(self, hashes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return two masks over `hashes`: the training rows, and all rows of the model's table.

        `hashes` and `labels` are in chronological order. A stored hash matches only its earliest
        occurrences, so that a later claim with equal values counts as new.
        """
        stored_hashes = np.sort(np.concatenate([self.training_hashes, self.held_out_hashes]))
        occurrence_indices = _index_occurrences(hashes)
        is_training = occurrence_indices < _count_in_sorted(self.training_hashes, hashes)
        is_known = occurrence_indices < _count_in_sorted(stored_hashes, hashes)
        is_complete = np.count_nonzero(is_known) >= _MIN_MATCH_FRACTION * len(stored_hashes)
        duplicate_fraction = np.mean(_count_in_sorted(stored_hashes, stored_hashes) > 1)
        no_rows = np.zeros(len(hashes), bool)
        if self.is_sample:
            if duplicate_fraction and not is_complete:
                return no_rows, no_rows
            return is_training, self._fill_span(is_known) if is_complete else no_rows
        if is_complete and self._has_known_frauds(labels[is_known]):
            return is_training, is_known
        if duplicate_fraction > _MAX_DUPLICATE_FRACTION:
            is_training, is_known = no_rows, no_rows
        # Values are revised and columns are removed, but the earliest claims remain the known ones.
        is_earliest = (labels >= 0) & (np.cumsum(labels >= 0) <= len(stored_hashes))
        has_enough_rows = np.count_nonzero(is_earliest) == len(stored_hashes)
        if has_enough_rows and self._has_known_frauds(labels[is_earliest]):
            return is_training, is_known | is_earliest
        return is_training, is_known

    def _has_known_frauds(self, labels: np.ndarray) -> bool:
        assert self.fraud_count is not None
        low, high = np.multiply(_FRAUD_COUNT_RATIOS, self.fraud_count)
        return bool(low <= np.count_nonzero(labels == 1) <= high)

    def _fill_span(self, is_sampled: np.ndarray) -> np.ndarray:
        """Mark the rows between the sampled ones, unless new claims must be among them."""
        first_index, last_index = np.flatnonzero(is_sampled)[[0, -1]]
        is_known = is_sampled.copy()
        if last_index - first_index < _MAX_ROWS_PER_TRAINING_ROW * self.training_row_count:
            is_known[first_index:last_index] = True
        return is_known


def _count_in_sorted(sorted_values: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted(sorted_values, values, "right") - np.searchsorted(sorted_values, values)


def _index_occurrences(values: np.ndarray) -> np.ndarray:
    """Return, for each element, the number of equal elements before it."""
    order = np.argsort(values, kind="stable")
    sorted_values = values[order]
    indices = np.empty(len(values), np.intp)
    indices[order] = np.arange(len(values)) - np.searchsorted(sorted_values, sorted_values)
    return indices
