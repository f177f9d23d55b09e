"""Compare the speed and the errors of one 18 × 18 map with MiniSom's, on the same matrix.

FRAUDLAB_DATA=DIRECTORY python benchmarks/bench_som.py [--rows N]
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from arguments import create_parser
from minisom import MiniSom
from real_data import load_oracle_claims
from threadpoolctl import threadpool_limits
from timing import time_fastest_call

from fraudlab.data.red_flags import generate_claims
from fraudlab.models.som.encoding import PatternEncoder
from fraudlab.models.som.feature_map import FeatureMap
from fraudlab.models.som.training import compute_errors

MAP_SIZE = 18
PAPER_TRAINING_ROW_COUNT = 77
# MiniSom's default of sigma=1 is too narrow to order a map of this size.
MINISOM_PARAMETERS: dict[str, dict[str, Any]] = {
    "sigma=3": {"sigma": 3},
    "sigma=6, linear": {
        "sigma": 6,
        "sigma_decay_function": "linear_decay_to_one",
        "decay_function": "linear_decay_to_zero",
    },
}


class Baseline(NamedTuple):
    epoch_count: int
    mode: Literal["online", "batch"] = "online"
    parameters_name: str = "sigma=3"


def train_minisom(points: np.ndarray, baseline: Baseline) -> np.ndarray:
    parameters = MINISOM_PARAMETERS[baseline.parameters_name]
    som = MiniSom(MAP_SIZE, MAP_SIZE, points.shape[1], random_seed=0, **parameters)
    som.pca_weights_init(points)
    if baseline.mode == "online":
        som.train(points, baseline.epoch_count * len(points), random_order=True)
    else:
        som.train_batch_offline(points, baseline.epoch_count)
    return som.get_weights()


def compare_maps(points: np.ndarray, model: FeatureMap, baselines: Sequence[Baseline]) -> None:
    """Time `model` and each of `baselines`, on one core."""
    with threadpool_limits(1, "blas"):
        seconds, weights = time_fastest_call(
            lambda: model.train_map(points, np.random.default_rng(0))
        )
        errors = compute_errors(points, weights)
        label = f"fraudlab, radius={model.get_radius(len(points))}"
        print(format_row(label, model.get_epoch_count(len(points)), seconds, errors), flush=True)
        for baseline in baselines:
            baseline_seconds, weights = time_fastest_call(partial(train_minisom, points, baseline))
            baseline_errors = compute_errors(points, weights)
            label = f"  MiniSom {baseline.mode}, {baseline.parameters_name}"
            row = format_row(label, baseline.epoch_count, baseline_seconds, baseline_errors)
            has_higher_error = np.greater(errors, baseline_errors).any()
            comparison = "fraudlab has a higher error" if has_higher_error else "no higher error"
            print(f"{row}{baseline_seconds / seconds:6.0f}×, {comparison}", flush=True)


def format_row(label: str, epoch_count: int, seconds: float, errors: tuple[float, float]) -> str:
    quantization_error, topographic_error = errors
    return (
        f"{label:36}{epoch_count:7}{seconds:9.3f}"
        f"{quantization_error:14.3f}{topographic_error:13.3f}"
    )


def print_header(points: np.ndarray) -> None:
    shape = f"{len(points):,} × {points.shape[1]}"
    print(f"\n{shape:36}{'Epochs':>7}{'Seconds':>9}{'Quantization':>14}{'Topographic':>13}")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--rows", type=int, default=15_420, help="of fraud_oracle.csv")
    claims = load_oracle_claims(parser.parse_args().rows, "levels")

    flags = generate_claims().filter(regex=r"_\d+$").to_numpy(np.float32)[:PAPER_TRAINING_ROW_COUNT]
    print_header(flags)
    compare_maps(flags, FeatureMap(), [Baseline(2000), Baseline(100)])
    compare_maps(flags, FeatureMap(epochs=20), [Baseline(20), Baseline(20, "batch")])

    points = PatternEncoder.from_claims(claims, only_flags=False)(claims)
    print_header(points)
    compare_maps(points, FeatureMap(), [Baseline(20), Baseline(1)])
    # These baselines trade quantization error for topographic error, as a larger radius does.
    compare_maps(points, FeatureMap(radius=1.35), [Baseline(1, "online", "sigma=6, linear")])
    compare_maps(points, FeatureMap(radius=2), [Baseline(5, "batch")])


if __name__ == "__main__":
    main()
