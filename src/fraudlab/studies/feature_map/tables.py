"""The study's tables. `full_sample` has the full-size map, and `small_samples` the small ones."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from fraudlab.evaluation.curves import compute_auroc
from fraudlab.models.som.levels import SUSPICION_LEVELS
from fraudlab.studies.feature_map.agreement import (
    UNRATED,
    Agreement,
    compute_agreement,
    count_levels,
)
from fraudlab.studies.feature_map.samples import FLAG_COUNT_SOURCE, MAP_SOURCE, Sample
from fraudlab.studies.results import StudyTable

# The paper's Table 1: claims by level, in the training set and in the holdout.
_PUBLISHED_LEVEL_COUNTS = {
    "Published: adjuster": np.array([(35, 11, 12, 19), (19, 16, 10, 5)]),
    "Published: investigator": np.array([(32, 5, 11, 29), (19, 6, 10, 15)]),
}
_LEVEL_HEADINGS = ("Not (0)", "Slightly (1–3)", "Moderately (4–6)", "Strongly (7–10)")
_AGREEMENT_HEADINGS = ("Same level", "Within one", "Kappa")


def build_table_1(full_sample: Sample) -> StudyTable:
    fold = full_sample.fold
    counts_by_source = {
        source: np.array([count_levels(levels[fold.train]), count_levels(levels[fold.test])])
        for source, levels in full_sample.levels.items()
        if source != FLAG_COUNT_SOURCE
    }
    rows = []
    for source, counts in (counts_by_source | _PUBLISHED_LEVEL_COUNTS).items():
        subsets = {"Training": counts[0], "Holdout": counts[1], "Combined": counts.sum(axis=0)}
        for subset, subset_counts in subsets.items():
            total = max(subset_counts.sum(), 1)
            cells = [f"{count:,} ({count / total:.0%})" for count in subset_counts]
            rows.append([source, subset, *cells])
    return StudyTable(
        name="table_1",
        title="Table 1: claims by suspicion level",
        headings=["Source", "Claims", *_LEVEL_HEADINGS],
        rows=rows,
        label_column_count=2,
        note="The published rows describe the paper's own 127 claims.",
    )


def build_consistency_table(full_sample: Sample, small_samples: Sequence[Sample]) -> StudyTable:
    samples_by_label = {"full": [full_sample], f"{len(small_samples)} small": small_samples}
    rows = []
    for source in full_sample.levels:
        for label, samples in samples_by_label.items():
            metrics = [
                [*sample.compute_consistency(source), _compute_majority_accuracy(sample, source)]
                for sample in samples
            ]
            rows.append([source, label, *map(_format_mean, np.transpose(metrics))])
    note = (
        "The majority baseline is the accuracy of always predicting the most frequent training "
        "level. The map's levels and the flag count are functions of the flags, so they are easy "
        "to learn from them, whereas assessors also use other information. Consistency does not "
        "imply accuracy."
    )
    if full_sample.levels.keys() <= {MAP_SOURCE, FLAG_COUNT_SOURCE}:
        note += " To compare human ratings from 0 to 10, list their columns in dataset.assessors."
    return StudyTable(
        name="consistency",
        title="Holdout agreement of each source with a network trained on its levels, mean ±SD",
        headings=["Source", "Maps", *_AGREEMENT_HEADINGS, "Majority baseline"],
        rows=rows,
        label_column_count=2,
        note=note,
    )


def build_stability_table(small_samples: Sequence[Sample]) -> StudyTable:
    levels_by_label = {MAP_SOURCE: [sample.levels[MAP_SOURCE] for sample in small_samples]}
    for source in small_samples[0].levels:
        predictions = [sample.predicted_levels[source] for sample in small_samples]
        levels_by_label[f"Network: {source}"] = predictions
    holdouts = [sample.fold.test for sample in small_samples]
    overlaps = [
        (first, second, np.intersect1d(holdouts[first], holdouts[second]))
        for first, second in combinations(range(len(small_samples)), 2)
    ]
    rows = []
    for label, levels in levels_by_label.items():
        agreement = compute_agreement(
            np.concatenate([levels[first][indices] for first, _, indices in overlaps]),
            np.concatenate([levels[second][indices] for _, second, indices in overlaps]),
        )
        rows.append([label, *_format_agreement(agreement)])
    return StudyTable(
        name="across_samples",
        title="Agreement between pairs of samples, on the claims in both holdouts",
        headings=["Levels", *_AGREEMENT_HEADINGS],
        rows=rows,
    )


def build_source_agreement_table(full_sample: Sample) -> StudyTable:
    levels = full_sample.levels
    rows = [
        [first, second, *_format_agreement(compute_agreement(levels[first], levels[second]))]
        for first, second in combinations(levels, 2)
    ]
    return StudyTable(
        name="between_sources",
        title="Agreement between sources, on all claims",
        headings=["Source", "Against", *_AGREEMENT_HEADINGS],
        rows=rows,
        label_column_count=2,
    )


def build_label_table(
    full_sample: Sample, small_samples: Sequence[Sample], labels: np.ndarray
) -> StudyTable:
    test_indices = full_sample.fold.test
    rows = []
    for source, levels in full_sample.levels.items():
        cells = []
        for samples in ([full_sample], small_samples):
            aurocs = [_compute_holdout_auroc(sample, source, labels) for sample in samples]
            cells.append(_format_mean(np.array(aurocs)))
        for level in range(len(SUSPICION_LEVELS)):
            level_labels = labels[test_indices][levels[test_indices] == level]
            cells.append(f"{np.count_nonzero(level_labels):,} of {len(level_labels):,}")
        rows.append([source, *cells])
    return StudyTable(
        name="against_labels",
        title="Suspicion levels against the true labels, on the holdout",
        headings=["Source", "AUROC, full", "AUROC, small", *map(str.capitalize, SUSPICION_LEVELS)],
        rows=rows,
        note="The last four columns count the frauds at each level, in the full map's sample.",
    )


def _compute_majority_accuracy(sample: Sample, source: str) -> float:
    levels = sample.levels[source]
    majority_level = count_levels(levels[sample.fold.train]).argmax()
    predictions = np.full(len(sample.fold.test), majority_level)
    return compute_agreement(levels[sample.fold.test], predictions).exact_fraction


def _compute_holdout_auroc(sample: Sample, source: str, labels: np.ndarray) -> float:
    levels = sample.levels[source]
    rated_indices = sample.fold.test[levels[sample.fold.test] != UNRATED]
    auroc = compute_auroc(labels[rated_indices], levels[rated_indices].astype(float))
    return np.nan if auroc is None else auroc


def _format_agreement(agreement: Agreement) -> list[str]:
    return [_format_mean(np.array([value])) for value in agreement]


def _format_mean(values: np.ndarray) -> str:
    """Format the mean of the non-NaN `values`, with their SD if there are several."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return f"{values[0]:.2f}" if len(values) else "–"
    return f"{values.mean():.2f} ±{values.std(ddof=1):.2f}"
