"""Measure how often a saved model clears more frauds than its bound allows.

    python benchmarks/simulate_bound.py --fits 200

Each fit is a `fraudlab.run` on a new table. Its saved model then scores 20,000 new claims, half
of them frauds, so that the measured fraction of cleared frauds is close to the true one.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from arguments import create_parser

import fraudlab

ROW_COUNT = 6000
FRAUD_RATE = 0.25
DAY_COUNT = 730
FRAUD_MEAN = np.array([1.0, 0.7, 0.5, 0.0])
MEAN_RING_SIZE = 4
# Under drift, the frauds' first feature follows a random walk with this SD per month, and the
# fraud rate varies by month.
MONTHLY_DRIFT = 0.05
OVERRIDES = "model=gbm model.trees=40 model.learning_rate=0.2 mlflow.enabled=false report=false"
SPLITS_BY_SCENARIO = {
    "independent": ("holdout", "three_way", "kfold", "forward"),
    "rings": ("holdout", "three_way", "kfold", "forward"),
    "drift": ("holdout", "forward"),
}


def generate_claims(
    rng: np.random.Generator, scenario: str, days: range, row_count: int, fraud_rate: float
) -> pd.DataFrame:
    """Generate claims by claimant. A claimant's claims share a label and have similar features."""
    sizes = np.ones(row_count, int)
    if scenario == "rings":
        sizes = rng.geometric(1 / MEAN_RING_SIZE, row_count // MEAN_RING_SIZE)
    day = rng.integers(days.start, days.stop, len(sizes))
    monthly_rate = np.full(days.stop // 30 + 1, fraud_rate)
    if scenario == "drift":
        monthly_rate *= rng.uniform(0.3, 1.7, len(monthly_rate))
    is_fraud = rng.random(len(sizes)) < monthly_rate[day // 30]
    centres = rng.normal(size=(len(sizes), len(FRAUD_MEAN))) + np.outer(is_fraud, FRAUD_MEAN)
    claimants = np.repeat(np.arange(len(sizes)), sizes)
    features = centres[claimants] + rng.normal(0, 0.05, (len(claimants), len(FRAUD_MEAN)))
    days_by_claim = day[claimants]
    delays = rng.integers(0, 60, len(claimants))
    if scenario == "rings":
        days_by_claim += delays
    return (
        pd.DataFrame(features)
        .add_prefix("x")
        .assign(
            claimant_id=[f"P{days.start}-{claimant}" for claimant in claimants],
            day=days_by_claim,
            fraud=is_fraud[claimants].astype(int),
        )
    )


def simulate_fit(scenario: str, split: str, seed: int, directory: Path) -> tuple[float, float]:
    """Return the fractions of new frauds and of new legitimate claims that are cleared."""
    rng = np.random.default_rng(seed)
    past = generate_claims(rng, scenario, range(DAY_COUNT), ROW_COUNT, FRAUD_RATE)
    future = generate_claims(rng, scenario, range(DAY_COUNT, DAY_COUNT + 365), 20_000, 0.5)
    drift_sd = MONTHLY_DRIFT if scenario == "drift" else 0
    offsets_by_month = np.cumsum(rng.normal(0, drift_sd, 40))
    for claims in (past, future):
        claims["x0"] += claims.fraud * offsets_by_month[claims.day // 30]
        dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(claims.pop("day"), "D")
        if split == "forward" or scenario == "drift":
            claims["claim_date"] = dates
    past.to_parquet(directory / "claims.parquet")
    overrides = [
        *OVERRIDES.split(),
        *("dataset=file", f"dataset.path={directory / 'claims.parquet'}", "dataset.target=fraud"),
        *(f"split={split}", f"output_dir={directory}", "cache=false"),
        *(["dataset.time=claim_date"] if split == "forward" else []),
    ]
    model = fraudlab.load(fraudlab.run(overrides, quiet=True).folder[0])
    is_cleared = model.score(future.drop(columns="fraud"), reasons=0).decision == "clear"
    return is_cleared[future.fraud == 1].mean(), is_cleared[future.fraud == 0].mean()


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--fits", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument(
        "--scenario", nargs="+", choices=SPLITS_BY_SCENARIO, default=list(SPLITS_BY_SCENARIO)
    )
    arguments = parser.parse_args()
    cases = [(name, split) for name in arguments.scenario for split in SPLITS_BY_SCENARIO[name]]
    print("scenario, split: fits above 5%; frauds cleared, mean and max; legitimate cleared")
    for scenario, split in cases:
        results = []
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.fits):
            with TemporaryDirectory() as directory:
                results.append(simulate_fit(scenario, split, seed, Path(directory)))
        miss_rates, legitimate_clear_rates = np.transpose(results)
        print(
            f"{scenario}, {split}: {np.mean(miss_rates > 0.05):.1%}; {miss_rates.mean():.1%}, "
            f"{miss_rates.max():.1%}; {legitimate_clear_rates.mean():.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
