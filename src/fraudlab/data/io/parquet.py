"""Reading a Parquet file, or a directory of them as Spark, Hive and Arrow write it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import pyarrow as pa

from fraudlab.data.io.converters import convert_array
from fraudlab.data.io.header import name_columns
from fraudlab.data.io.limits import check_limits
from fraudlab.data.io.raw_table import RawTable
from fraudlab.errors import UserError

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

PARQUET_MAGIC = b"PAR1"
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# These formats keep deleted and superseded rows in files that only their log excludes.
_TABLE_FORMATS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}

ColumnKey = tuple[str, int]  # the name, and the number of earlier columns with that name


@dataclass(frozen=True, eq=False)
class _Part:
    """One file of a Parquet dataset."""

    name: str
    file: "ParquetFile"
    partition_values: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def column_keys(self) -> dict[ColumnKey, None]:
        """The ordered set of stored and partition columns, without pandas' unnamed index."""
        counts: Counter[str] = Counter()
        keys = []
        for name in self.file.schema_arrow.names:
            if not name.startswith("__index_level_"):
                keys.append((name, counts[name]))
                counts[name] += 1
        return dict.fromkeys([*keys, *((name, 0) for name in self.partition_values)])

    def read_column(self, key: ColumnKey) -> pa.ChunkedArray:
        """Return the column, or nulls if this part lacks it."""
        name, occurrence = key
        row_count = self.file.metadata.num_rows
        if key not in self.column_keys:
            return pa.chunked_array([pa.nulls(row_count)])
        table = self.file.read([name])
        indices = table.schema.get_all_field_indices(name)
        if not indices:
            value = pa.scalar(
                self.partition_values[name].encode(errors="replace"), pa.large_string()
            )
            return pa.chunked_array([pa.repeat(value, row_count)])
        column = table.column(indices[occurrence])
        if pa.types.is_dictionary(column.type):
            return column.cast(column.type.value_type)
        return column


def read_parquet_file(data: bytes, name: str) -> RawTable:
    return _read_parts([_open_part(data, name, {})], name)


def read_parquet_directory(directory: Path) -> RawTable:
    """Concatenate the files in natural order. A `key=value` subdirectory adds a column."""
    name = directory.absolute().name
    for marker, table_format in _TABLE_FORMATS.items():
        if (directory / marker).exists():
            raise UserError(
                f"{name} is a {table_format} table, whose files may hold deleted rows. Export its "
                "current version as Parquet."
            )
    paths = _list_parts(directory)
    if not paths:
        raise UserError(f"Cannot read {str(directory)!r}: the directory has no Parquet files.")
    check_limits(name, byte_count=sum(path.stat().st_size for path in paths))
    parts = []
    for path in paths:
        relative_path = path.relative_to(directory)
        pairs = (segment.split("=", 1) for segment in relative_path.parts[:-1] if "=" in segment)
        values = {unquote(key): unquote(value.replace(_NULL_PARTITION, "")) for key, value in pairs}
        parts.append(_open_part(path.read_bytes(), f"{name}/{relative_path.as_posix()}", values))
    return _read_parts(parts, name)


def _list_parts(directory: Path) -> list[Path]:
    """List the data files, without markers such as _SUCCESS, checksums and empty files."""
    paths = []
    for path in sorted(directory.iterdir(), key=_get_natural_key):
        if path.name.startswith((".", "_")) and not (path.is_dir() and "=" in path.name):
            continue
        if path.is_dir():
            paths += _list_parts(path)
        elif path.stat().st_size:
            with path.open("rb") as file:
                if file.read(len(PARQUET_MAGIC)) != PARQUET_MAGIC:
                    raise UserError(
                        f"Cannot read {str(directory)!r}: a directory must hold only Parquet "
                        f"files, and {path.name!r} is not one. Give the path of a single file."
                    )
            paths.append(path)
    return paths


def _get_natural_key(path: Path) -> list[str]:
    """Sort part-2 before part-10."""
    return [
        token.zfill(20) if token.isdigit() else token for token in re.split(r"(\d+)", path.name)
    ]


def _open_part(data: bytes, name: str, partition_values: Mapping[str, str]) -> _Part:
    from pyarrow.parquet import ParquetFile

    try:
        # In nanoseconds, Arrow's default, an INT96 timestamp outside 1677–2262 overflows.
        file = ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
    except (pa.ArrowException, OSError) as error:
        raise _make_corruption_error(name, error) from None
    return _Part(name, file, partition_values)


def _read_parts(parts: Sequence[_Part], name: str) -> RawTable:
    keys = list(dict.fromkeys(key for part in parts for key in part.column_keys))
    row_count = sum(part.file.metadata.num_rows for part in parts)
    check_limits(name, row_count=row_count, column_count=len(keys))
    for part in parts:
        if 2 * len(part.column_keys) <= len(keys):
            raise UserError(
                f"The files in {name} are different tables: {part.name} has only "
                f"{len(part.column_keys)} of their {len(keys)} columns. Give the path of one table."
            )
    # One column at a time, because the full table can be many times the size of its files.
    columns = [convert_array(_concatenate_column(parts, key, name)) for key in keys]
    return replace(
        name_columns(name, [column_name for column_name, _ in keys], columns), decimal="."
    )


def _concatenate_column(parts: Sequence[_Part], key: ColumnKey, name: str) -> pa.ChunkedArray:
    tables = []
    for part in parts:
        try:
            tables.append(pa.Table.from_arrays([part.read_column(key)], ["column"]))
        except (pa.ArrowException, OSError) as error:
            raise _make_corruption_error(part.name, error) from None
    try:
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except pa.ArrowException:
        types = ", ".join(sorted({str(table.column(0).type) for table in tables}))
        raise UserError(
            f"Column {key[0]!r} has incompatible types in the files of {name}: {types}. Export "
            "them with one schema."
        ) from None


def _make_corruption_error(name: str, error: Exception) -> UserError:
    return UserError(f"{name} is a damaged Parquet file ({error}). Export it again.")
