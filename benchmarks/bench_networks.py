"""Time training plus prediction of the 3 × 3 uncertainty grid, against PyTorch baselines.

    python benchmarks/bench_networks.py [--epochs N] [overrides, such as dataset=oracle]

All methods get the same inputs, networks, batch size and threads. The baselines are timed on one
epoch and a few passes, and scaled up. They use fused Adam and compute only each claim's mean score,
whereas fraudlab also computes the SD and the mutual information. tabm needs equal widths, so its
members have the mean widths of their depth, which takes the same number of operations.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from arguments import create_parser
from network_workloads import (
    GRID_OVERRIDES,
    TIMED_PASS_COUNT,
    Workload,
    time_fraudlab,
    time_member_loop,
    time_tabm,
)
from timing import time_fastest_call

from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.parallel import get_cpu_count

BASELINES: dict[str, Callable[[Workload], np.ndarray]] = {
    "tabm.LinearEnsemble": time_tabm,
    "member loop, DataLoader": partial(time_member_loop, use_data_loader=True),
    "member loop, indexing": partial(time_member_loop, use_data_loader=False),
}


def measure_peak_flop_rate(size: int = 2048) -> float:
    matrix = torch.randn(size, size)
    seconds, _ = time_fastest_call(partial(torch.mm, matrix, matrix), repeat_count=5)
    return 2 * size**3 / seconds


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--epochs", type=int, help="time fraudlab on this many, and scale it up")
    parser.add_argument("overrides", nargs="*")
    arguments = parser.parse_args()
    torch.set_num_threads(get_cpu_count())

    # Training and prediction seconds, by method.
    totals = {name: np.zeros(2) for name in ("fraudlab", *BASELINES)}
    flop_count = 0
    for planned_run in plan_sweep([*GRID_OVERRIDES, *arguments.overrides]):
        result = time_fraudlab(planned_run.spec, epoch_count=arguments.epochs)
        flop_count += result.workload.count_training_flops()
        seconds = {"fraudlab": np.array([result.fit_seconds, result.predict_seconds])}
        for name, time_baseline in BASELINES.items():
            seconds[name] = time_baseline(result.workload)
        totals = {name: totals[name] + seconds[name] for name in totals}
        cells = [f"{method_seconds.sum():8.1f} s" for method_seconds in seconds.values()]
        print(f"{planned_run.name:<28}", *cells, flush=True)

    scope = f"{arguments.epochs} epochs, scaled" if arguments.epochs else "all epochs and passes"
    print(f"\n{get_cpu_count()} threads. fraudlab: {scope}.")
    print(f"Baselines: 1 epoch and {TIMED_PASS_COUNT} passes, scaled.")
    print(f"{'':<24}{'train s':>9}{'predict s':>11}{'total s':>9}{'ratio':>8}")
    for name, (fit_seconds, predict_seconds) in totals.items():
        total = fit_seconds + predict_seconds
        ratio = total / totals["fraudlab"].sum()
        print(f"{name:<24}{fit_seconds:9.0f}{predict_seconds:11.1f}{total:9.0f}{ratio:7.1f}×")
    flop_rate = flop_count / totals["fraudlab"][0]
    peak_rate = measure_peak_flop_rate()
    print(
        f"Training: {flop_rate / 1e9:.0f} GFLOP/s, "
        f"{flop_rate / peak_rate:.0%} of torch.mm's {peak_rate / 1e9:.0f}."
    )


if __name__ == "__main__":
    main()
