"""The paper's Table 4, with the measured values beside the published ones."""

from itertools import product

import numpy as np

from fraudlab.studies.published_dataset import DATASET_MISMATCH_NOTE
from fraudlab.studies.results import StudyTable
from fraudlab.studies.uncertainty.published import (
    METHOD_LABELS,
    SAMPLING_LABELS,
    TABLE_4,
    TABLE_4_HEADINGS,
    MetricGrids,
)

_ORIGINAL_TOLERANCE = 0.04
_RESAMPLED_TOLERANCE = 0.10


def build_table_4(grids: MetricGrids, *, is_comparable: bool) -> StudyTable:
    """Tabulate `grids` (seed, sampling, method). `is_comparable` is true on the paper's dataset."""
    values = np.stack([grids[name] for name in TABLE_4_HEADINGS], axis=-1)
    rows = []
    for (sampling, sampling_label), (method, method_label) in product(
        enumerate(SAMPLING_LABELS.values()), enumerate(METHOD_LABELS.values())
    ):
        cells = _format_cells(values[:, sampling, method], TABLE_4[sampling, method])
        rows.append([sampling_label, method_label, *cells])
    aggregation = f", mean ±SD over {len(values)} seeds" if len(values) > 1 else ""
    return StudyTable(
        name="table_4",
        title=f"Table 4: scores of test claims{aggregation}, with the published values in brackets",
        headings=["Data", "Method", *TABLE_4_HEADINGS.values(), "Separation"],
        rows=rows,
        label_column_count=2,
        note=_describe_errors(values.mean(axis=0)) if is_comparable else DATASET_MISMATCH_NOTE,
    )


def _format_cells(values: np.ndarray, published: np.ndarray) -> list[str]:
    """Format one row's `values` (seed, metric), followed by the separation of the class means."""
    means = values.mean(axis=0)
    cells = []
    for index, mean in enumerate(means):
        deviation = f" ±{values[:, index].std(ddof=1):.3f}" if len(values) > 1 else ""
        cells.append(f"{mean:.3f}{deviation} ({published[index]:.3f})")
    return [*cells, f"{means[1] - means[0]:.3f} ({published[1] - published[0]:.3f})"]


def _describe_errors(means: np.ndarray) -> str:
    def describe_subset(errors: np.ndarray, tolerance: float) -> str:
        return (
            f"{np.sum(errors <= tolerance)} of {errors.size} means and SDs are within "
            f"{tolerance:.2f} of the paper's (maximum difference {errors.max():.3f})"
        )

    errors = np.abs(means - TABLE_4)
    return (
        f"Original data: {describe_subset(errors[0], _ORIGINAL_TOLERANCE)}. "
        f"Resampled: {describe_subset(errors[1:], _RESAMPLED_TOLERANCE)}."
    )
