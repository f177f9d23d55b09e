"""Time reading and preprocessing a CSV with the columns of fraud_oracle.csv, against pandas.

    python benchmarks/bench_reading.py [--rows N ...] [--repeats N]

Each measurement runs in a new process, after its imports. Peak memory needs Linux.
"""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from arguments import create_parser
from timing import time_call

from fraudlab.data.dataset import File
from fraudlab.data.synthetic import generate_claims
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.parallel import get_cpu_count

# Reads a file, and returns its row count.
Reader = Callable[[Path], int]


def read_with_pandas(path: Path) -> int:
    return len(pd.read_csv(path))


def factorize_with_pandas(path: Path) -> int:
    """Build a numeric matrix with no cleaning and no schema inference."""
    frame = pd.read_csv(path).drop(columns=["FraudFound_P", "PolicyNumber"])
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].factorize(sort=True)[0]
    return len(frame.to_numpy(np.float32))


def preprocess_with_fraudlab(path: Path) -> int:
    """Build the models' input matrix, with schema inference, cleaning and encoding."""
    table = File(path=path, target="FraudFound_P").load()
    row_indices = np.arange(len(table))
    return len(Preprocessor.fit(table, row_indices).transform(table, row_indices))


READERS = {
    "pandas.read_csv": read_with_pandas,
    "pandas, read and factorize": factorize_with_pandas,
    "fraudlab, read and preprocess": preprocess_with_fraudlab,
}


def read_memory_bytes(key: str) -> int:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[key].split()[0]) * 1024


def measure_reader(reader: Reader, path: Path, expected_row_count: int) -> tuple[float, int]:
    """Return the wall-clock seconds, and the peak increase of resident bytes."""
    get_cpu_count()  # imports joblib
    initial_bytes = read_memory_bytes("VmRSS")
    timing, row_count = time_call(partial(reader, path))
    if row_count != expected_row_count:
        raise AssertionError(f"{reader.__name__} read {row_count} of {expected_row_count} rows.")
    return timing.wall_seconds, read_memory_bytes("VmHWM") - initial_bytes


def write_claims(path: Path, row_count: int) -> None:
    table = pa.Table.from_pandas(generate_claims(row_count)[0], preserve_index=False)
    with path.open("wb") as file:
        file.write(f"{','.join(table.column_names)}\n".encode())
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        pyarrow.csv.write_csv(table, file, options)


def compare_readers(path: Path, row_count: int, repeat_count: int) -> None:
    file_bytes = path.stat().st_size
    print(
        f"{row_count:,} rows, {file_bytes / 1e6:.0f} MB, {get_cpu_count()} cores, "
        f"pandas {pd.__version__}"
    )
    measure = partial(measure_reader, path=path, expected_row_count=row_count)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        repeats = [
            [pool.submit(measure, reader).result() for reader in READERS.values()]
            for _ in range(repeat_count)
        ]
    medians = np.median(repeats, axis=0)
    pandas_seconds = medians[0, 0]
    for name, (seconds, added_bytes) in zip(READERS, medians, strict=True):
        print(
            f"  {name:30} {seconds:5.2f} s  {seconds / row_count * 1e6:4.2f} µs per row  "
            f"time {seconds / pandas_seconds:4.2f}× pandas  "
            f"memory {added_bytes / file_bytes:3.1f}× the file"
        )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[154_200, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    arguments = parser.parse_args()
    with TemporaryDirectory() as directory:
        path = Path(directory, "claims.csv")
        for row_count in arguments.rows:
            write_claims(path, row_count)
            compare_readers(path, row_count, arguments.repeats)


if __name__ == "__main__":
    main()
