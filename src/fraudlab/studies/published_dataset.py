"""Recognition of the dataset of the 2024 and 2025 papers."""

import numpy as np

from fraudlab.data.table import Table

DATASET_MISMATCH_NOTE = "The published values are for another dataset, so they are not comparable."

_ROW_COUNT = 15_420
_FRAUD_COUNT = 923


def is_published_dataset(table: Table) -> bool:
    """Return whether `table` is real, and has the papers' numbers of rows and frauds."""
    fraud_count = np.count_nonzero(table.labels == 1)
    return not table.is_synthetic and (len(table), fraud_count) == (_ROW_COUNT, _FRAUD_COUNT)
