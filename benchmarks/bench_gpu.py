"""Time the 3 × 3 uncertainty grid on a GPU, and compare its scores with the CPU's.

    python benchmarks/bench_gpu.py [overrides, such as dataset=oracle]

Two eager baselines run on the same GPU: fraudlab without CUDA graphs, and tabm with autograd and
fused Adam, scaled up from the fastest of three epochs. The devices draw different random numbers,
so the difference between their scores is compared with that between two seeds on the CPU.
"""

from collections.abc import Iterable
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch
from arguments import create_parser
from network_workloads import GRID_OVERRIDES, FraudlabResult, Workload, time_fraudlab, time_tabm

from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.evaluation.curves import compute_auroc
from fraudlab.models.networks.backends import cuda_graph
from fraudlab.parallel import get_cpu_count
from fraudlab.recipe import RunSpec


def time_without_cuda_graphs(spec: RunSpec) -> float:
    with patch.object(cuda_graph, "CudaGraphStep", lambda step, generator: step):
        return time_fraudlab(spec, device="cuda").fit_seconds


def time_tabm_on_gpu(workload: Workload) -> float:
    workload = replace(
        workload,
        train_inputs=workload.train_inputs.cuda(),
        train_labels=workload.train_labels.cuda(),
        test_inputs=workload.test_inputs.cuda(),
    )
    return min(time_tabm(workload)[0] for _ in range(3))


def compare_scores(
    gpu: FraudlabResult, cpu: FraudlabResult, reseeded: FraudlabResult
) -> np.ndarray:
    """Return the three AUROCs, then the two mean absolute score differences from `cpu`."""
    aurocs = [compute_auroc(result.labels, result.scores) for result in (gpu, cpu, reseeded)]
    differences = [np.abs(result.scores - cpu.scores).mean() for result in (gpu, reseeded)]
    return np.array([*aurocs, *differences], float)


def print_row(label: str, values: Iterable[object], format_spec: str = "") -> None:
    print(f"{label:<28}", *(f"{value:>14{format_spec}}" for value in values), flush=True)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("overrides", nargs="*")
    planned_runs = plan_sweep([*GRID_OVERRIDES, *parser.parse_args().overrides])
    for planned_run in planned_runs:  # initializes CUDA and loads the kernels
        time_fraudlab(planned_run.spec, epoch_count=1, device="cuda")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {get_cpu_count()} cores")

    print_row("Training seconds", ["CUDA graphs", "eager", "tabm", "CPU"])
    seconds = []
    comparisons = {}
    for planned_run in planned_runs:
        spec = planned_run.spec
        gpu = time_fraudlab(spec, device="cuda")
        cpu = time_fraudlab(spec)
        eager_seconds = [time_without_cuda_graphs(spec), time_tabm_on_gpu(gpu.workload)]
        seconds.append([gpu.fit_seconds, *eager_seconds, cpu.fit_seconds])
        comparisons[planned_run.name] = compare_scores(gpu, cpu, time_fraudlab(spec, seed=1))
        print_row(planned_run.name, seconds[-1], ".2f")
    totals = np.sum(seconds, axis=0)
    print_row("Total", totals, ".2f")
    print_row("Ratio", totals / totals[0], ".1f")

    print()
    headings = ["AUROC GPU", "AUROC CPU", "AUROC reseeded", "diff GPU", "diff reseeded"]
    print_row("Held-out claims", headings)
    for name, comparison in comparisons.items():
        print_row(name, comparison, ".4f")
    print_row("Mean", np.mean(list(comparisons.values()), axis=0), ".4f")


if __name__ == "__main__":
    main()
