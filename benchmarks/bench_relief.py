"""Compare the speed and the ranking of Relief with skrebate's ReliefF, on fraud_oracle.csv.

FRAUDLAB_DATA=DIRECTORY python benchmarks/bench_relief.py [--rows N] [--coding levels|codes]
"""

import numpy as np
from arguments import create_parser
from real_data import load_oracle_claims
from skrebate import ReliefF
from threadpoolctl import threadpool_limits
from timing import time_fastest_call

from fraudlab.selection import Relief
from fraudlab.selection.relief import impute_missing_values


def describe_agreement(scores: np.ndarray, expected: np.ndarray) -> str:
    equal_count = np.count_nonzero(scores.argsort() == expected.argsort())
    max_difference = np.abs(scores - expected).max()
    return f"{equal_count} of {len(scores)} ranks equal, scores within {max_difference:.1e}"


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--coding", choices=["levels", "codes"], default="levels")
    parser.add_argument("--jobs", type=int, default=-1, help="skrebate's n_jobs")
    arguments = parser.parse_args()
    claims = load_oracle_claims(arguments.rows, arguments.coding)

    relief = Relief(balanced=False, pairs=len(claims) ** 2)
    with threadpool_limits(1, "blas"):
        seconds, scores = time_fastest_call(lambda: relief.score(claims, np.random.default_rng(0)))

    categories = [index for index, column in enumerate(claims.columns) if column.role == "category"]
    baseline = ReliefF(
        n_neighbors=relief.neighbours, categorical_features=categories, n_jobs=arguments.jobs
    )
    values = impute_missing_values(claims).astype(float)
    labels = claims.known_labels
    baseline_seconds, _ = time_fastest_call(lambda: baseline.fit(values, labels))
    expected = baseline.feature_importances_

    print(f"{len(claims):,} claims, {len(scores)} columns, {len(categories)} of them categorical")
    speedup = baseline_seconds / seconds
    print(f"fraudlab {seconds:.2f} s, skrebate {baseline_seconds:.2f} s: {speedup:.0f}×")
    print("fraudlab against skrebate:", describe_agreement(scores, expected))
    # skrebate breaks ties for the k-th neighbour by row order.
    reversed_scores = baseline.fit(values[::-1], labels[::-1]).feature_importances_
    print("skrebate on reversed rows:", describe_agreement(reversed_scores, expected))


if __name__ == "__main__":
    main()
