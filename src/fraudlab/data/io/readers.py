"""Reading a path or a DataFrame into a `RawTable`. A file's format is detected from its content."""

import gzip
import io
import shutil
import zlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fraudlab.data.io.converters import convert_series
from fraudlab.data.io.delimited import check_first_line, read_delimited
from fraudlab.data.io.header import name_columns
from fraudlab.data.io.limits import check_limits
from fraudlab.data.io.lines import count_lines
from fraudlab.data.io.options import ReadOptions
from fraudlab.data.io.parquet import PARQUET_MAGIC, read_parquet_directory, read_parquet_file
from fraudlab.data.io.raw_table import RawTable
from fraudlab.data.io.workbook import XLS_MAGIC, ZIP_MAGIC, read_workbook
from fraudlab.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

_GZIP_MAGIC = b"\x1f\x8b"
_BINARY_MAGICS = (PARQUET_MAGIC, ZIP_MAGIC, XLS_MAGIC, _GZIP_MAGIC)
# Reporting systems often save a web page under the name of a workbook.
_MARKUP_PREFIXES = (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html", b"<HTML", b"<table")
_JSON_PREFIXES = (b'{"', b"[{", b"{\n", b"[\n")
_CHUNK_BYTES = 1 << 24
# Tables compress up to about 30-fold. Past this ratio, the limits are checked before buffering.
_MAX_BUFFERED_RATIO = 100


def read_file(path: Path, options: ReadOptions) -> RawTable:
    """Read a file, or a directory of Parquet files."""
    try:
        if path.is_dir():
            return read_parquet_directory(path)
        check_limits(path.name, byte_count=path.stat().st_size)
        data = path.read_bytes()
    except FileNotFoundError:
        raise UserError(f"There is no file {str(path)!r}. Check the path.") from None
    except OSError as error:
        raise UserError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    while data.startswith(_GZIP_MAGIC):
        data = _decompress_gzip(data, path.name)
    if data.startswith(PARQUET_MAGIC):
        return read_parquet_file(data, path.name)
    if data.startswith((ZIP_MAGIC, XLS_MAGIC)):
        return read_workbook(data, path.name, options)
    if data.startswith(_MARKUP_PREFIXES + _JSON_PREFIXES):
        raise UserError(
            f"{path.name} holds HTML, XML or JSON, whatever its extension. Export the claims as "
            "CSV, Excel or Parquet, or open the file in a spreadsheet and save it as one of those."
        )
    return read_delimited(data, path.name, options)


def read_frame(frame: "pd.DataFrame", source_name: str) -> RawTable:
    """Read a DataFrame. A named index becomes columns."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"Claims must be a file's path or a DataFrame, not {type(frame).__name__}.")
    check_limits(source_name, row_count=frame.shape[0], column_count=frame.shape[1])
    if any(level is not None for level in frame.index.names):
        is_index_in_columns = bool(frame.columns.isin(frame.index.names).any())
        frame = frame.reset_index(drop=is_index_in_columns)
    columns = [convert_series(series) for _, series in frame.items()]
    return replace(name_columns(source_name, list(map(str, frame.columns)), columns), decimal=".")


def _decompress_gzip(data: bytes, source_name: str) -> bytes:
    """Decompress, and stop as soon as the content passes a limit."""
    buffer = io.BytesIO()
    line_count = 0
    try:
        with gzip.open(io.BytesIO(data)) as file:
            chunk = file.read(_CHUNK_BYTES)
            is_text = not chunk.startswith(_BINARY_MAGICS)
            if is_text:
                check_first_line(chunk, source_name)
            while chunk:
                line_count += count_lines(chunk) if is_text else 0
                check_limits(source_name, row_count=line_count - 1, byte_count=file.tell())
                if file.tell() <= max(_MAX_BUFFERED_RATIO * len(data), _CHUNK_BYTES):
                    buffer.write(chunk)
                chunk = file.read(_CHUNK_BYTES)
            if buffer.tell() < file.tell():
                file.seek(buffer.tell())
                shutil.copyfileobj(file, buffer)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{source_name} is a damaged gzip file ({error}). Copy it again.") from None
    return buffer.getvalue()
