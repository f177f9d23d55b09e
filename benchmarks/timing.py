"""Wall-clock time, CPU time and peak memory of calls and commands.

It imports only the standard library, since it also runs as the small parent of a measured command.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

_MAX_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True, order=True)
class Timing:
    """A duration, ordered by wall-clock time. CPU time is more stable on a busy machine."""

    wall_seconds: float = 0.0
    cpu_seconds: float = 0.0

    def __add__(self, other: "Timing") -> "Timing":
        return Timing(self.wall_seconds + other.wall_seconds, self.cpu_seconds + other.cpu_seconds)

    def __mul__(self, factor: float) -> "Timing":
        return Timing(self.wall_seconds * factor, self.cpu_seconds * factor)

    def __str__(self) -> str:
        return f"{self.wall_seconds:.2f} s ({self.cpu_seconds:.2f} CPU-s)"


def time_call(function: Callable[[], Result]) -> tuple[Timing, Result]:
    wall_start = time.perf_counter()
    cpu_start = time.process_time()
    result = function()
    return Timing(time.perf_counter() - wall_start, time.process_time() - cpu_start), result


def time_fastest_call(
    function: Callable[[], Result], *, repeat_count: int = 3, max_seconds: float = 2.0
) -> tuple[float, Result]:
    """Return the minimum wall-clock seconds of the repeats that start within `max_seconds`."""
    durations: list[float] = []
    while len(durations) < repeat_count and sum(durations) < max_seconds:
        timing, result = time_call(function)
        durations.append(timing.wall_seconds)
    return min(durations), result


def time_command(arguments: Iterable[object], directory: Path | None = None) -> tuple[Timing, int]:
    """Run `fraudlab` with `arguments` in `directory`, and discard its output.

    Returns the timing, including start-up, and the peak bytes of its largest process. Raises
    `subprocess.CalledProcessError` if it fails.
    """
    # A child inherits its parent's peak memory, so the parent must be a fresh, small process.
    command = [sys.executable, __file__, sys.executable, "-m", "fraudlab", *map(str, arguments)]
    output = subprocess.check_output(command, cwd=directory, text=True)
    wall_seconds, cpu_seconds, peak_bytes = output.split()
    return Timing(float(wall_seconds), float(cpu_seconds)), int(peak_bytes)


def _measure_child(command: list[str]) -> int:
    timing, exit_code = time_call(lambda: subprocess.call(command, stdout=subprocess.DEVNULL))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    print(timing.wall_seconds, cpu_seconds, usage.ru_maxrss * _MAX_RSS_UNIT_BYTES)
    return exit_code


if __name__ == "__main__":
    sys.exit(_measure_child(sys.argv[1:]))
