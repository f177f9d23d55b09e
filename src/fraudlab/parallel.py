"""Thread parallelism over independent items.

Each item runs on one core without barriers, so it stays fast on a busy machine, and a result never
depends on the number of cores.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def get_cpu_count() -> int:
    """Return the number of usable cores. Worker pools lower it through `OMP_NUM_THREADS`."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdigit() and int(limit) > 0:
        return int(limit)
    from joblib import cpu_count

    return cpu_count()


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `function`, which should release the GIL, to every item. Results keep their order."""
    items = list(items)
    if len(items) < 2 or (thread_count := get_cpu_count()) < 2:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(thread_count)
    try:
        return list(pool.map(function, items))
    finally:
        # Ctrl-C must not wait for the items that are still queued.
        pool.shutdown(wait=False, cancel_futures=True)
