"""The paper's hypotheses. In every grid, row 0 is the original data and the rest are resampled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from fraudlab.studies.results import HypothesisResult
from fraudlab.studies.uncertainty.published import METHOD_LABELS, SAMPLING_LABELS, MetricGrids

_ENSEMBLE_INDEX = list(METHOD_LABELS).index("ensemble")
_EMCD_INDEX = list(METHOD_LABELS).index("emcd")
_SMOTE_INDEX = list(SAMPLING_LABELS).index("smote")
# The paper states these two qualitatively.
_MAX_SPECIFICITY_LOSS = 0.05
_MIN_ERROR_AUROC = 0.7


def evaluate_hypotheses_over_seeds(grids: MetricGrids) -> list[HypothesisResult]:
    """Evaluate on the means of `grids` (seed, sampling, method), and count the supporting seeds."""
    results = evaluate_hypotheses({name: grid.mean(axis=0) for name, grid in grids.items()})
    seed_count = len(grids["auroc"])
    if seed_count == 1:
        return results
    support_counts = np.zeros(len(results), int)
    for seed in range(seed_count):
        seed_results = evaluate_hypotheses({name: grid[seed] for name, grid in grids.items()})
        support_counts += [result.is_supported for result in seed_results]
    return [
        replace(result, evidence=f"{result.evidence} Supported in {count} of {seed_count} seeds.")
        for result, count in zip(results, support_counts, strict=True)
    ]


def evaluate_hypotheses(grids: MetricGrids) -> list[HypothesisResult]:
    """Evaluate all hypotheses on `grids` of shape (sampling, method)."""
    return [*evaluate_score_hypotheses(grids), *_evaluate_decision_hypotheses(grids)]


def evaluate_score_hypotheses(grids: MetricGrids) -> Iterator[HypothesisResult]:
    """Evaluate the hypotheses about the score distributions of Table 4."""
    means = np.stack([grids["mean_legit"], grids["mean_fraud"]], axis=-1)
    sds = np.stack([grids["sd_legit"], grids["sd_fraud"]], axis=-1)
    separation = grids["separation"]
    yield _evaluate_increase("Resampling raises the mean score of both classes.", means)
    yield _evaluate_increase("Resampling increases the separation of the class means.", separation)

    best_sampling, best_method = np.unravel_index(separation.argmax(), separation.shape)
    yield HypothesisResult(
        "EMCD with SMOTE separates the classes best.",
        bool(best_sampling == _SMOTE_INDEX and best_method == _EMCD_INDEX),
        f"Its separation is {separation[_SMOTE_INDEX, _EMCD_INDEX]:.3f}; the maximum is "
        f"{separation.max():.3f}, from {list(METHOD_LABELS.values())[best_method]} with "
        f"{list(SAMPLING_LABELS.values())[best_sampling]}.",
    )
    sd_changes = sds[1:] / sds[0] - 1
    yield HypothesisResult(
        "Resampling raises the SD of scores across claims (in the paper, by 65% to 299%).",
        bool((sd_changes > 0).all()),
        f"It changes by {sd_changes.min():+.0%} to {sd_changes.max():+.0%}.",
    )
    yield _evaluate_best_method(
        "On the original data, EMCD's scores have the lowest SD.", _EMCD_INDEX, sds[0].T, min
    )
    yield _evaluate_best_method(
        "On the original data, the ensemble gives frauds the highest scores.",
        _ENSEMBLE_INDEX,
        grids["mean_fraud"][:1],
        max,
    )
    yield _evaluate_best_method(
        "After resampling, EMCD gives frauds the highest scores.",
        _EMCD_INDEX,
        grids["mean_fraud"][1:],
        max,
    )
    yield _evaluate_best_method(
        "After resampling, the ensemble gives frauds the lowest scores.",
        _ENSEMBLE_INDEX,
        grids["mean_fraud"][1:],
        min,
    )


def _evaluate_decision_hypotheses(grids: MetricGrids) -> Iterator[HypothesisResult]:
    """Evaluate the hypotheses about calibration, error rates and error detection."""
    yield _evaluate_best_method(
        "After resampling, the ensemble's raw scores have the lowest calibration error.",
        _ENSEMBLE_INDEX,
        grids["score_ece"][1:],
        min,
    )
    yield _evaluate_best_method(
        "EMCD has the highest sensitivity at the balanced operating point.",
        _EMCD_INDEX,
        grids["sensitivity"],
        max,
    )
    yield _evaluate_increase(
        "Resampling raises sensitivity at a threshold of 0.5.", grids["sensitivity_at_half"]
    )
    specificity = grids["specificity_at_half"]
    specificity_losses = specificity[0] - specificity[1:]
    yield HypothesisResult(
        f"At that threshold, specificity decreases little (by at most {_MAX_SPECIFICITY_LOSS}).",
        bool((specificity_losses <= _MAX_SPECIFICITY_LOSS).all()),
        f"It decreases by {_format_range(specificity_losses)}. "
        f"AUROC changes {_format_change(grids['auroc'])}.",
    )
    error_aurocs = grids["error_auroc_sd"]
    yield HypothesisResult(
        f"After resampling, uncertainty detects errors (an AUROC of at least {_MIN_ERROR_AUROC}).",
        bool((error_aurocs[1:] >= _MIN_ERROR_AUROC).all()),
        f"The error detection AUROC is {_format_range(error_aurocs[1:])} for the SD of the draws, "
        f"and {_format_range(grids['error_auroc_score'][1:])} for the score alone.",
    )
    yield _evaluate_increase("Resampling raises that SD's error detection AUROC.", error_aurocs)


def _evaluate_increase(statement: str, values: np.ndarray) -> HypothesisResult:
    """Test that every resampled value exceeds the corresponding original one."""
    is_higher = values[1:] > values[0]
    evidence = f"It rises in {is_higher.sum()} of {is_higher.size} cases, {_format_change(values)}."
    return HypothesisResult(statement, bool(is_higher.all()), evidence)


def _evaluate_best_method(
    statement: str,
    method_index: int,
    values: np.ndarray,
    find_best: Callable[[Sequence[float]], float],
) -> HypothesisResult:
    """Test that `method_index` is the unique best in each row of `values` (case, method)."""
    is_supported = all(
        np.flatnonzero(row == find_best(row)).tolist() == [method_index] for row in values
    )
    descriptions = [
        f"{label} {', '.join(f'{value:.3f}' for value in method_values)}"
        for label, method_values in zip(METHOD_LABELS.values(), values.T, strict=True)
    ]
    return HypothesisResult(statement, is_supported, f"{'; '.join(descriptions)}.")


def _format_change(values: np.ndarray) -> str:
    return f"from {_format_range(values[0])} to {_format_range(values[1:])}"


def _format_range(values: np.ndarray) -> str:
    low, high = values.min(), values.max()
    # Beside a minus sign, a dash is unreadable.
    return f"[{low:.3f}, {high:.3f}]" if low < 0 else f"{low:.3f}–{high:.3f}"
