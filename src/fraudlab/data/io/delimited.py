"""Reading CSV, TSV and other delimited text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from fraudlab.data.io.assembly import assemble_table
from fraudlab.data.io.converters import convert_text_array
from fraudlab.data.io.csv_checks import check_extra_fields, check_quotes, check_row_names
from fraudlab.data.io.csv_records import Dialect, RecordGroup
from fraudlab.data.io.decoding import UNICODE_ENCODINGS, decode_text
from fraudlab.data.io.header import HEAD_ROW_COUNT, find_header
from fraudlab.data.io.limits import MAX_COLUMNS, MAX_ROWS, check_limits
from fraudlab.data.io.lines import LINE_BREAK, count_lines, find_line_end, find_record_line
from fraudlab.data.io.options import ReadOptions
from fraudlab.data.io.raw_table import RawColumn, RawTable
from fraudlab.errors import UserError
from fraudlab.formatting import format_count
from fraudlab.parallel import map_in_threads

_CANDIDATE_SEPARATORS = ",;\t|~^\x01"  # Hive writes the last
_QUOTED_FIELD = rb'"[^"]*+(?:""[^"]*+)*+"'
_HEAD_BYTES = 1 << 20


def read_delimited(data: bytes, source_name: str, options: ReadOptions) -> RawTable:
    data, encoding = decode_text(data, source_name, options.encoding)
    check_first_line(data, source_name)
    if len(data) > MAX_ROWS:
        check_limits(source_name, row_count=count_lines(data) - 1)
    try:
        dialects = _list_dialects(data, _choose_separator(data, options))
        raw_table = _read_best_dialect(data, source_name, options, dialects)
    except pa.ArrowInvalid as error:
        raise UserError(
            f"{source_name} cannot be parsed as delimited text ({error}). Check dataset.encoding "
            "and dataset.separator."
        ) from None
    if options.encoding is None and encoding.lower() not in UNICODE_ENCODINGS:
        raw_table = raw_table.with_note(
            f"Read {source_name} as {encoding} text. If characters are wrong, set dataset.encoding."
        )
    return raw_table


def check_first_line(data: bytes, source_name: str) -> None:
    """Reject a first line past the column limit, without parsing the text."""
    first_line = LINE_BREAK.split(data[:_HEAD_BYTES], maxsplit=1)[0]
    unquoted_text = re.sub(_QUOTED_FIELD, b"", first_line)
    separator_count = max(map(unquoted_text.count, _CANDIDATE_SEPARATORS.encode()))
    check_limits(source_name, column_count=separator_count + 1)


def _choose_separator(data: bytes, options: ReadOptions) -> str:
    """Prefer the separator that yields the expected names, then the most rows of equal length."""
    if options.separator_character:
        return options.separator_character
    head = data[: find_line_end(data, HEAD_ROW_COUNT)]

    def score_separator(separator: str) -> tuple[bool, int, int]:
        rows = Dialect(separator).parse_rows(_strip_initial_spaces(head, separator))
        rows = [row for row in rows if len(row) > 1]
        if not rows:
            return False, 0, 0
        field_count, row_count = Counter(map(len, rows)).most_common(1)[0]
        return any(map(options.has_expected_column, rows[:20])), row_count, field_count

    candidates = [separator for separator in _CANDIDATE_SEPARATORS if separator.encode() in head]
    if len(candidates) > 1:
        return max(candidates, key=score_separator)
    return candidates[0] if candidates else ","


def _strip_initial_spaces(data: bytes, separator: str) -> bytes:
    """Remove the spaces that Arrow would parse as the start of an unquoted field, or as fields."""
    if separator == " ":
        return re.sub(rb"(?<![^ \r\n])(?:(%s)| +)" % _QUOTED_FIELD, rb"\1", data)
    has_padding = f"{separator} ".encode() in data[:_HEAD_BYTES] and b'"' in data
    if not has_padding or not re.search(re.escape(separator).encode() + b'  *"', data):
        return data
    delimiters = re.escape(separator).encode() + rb"\r\n"
    return re.sub(rb"(\A|[%s]) *(%s)" % (delimiters, _QUOTED_FIELD), rb"\1\2", data)


def _list_dialects(data: bytes, separator: str) -> list[Dialect]:
    r"""List the possible ways of escaping a quote, the more likely first.

    RFC 4180 writes "", and MySQL, Spark and R write \". A backslash before a closing quote is
    valid in both.
    """
    standard = Dialect(separator)
    special_characters = _get_special_characters(separator)
    if b"\\" not in data or not re.search(rb"\\[%s]" % special_characters, data):
        return [standard]
    escaped = Dialect(separator, has_backslash_escapes=True)
    # In RFC 4180, only a quote, a separator or a line break follows a closing quote.
    is_nonstandard = re.search(rb'\\"[^%s]' % special_characters, data) is not None
    return [escaped, standard] if is_nonstandard else [standard, escaped]


def _get_special_characters(separator: str) -> bytes:
    """Return the content of a regex class of the characters that a backslash escapes."""
    return re.escape(separator).encode() + rb'"\r\n'


def _read_best_dialect(
    data: bytes, source_name: str, options: ReadOptions, dialects: Sequence[Dialect]
) -> RawTable:
    """Use the first dialect under which all rows fit the header, or else the first that parses."""
    padded_tables, errors = [], []
    for dialect in dialects:
        text = data
        if dialect.has_backslash_escapes:
            # Arrow would drop every other backslash too, and turn MySQL's \N into N.
            pattern = rb"(\\[\\%s])|\\" % _get_special_characters(dialect.separator)
            text = re.sub(pattern, lambda match: match[1] or rb"\\", data)
        try:
            raw_table, is_padded = _read_table(text, source_name, options, dialect)
        except UserError as error:
            errors.append(error)
            continue
        if not is_padded:
            return raw_table
        padded_tables.append(raw_table)
    if not padded_tables:
        raise errors[0]
    return padded_tables[0]


def _read_table(
    data: bytes, source_name: str, options: ReadOptions, dialect: Dialect
) -> tuple[RawTable, bool]:
    """Return the table, and whether any row had fewer fields than the header."""
    data = _strip_initial_spaces(data, dialect.separator)
    head_rows = dialect.parse_rows(data[: find_line_end(data, HEAD_ROW_COUNT)])
    header, data_start = find_header(head_rows, source_name, options)
    column_count = len(header)
    check_limits(source_name, column_count=column_count)
    sample_rows = head_rows[data_start:]
    check_row_names(header, sample_rows, source_name)

    header_line_count = sum(
        1 + len(LINE_BREAK.findall(",".join(row).encode())) for row in head_rows[:data_start]
    )
    column_types = _choose_column_types(sample_rows, column_count)
    groups = dialect.parse_records(
        data, column_types, offset=find_line_end(data, header_line_count)
    )
    check_limits(source_name, row_count=sum(len(group.indices) for group in groups))
    columns = _build_columns(groups, column_count)
    check_quotes(data, source_name, columns, dialect)
    check_extra_fields(data, source_name, groups, column_count, dialect)

    raw_table = assemble_table(source_name, header, columns)
    if dialect.separator == ",":
        raw_table = replace(raw_table, decimal=".")
    short_records = _list_short_records(groups, column_count, dialect.separator)
    if short_records:
        raw_table = raw_table.with_note(
            f"Treated the last cells as missing in {format_count(len(short_records), 'row')} with "
            "fewer cells than the header, first at line "
            f"{find_record_line(data, short_records[0]):,}."
        )
    return raw_table, bool(short_records)


def _choose_column_types(
    sample_rows: Sequence[Sequence[str]], column_count: int
) -> list[pa.DataType]:
    """Dictionary-encode the columns whose values repeat. Rows may end in extra separators."""
    field_count = min(map(len, filter(any, sample_rows)), default=column_count)
    if not column_count < field_count <= MAX_COLUMNS:
        field_count = column_count
    types = []
    for index in range(field_count):
        distinct_count = len({row[index] for row in sample_rows if index < len(row)})
        is_unique = distinct_count > 0.95 * max(len(sample_rows), 100)
        types.append(pa.large_string() if is_unique else pa.dictionary(pa.int32(), pa.string()))
    return types


def _build_columns(groups: Sequence[RecordGroup], column_count: int) -> list[RawColumn]:
    """Merge the groups in file order, padded or truncated to `column_count` columns."""
    tables = [group.table for group in groups if group.table is not None]
    if len(tables) == 1:
        return map_in_threads(convert_text_array, tables[0].columns[:column_count])
    record_indices = [group.indices for group in groups if group.table is not None]
    file_order = np.argsort(np.concatenate(record_indices))

    def build_column(index: int) -> RawColumn:
        regular_array, *ragged_arrays = (_get_column_or_blanks(table, index) for table in tables)
        chunks = [chunk for array in ragged_arrays for chunk in array.chunks]
        if pa.types.is_dictionary(regular_array.type):
            chunks = [chunk.cast(pa.string()).dictionary_encode() for chunk in chunks]
        merged_array = pa.chunked_array([*regular_array.chunks, *chunks], regular_array.type)
        column = convert_text_array(merged_array)
        return replace(column, codes=column.codes[file_order])

    return map_in_threads(build_column, range(column_count))


def _get_column_or_blanks(table: pa.Table, index: int) -> pa.ChunkedArray:
    if index < table.num_columns:
        return table.column(index)
    return pa.chunked_array([pa.repeat(pa.scalar("", pa.large_string()), len(table))])


def _list_short_records(
    groups: Sequence[RecordGroup], column_count: int, separator: str
) -> list[str]:
    """List, in file order, the records that have values but fewer fields than the header."""
    texts_by_index = {
        index: text
        for group in groups[1:]
        if 1 < group.field_count < column_count
        for index, text in zip(group.indices.tolist(), group.texts, strict=True)
        if text.strip(f'{separator}" ')
    }
    return [texts_by_index[index] for index in sorted(texts_by_index)]
