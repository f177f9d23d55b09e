"""Explanations as JSON records. The keys are those of explanation.json and of a claim's file."""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np
from threadpoolctl import threadpool_limits

from fraudlab.data.claims import Claims
from fraudlab.explain.base import Explainer, Importance
from fraudlab.explain.break_down import compute_break_down
from fraudlab.explain.contributions import Contributions
from fraudlab.explain.permutation_importance import compute_permutation_importance
from fraudlab.explain.reasons import DEFAULT_REASON_COUNT, select_reasons
from fraudlab.explain.registry import create_explainer
from fraudlab.features.definitions import Feature
from fraudlab.fitted_pipeline import Scorer

_BUDGET_MICROSECONDS = 6e5  # for one claim's SHAP values, and again for those of the summary
_MIN_PERMUTATION_COUNT = 128
_MAX_CLAIM_PERMUTATION_COUNT = 8192
_MAX_SUMMARY_PERMUTATION_COUNT = 512
_MIN_SUMMARY_ROW_COUNT, _TARGET_SUMMARY_ROW_COUNT, _MAX_SUMMARY_ROW_COUNT = 60, 100, 300
_MAX_BIN_COUNT = 40
_MAX_BEESWARM_COUNT = 15


class FeatureContribution(TypedDict):
    """One `feature`, its `value` in the claim, and its `contribution` to an `Attribution`."""

    feature: str
    value: str  # formatted for display
    contribution: float


class Attribution(TypedDict):
    """One claim's contributions. `base` plus those in `steps` is `output`, all in `units`."""

    method: str
    units: str
    base: float
    output: float
    steps: list[FeatureContribution]


class DrawDistribution(TypedDict):
    """Summary statistics and a histogram of one claim's draws."""

    count: int
    sd: float
    low: float  # the 5th percentile
    high: float  # the 95th percentile
    edges: list[float]  # of the histogram's bins
    counts: list[int]


class ClaimRecord(TypedDict):
    """The local explanation of one claim."""

    score: float
    reasons: list[str]
    shap: Attribution  # by decreasing absolute contribution
    break_down: Attribution  # in step order
    draws: DrawDistribution | None  # None for a single draw


class FeatureRecord(TypedDict):
    """Three measures of one feature's importance."""

    feature: str
    shap: float  # the mean absolute SHAP value
    own: float | None  # the model-specific importance, as a fraction of the total
    permutation: list[float]  # one loss per repeat


class BeeswarmData(TypedDict):
    """One feature over the sample of claims. Each list has an element per claim.

    Each feature is sorted by its own SHAP values, so that no claim's row can be reconstructed.
    """

    feature: str
    has_levels: bool
    shap: list[float]
    values: list[str]
    ranks: list[float | None]  # in [0, 1]; None for an unordered category or a missing value


class ModelRecord(TypedDict):
    """The global explanation of a model, with one claim's local explanation."""

    method: str
    units: str
    own_measure: str | None  # the name of the model-specific importance
    permutation_measure: str
    permutation_claims: int  # the sample size of the permutation importance
    features: list[FeatureRecord]  # by decreasing mean absolute SHAP value
    swarms: list[BeeswarmData]  # of the first features
    example_row: int  # an index into the explained claims
    example: ClaimRecord


def explain_claim(
    scorer: Scorer, claims: Claims, *, top: int = DEFAULT_REASON_COUNT
) -> ClaimRecord:
    """Explain the first row of the preprocessed `claims`, with up to `top` reasons."""
    claim = claims.select_columns(scorer.selected_features).take(slice(1))
    with threadpool_limits(1, user_api="blas"):
        explainer = create_explainer(scorer.predictor, scorer.background)
        return _build_claim_record(scorer, explainer, claim, top)


def explain_model(scorer: Scorer, test_claims: Claims, *, seed: int = 0) -> ModelRecord:
    """Explain a model on a sample of the preprocessed `test_claims`, in about two seconds.

    The example is the claim with the highest output in the sample.
    """
    claims = test_claims.select_columns(scorer.selected_features)
    rng = np.random.default_rng(seed)
    with threadpool_limits(1, user_api="blas"):
        explainer = create_explainer(scorer.predictor, scorer.background)
        row_indices, shap = _compute_sample_shap(explainer, claims, rng)
        model_importance = explainer.compute_importance()
        permutation_importance = compute_permutation_importance(explainer, claims, rng)
        example_index = int(row_indices[shap.model_outputs.argmax()])
        example_claim = claims.take(slice(example_index, example_index + 1))
        example = _build_claim_record(scorer, explainer, example_claim, DEFAULT_REASON_COUNT)

    mean_magnitudes = np.abs(shap.values).mean(axis=0)
    feature_order = np.argsort(-mean_magnitudes, kind="stable")
    features = [
        FeatureRecord(
            feature=shap.names[index],
            shap=float(mean_magnitudes[index]),
            own=_compute_importance_fraction(model_importance, index),
            permutation=permutation_importance.values[:, index].tolist(),
        )
        for index in feature_order
    ]
    beeswarms = [
        _build_beeswarm(
            scorer.preprocessor.get_feature(shap.names[index]),
            claims.values[row_indices, index],
            shap.values[:, index],
        )
        for index in feature_order[:_MAX_BEESWARM_COUNT]
    ]
    return ModelRecord(
        method=shap.method,
        units=shap.units,
        own_measure=model_importance.measure if model_importance else None,
        permutation_measure=permutation_importance.measure,
        permutation_claims=permutation_importance.row_count,
        features=features,
        swarms=beeswarms,
        example_row=example_index,
        example=example,
    )


