"""Converting Arrow arrays, pandas series and rows of Python values to `RawColumn`."""

import datetime
import itertools
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fraudlab.data.io.raw_table import RawColumn, downcast_codes, make_text_array

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 10_000
_SECONDS_PER_DAY = 86_400.0


def format_cell(value: object) -> str:
    """Format a typed value as text that parses unambiguously."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e18:
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def convert_rows(rows: Iterable[Sequence[Any]], column_count: int) -> list[RawColumn]:
    """Dictionary-encode rows of `column_count` values each, in batches."""
    dictionaries: list[dict[Any, int]] = [{} for _ in range(column_count)]
    code_chunks = [[np.empty(0, np.uint8)] for _ in range(column_count)]
    rows = iter(rows)
    while batch := list(itertools.islice(rows, _BATCH_ROWS)):
        columns = zip(*batch, strict=True)
        for values, dictionary, chunks in zip(columns, dictionaries, code_chunks, strict=True):
            for value in dict.fromkeys(values):
                dictionary.setdefault(value, len(dictionary))
            codes = np.fromiter(map(dictionary.__getitem__, values), np.uint32, len(values))
            chunks.append(downcast_codes(codes, len(dictionary)))
    return [
        convert_values(list(dictionary), np.concatenate(chunks))
        for dictionary, chunks in zip(dictionaries, code_chunks, strict=True)
    ]


def convert_values(values: Sequence[Any], codes: np.ndarray) -> RawColumn:
    """Convert Python `values` of any type, and each row's index into them."""
    numbers = np.array([float(value) if _is_number(value) else np.nan for value in values])
    return RawColumn(
        texts=make_text_array(map(format_cell, values)),
        codes=downcast_codes(codes, len(values)),
        stored_numbers=None if np.isnan(numbers).all() else numbers,
    )


def convert_text_array(array: pa.ChunkedArray) -> RawColumn:
    """Convert strings without nulls, whether dictionary-encoded or not."""
    if not pa.types.is_dictionary(array.type):
        return RawColumn(array.combine_chunks(), np.arange(len(array), dtype=np.uint32))
    if not len(array):
        return convert_values([], np.empty(0, np.uint8))
    chunks = array.unify_dictionaries().chunks
    texts = chunks[0].dictionary
    code_chunks = [downcast_codes(chunk.indices.to_numpy(), len(texts)) for chunk in chunks]
    return RawColumn(texts, np.concatenate(code_chunks))


def convert_array(array: pa.ChunkedArray) -> RawColumn:
    """Convert an array of any type. Timestamps become local time, and durations days."""
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_timestamp(array.type) and array.type.tz:
        array = pc.local_timestamp(array)
    if pa.types.is_duration(array.type):
        seconds = array.cast(pa.duration("s"), safe=False).cast(pa.int64())
        array = pc.divide(seconds, _SECONDS_PER_DAY)
    try:
        encoded = array.combine_chunks().dictionary_encode(null_encoding="encode")
        texts = encoded.dictionary.cast(pa.large_string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and binary data
        rows = ([None if value is None else str(value)] for value in array.to_pylist())
        return convert_rows(rows, 1)[0]
    numbers = None
    if pa.types.is_floating(array.type) or pa.types.is_decimal(array.type):
        numbers = encoded.dictionary.cast(pa.float64()).fill_null(np.nan).to_numpy()
    return RawColumn(texts, downcast_codes(encoded.indices.to_numpy(), len(texts)), numbers)


def convert_series(series: "pd.Series") -> RawColumn:
    """Convert through Arrow where it supports the values, and through Python objects otherwise."""
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        array = pa.array(series, from_pandas=True)
        # Arrow stores pandas' periods and intervals as plain numbers.
        if "extension" not in str(array.type):
            is_chunked = isinstance(array, pa.ChunkedArray)
            return convert_array(array if is_chunked else pa.chunked_array([array]))
    codes, values = series.factorize(use_na_sentinel=False)
    return convert_values(list(values), codes)


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)
