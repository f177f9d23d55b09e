"""Loading the data sets of a sweep."""

import logging
import time
from pathlib import Path

from fraudlab.config.sweep_plan import PlannedRun
from fraudlab.data.table import Table
from fraudlab.hashing import compute_hash
from fraudlab.runs.console import Console
from fraudlab.runs.previous_model import load_unselected_table

logger = logging.getLogger(__name__)


class TableLoader:
    """Loads each data set once, and prints its description once.

    Args:
        console: Receives the descriptions.
    """

    def __init__(self, console: Console) -> None:
        self._console = console
        self._tables: dict[str, Table] = {}
        self._printed_keys: set[str] = set()

    def __call__(self, planned_run: PlannedRun, *, quiet: bool = False) -> Table:
        """Return the run's table. `quiet` defers its description to a later call."""
        key = compute_hash(planned_run.spec.dataset, planned_run.config.get("previous_model"))
        if key not in self._tables:
            self._tables[key] = _load_table(planned_run)
        if not quiet and key not in self._printed_keys:
            self._printed_keys.add(key)
            self._console.print_dataset(self._tables[key])
        return self._tables[key]


def _load_table(planned_run: PlannedRun) -> Table:
    start_time = time.perf_counter()
    spec = planned_run.spec
    previous_model = planned_run.config.get("previous_model")
    if previous_model is None:
        table = spec.dataset.load()
    else:
        model_path = Path(str(previous_model))
        table = load_unselected_table(spec.dataset, model_path, spec.get_trusted_classes())
    seconds = time.perf_counter() - start_time
    logger.info("Loaded %s: %d rows in %.2f s", table.name, len(table), seconds)
    return table
