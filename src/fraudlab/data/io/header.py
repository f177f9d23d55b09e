"""Finding the header row, and giving each column a unique name."""

import re
from collections.abc import Sequence

from fraudlab.data.io.options import ReadOptions
from fraudlab.data.io.raw_table import RawColumn, RawTable
from fraudlab.data.normalization import clean_text, normalize_text
from fraudlab.errors import UserError
from fraudlab.formatting import format_list

HEAD_ROW_COUNT = 200  # the rows that are searched for the header and the separator

_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,/: -]*")


def find_header(
    head_rows: Sequence[Sequence[str]], source_name: str, options: ReadOptions
) -> tuple[list[str], int]:
    """Return the column names, and the index in `head_rows` of the first row after them."""
    filled_counts = [sum(bool(cell.strip()) for cell in row) for row in head_rows]
    if not any(filled_counts):
        raise UserError(f"{source_name} is empty.")
    if not isinstance(options.header, bool | None):
        row_number = options.header
        if row_number > len(head_rows) or not filled_counts[row_number - 1]:
            raise UserError(f"dataset.header={row_number}, but that row of {source_name} is empty.")
        return list(head_rows[row_number - 1]), row_number

    # A title fills one or two cells of its row, and a header fills most of them.
    max_filled = max(filled_counts)
    dense_indices = [index for index, count in enumerate(filled_counts) if count > 0.6 * max_filled]
    first_index = dense_indices[0]
    if options.header is False:
        return [""] * max(map(len, head_rows)), first_index

    # A header may leave most columns unnamed, and a claim may hold a column's name as a value.
    sparse_indices = [
        index for index, count in enumerate(filled_counts) if count > 2 and count >= max_filled / 4
    ]
    for index in dense_indices + sparse_indices:
        if not options.has_expected_column(head_rows[index]):
            continue
        if index <= first_index or not _is_data_row(head_rows, index):
            return list(head_rows[index]), index + 1
    if options.header is None and _is_data_row(head_rows, first_index):
        raise UserError(
            f"{source_name} seems to have no header: it starts with "
            f"{format_list(head_rows[first_index], 4)}. Add a row of names, or set "
            "dataset.header=false to call the columns column_1, column_2 and so on. If these are "
            f"the names, set dataset.header={first_index + 1}."
        )
    return list(head_rows[first_index]), first_index + 1


def name_columns(source_name: str, header: Sequence[str], columns: Sequence[RawColumn]) -> RawTable:
    """Build a table with unique column names. A column with no name and no value is omitted."""
    columns_by_name: dict[str, RawColumn] = {}
    duplicate_names: dict[str, str] = {}
    names_by_key: dict[str, str] = {}
    used_keys = set(map(normalize_text, header))
    for number, (header_cell, column) in enumerate(zip(header, columns, strict=True), start=1):
        name = clean_text(header_cell)
        if not name:
            if column.match_tokens([""]).all():
                continue
            name = _reserve_name("column", number, used_keys)
        elif (original_name := names_by_key.get(normalize_text(name))) is not None:
            name = _reserve_name(name, 2, used_keys)
            duplicate_names[name] = original_name
        names_by_key[normalize_text(name)] = name
        columns_by_name[name] = column
    raw_table = RawTable(source_name, columns_by_name, duplicate_names=duplicate_names)
    check_has_rows(raw_table)
    return raw_table


def check_has_rows(raw_table: RawTable) -> None:
    if not len(raw_table):
        raise UserError(f"There are no rows of claims in {raw_table.name}.")


def _is_data_row(rows: Sequence[Sequence[str]], row_index: int) -> bool:
    """Return whether over a third of the row's cells are numeric or recur in their column."""
    row = rows[row_index]
    later_rows = [other for other in rows[row_index + 1 :] if other != row]
    is_value = [
        _NUMBER_OR_DATE.fullmatch(cell.strip()) is not None
        or any(cell in other[index : index + 1] for other in later_rows)
        for index, cell in enumerate(row)
        if cell.strip()
    ]
    return sum(is_value) > len(is_value) / 3


def _reserve_name(stem: str, number: int, used_keys: set[str]) -> str:
    """Return the first unused `stem_N` with N at least `number`, and add it to `used_keys`."""
    while normalize_text(f"{stem}_{number}") in used_keys:
        number += 1
    name = f"{stem}_{number}"
    used_keys.add(normalize_text(name))
    return name
