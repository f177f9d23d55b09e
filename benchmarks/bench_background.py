"""Compare explanations against a synthetic background with those against real claims.

python benchmarks/bench_background.py dataset=oracle
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from arguments import create_parser

from fraudlab.cache import Cache
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.data.claims import Claims
from fraudlab.explain import shap_values
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.background import BACKGROUND_ROW_COUNT, synthesize_background
from fraudlab.pipeline import FitContext, fit_pipeline

MODEL_OVERRIDES = {
    "logistic": ["model=logistic"],
    "gbm": ["model=gbm"],
    "mlp": ["model=mlp", "model.epochs=20", "uq.passes=20"],
}
SEED_COUNT = 5
CLAIM_COUNT = 50


def explain_claims(scorer: Scorer, background: Claims, claims: Claims) -> tuple[float, np.ndarray]:
    """Return the SHAP base value, and the indices of each claim's three largest contributions."""
    shap = shap_values(replace(scorer, background=background), claims)
    return shap.base, np.argsort(-shap.values, axis=1)[:, :3]


def compute_overlap(first: np.ndarray, second: np.ndarray) -> float:
    return float((first[:, :, None] == second[:, None, :]).any(axis=2).mean())


def sample_background(claims: Claims, seed: int) -> Claims:
    return claims.take(np.random.default_rng(seed).permutation(len(claims))[:BACKGROUND_ROW_COUNT])


def compare_backgrounds(overrides: Sequence[str]) -> None:
    spec = plan_sweep(overrides)[0].spec
    table = spec.dataset.load()
    fold = spec.split.make_folds(table, spec.seed)[0]
    scorer = fit_pipeline(spec, table, fold, FitContext(Cache())).scorer
    train_claims, test_claims = (
        scorer.preprocessor.transform(table, row_indices).select_columns(scorer.selected_features)
        for row_indices in (fold.train, fold.test)
    )
    claims = test_claims.take(np.argsort(-scorer.predict_claims(test_claims).score)[:CLAIM_COUNT])

    exact_base, _ = explain_claims(scorer, train_claims, claims.take(slice(1)))
    exact_mean_score = scorer.predict_claims(train_claims).score.mean()
    print(f"  base {exact_base:.4f}, mean score {exact_mean_score:.4f}")
    reference_features = [
        explain_claims(scorer, sample_background(train_claims, SEED_COUNT + seed), claims)[1]
        for seed in range(SEED_COUNT)
    ]
    backgrounds_by_kind = {
        "real": [sample_background(train_claims, seed) for seed in range(SEED_COUNT)],
        "synthetic": [synthesize_background(train_claims, seed=seed) for seed in range(SEED_COUNT)],
    }
    for kind, backgrounds in backgrounds_by_kind.items():
        base_errors, score_errors, overlaps = [], [], []
        for background in backgrounds:
            base, top_features = explain_claims(scorer, background, claims)
            mean_score = scorer.predict_claims(background).score.mean()
            base_errors.append(abs(base - exact_base))
            score_errors.append(abs(mean_score - exact_mean_score))
            overlaps += [compute_overlap(top_features, other) for other in reference_features]
        print(
            f"  {kind}: base error {np.mean(base_errors):.4f}, mean score error "
            f"{np.mean(score_errors):.4f}, top-3 overlap {np.mean(overlaps):.1%}",
            flush=True,
        )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--models", nargs="+", choices=MODEL_OVERRIDES, default=MODEL_OVERRIDES)
    arguments = parser.parse_args()
    for name in arguments.models:
        print(name)
        compare_backgrounds([*arguments.overrides, *MODEL_OVERRIDES[name]])


if __name__ == "__main__":
    main()
