import numpy as np
import openpyxl
import pytest

from fraudlab.data.io.options import ReadOptions
from fraudlab.data.io.readers import read_file


@pytest.fixture
def assert_clean(claim_rows, write_rows, load_file, preprocess_table):
    """Return a function that asserts that a table equals that of the unmodified `claim_rows`."""
    expected = preprocess_table(load_file(write_rows(claim_rows, "clean.csv")))

    def assert_clean(table):
        claims = preprocess_table(table)
        np.testing.assert_array_equal(claims.values, expected.values)
        np.testing.assert_array_equal(claims.labels, expected.labels)
        np.testing.assert_array_equal(table.source_indices, np.arange(60))

    return assert_clean


@pytest.fixture
def write_workbook():
    """Return a function that saves an .xlsx file with the given rows in each named sheet."""

    def write_workbook(path, **sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        workbook.save(path)
        return path

    return write_workbook


@pytest.fixture
def read_rows():
    """Return a function that reads a file as a header and rows of text."""

    def read_rows(path, **settings):
        raw_table = read_file(path, ReadOptions(expected_columns=("fraud",), **settings))
        columns = [column.get_texts().to_pylist() for column in raw_table.columns.values()]
        return [list(raw_table.columns), *map(list, zip(*columns, strict=True))]

    return read_rows


@pytest.fixture
def make_note_rows():
    """Return a function that generates a header and claims with a text column at `note_index`."""

    def make_note_rows(note_index=1, row_count=40):
        rows = [["claim_id", "amount", "age", "fraud"]]
        rows += [
            [f"C{i:04}", str(100 + 37 * i), str(20 + i % 50), str(i % 2)] for i in range(row_count)
        ]
        for index, row in enumerate(rows):
            row.insert(note_index, "dent" if index else "note")
        return rows

    return make_note_rows


@pytest.fixture
def write_unquoted():
    """Return a function that joins cells without quoting or escaping them."""

    def write_unquoted(path, rows, separator=",", line_end="\n"):
        path.write_bytes("".join(separator.join(row) + line_end for row in rows).encode())
        return path

    return write_unquoted
