"""Time MLflow's overhead per command: on a new store, on an existing one, and for cached fits.

    python benchmarks/bench_tracking.py [--repeats N]

The commands run on 15,420 synthetic claims, without the report. They use the fastest model, so that
training overlaps as little as possible with MLflow's work.
"""

import statistics
from collections import defaultdict
from tempfile import TemporaryDirectory

from arguments import create_parser
from timing import time_command

CACHED_RUN_COUNT = 20
THRESHOLDS = ",".join(str(index / 100) for index in range(1, CACHED_RUN_COUNT + 1))
COMMAND = ["run", "-m", "model=logistic", "report=false", "workers=1"]
# These run in order, in one output_dir. A new threshold is a new run of a cached fit.
CASE_OVERRIDES = {
    "one run, empty output_dir": [],
    "one run, existing store": ["model.l2=1"],
    f"{CACHED_RUN_COUNT} cached runs": ["threshold=fixed", f"threshold.value={THRESHOLDS}"],
}


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    seconds = defaultdict(list)
    for _ in range(parser.parse_args().repeats):
        for is_tracked in (False, True):
            with TemporaryDirectory() as directory:
                command = [*COMMAND, f"output_dir={directory}", f"mlflow.enabled={is_tracked}"]
                for case, overrides in CASE_OVERRIDES.items():
                    timing, _ = time_command([*command, *overrides])
                    seconds[case, is_tracked].append(timing.wall_seconds)

    print(f"{'seconds':<28}{'without':>8}{'with':>8}")
    for case in CASE_OVERRIDES:
        untracked_seconds = statistics.median(seconds[case, False])
        tracked_seconds = statistics.median(seconds[case, True])
        print(f"{case:<28}{untracked_seconds:8.1f}{tracked_seconds:8.1f}")


if __name__ == "__main__":
    main()
