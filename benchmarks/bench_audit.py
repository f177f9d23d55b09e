"""Measure the audit's run time, and its false alarms on synthetic tables.

python benchmarks/bench_audit.py time [ROW_COUNT ...]
python benchmarks/bench_audit.py alarms [ROW_COUNT ...]
"""

from collections import Counter

from arguments import create_parser
from timing import time_call

from fraudlab.audit import audit
from fraudlab.cache import Cache
from fraudlab.data.splits import Holdout
from fraudlab.data.synthetic import Synthetic
from fraudlab.data.table import Table

DEFAULT_ROW_COUNTS = {"time": [15_420, 1_000_000], "alarms": [500, 3_000, 15_420]}


def generate_table(row_count: int, seed: int = 0) -> Table:
    time_columns = ["Year", "Month", "WeekOfMonth"]
    return Synthetic(target="FraudFound_P", time=time_columns, rows=row_count, seed=seed).load()


def time_audit(row_count: int) -> str:
    table = generate_table(row_count)
    timing, _ = time_call(lambda: audit(table, Holdout(), seed=0, cache=Cache()))
    return str(timing)


def count_false_alarms(row_count: int, table_count: int) -> str:
    counts_by_check: Counter[str] = Counter()
    for seed in range(table_count):
        result = audit(generate_table(row_count, seed), Holdout(), seed=seed, cache=Cache())
        # A small table does have few frauds, so that warning is a true positive.
        counts_by_check.update(
            concern.check
            for concern in result.concerns
            if concern.severity != "note" and concern.check != "few-frauds"
        )
    summary = f"{counts_by_check.total()} false alarms in {table_count} tables"
    return f"{summary}: {dict(counts_by_check)}" if counts_by_check else summary


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("benchmark", choices=DEFAULT_ROW_COUNTS)
    parser.add_argument("row_counts", nargs="*", type=int, metavar="ROW_COUNT")
    parser.add_argument("--tables", type=int, default=40, help="the number of tables for `alarms`")
    arguments = parser.parse_args()
    for row_count in arguments.row_counts or DEFAULT_ROW_COUNTS[arguments.benchmark]:
        if arguments.benchmark == "time":
            result = time_audit(row_count)
        else:
            result = count_false_alarms(row_count, arguments.tables)
        print(f"{row_count:>9,} rows: {result}", flush=True)


if __name__ == "__main__":
    main()