def _compute_sample_shap(
    explainer: Explainer, claims: Claims, rng: np.random.Generator
) -> tuple[np.ndarray, Contributions]:
    """Return the row indices of a sample that fits the time budget, and its SHAP values."""
    permutation_count = _choose_permutation_count(
        explainer, _MAX_SUMMARY_PERMUTATION_COUNT, _BUDGET_MICROSECONDS / _TARGET_SUMMARY_ROW_COUNT
    )
    row_budget = _BUDGET_MICROSECONDS / explainer.estimate_shap_cost(permutation_count)
    row_count = int(np.clip(row_budget, _MIN_SUMMARY_ROW_COUNT, _MAX_SUMMARY_ROW_COUNT))
    row_indices = rng.permutation(len(claims))[:row_count]
    return row_indices, explainer.compute_shap(claims.values[row_indices], permutation_count)


def _choose_permutation_count(explainer: Explainer, max_count: int, max_cost: float) -> int:
    """Halve `max_count` until one row's estimated cost is at most `max_cost` microseconds."""
    count = max_count
    while count > _MIN_PERMUTATION_COUNT and explainer.estimate_shap_cost(count) > max_cost:
        count //= 2
    return count


def _compute_importance_fraction(importance: Importance | None, index: int) -> float | None:
    if importance is None:
        return None
    return float(importance.values[index] / (importance.values.sum() or 1))


def _build_claim_record(
    scorer: Scorer, explainer: Explainer, claim: Claims, reason_count: int
) -> ClaimRecord:
    formatted_values = {
        name: scorer.preprocessor.get_feature(name).format_value(value)
        for name, value in zip(claim.names, claim.values[0], strict=True)
    }
    permutation_count = _choose_permutation_count(
        explainer, _MAX_CLAIM_PERMUTATION_COUNT, _BUDGET_MICROSECONDS
    )
    shap = explainer.compute_shap(claim.values, permutation_count)
    shap_attribution = _build_attribution(shap, formatted_values)
    shap_attribution["steps"].sort(key=lambda step: -abs(step["contribution"]))
    break_down = compute_break_down(explainer, claim.values[0])
    draws = scorer.draws(claim)[:, 0].astype(np.float64)
    return ClaimRecord(
        score=float(draws.mean()),
        reasons=select_reasons(scorer, claim.values, shap.values, reason_count).to_lists()[0],
        shap=shap_attribution,
        break_down=_build_attribution(break_down, formatted_values),
        draws=_summarize_draws(draws) if len(draws) > 1 else None,
    )


def _build_attribution(
    contributions: Contributions, formatted_values: Mapping[str, str]
) -> Attribution:
    steps = [
        FeatureContribution(feature=name, value=formatted_values[name], contribution=value)
        for name, value in zip(contributions.names, contributions.values[0].tolist(), strict=True)
    ]
    return Attribution(
        method=contributions.method,
        units=contributions.units,
        base=contributions.base,
        output=float(contributions.model_outputs[0]),
        steps=steps,
    )


def _summarize_draws(draws: np.ndarray) -> DrawDistribution:
    bin_count = min(_MAX_BIN_COUNT, 2 * int(len(draws) ** 0.5))
    histogram_range = (draws.min(), max(draws.max(), draws.min() + 1e-3))
    counts, edges = np.histogram(draws, bin_count, histogram_range)
    low, high = np.quantile(draws, [0.05, 0.95]).tolist()
    return DrawDistribution(
        count=len(draws),
        sd=float(draws.std()),
        low=low,
        high=high,
        edges=edges.tolist(),
        counts=counts.tolist(),
    )


def _build_beeswarm(feature: Feature, values: np.ndarray, shap: np.ndarray) -> BeeswarmData:
    order = np.lexsort((values, shap))
    values = values[order]
    has_rank = ~np.isnan(values) & (feature.column.role != "category")
    distinct_values = np.unique(values[has_rank])
    ranks = np.searchsorted(distinct_values, values) / max(len(distinct_values) - 1, 1)
    return BeeswarmData(
        feature=feature.column.name,
        has_levels=bool(feature.column.levels),
        shap=shap[order].round(6).tolist(),
        values=[feature.format_value(value) for value in values],
        ranks=[
            rank if is_ranked else None
            for rank, is_ranked in zip(ranks.round(3).tolist(), has_rank, strict=True)
        ],
    )
