import csv

import pytest

from fraudlab.errors import UserError


@pytest.mark.parametrize(
    "save_options",
    [
        {"delimiter": ";"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"delimiter": "|", "lineterminator": "\r"},
        {"encoding": "utf-8-sig", "quoting": csv.QUOTE_ALL},
        {"encoding": "cp1252"},
        {"delimiter": "~"},
        {"name": "sinistres [été] (1).CSV"},
    ],
    ids=str,
)
def test_read_file_dialects(claim_rows, write_rows, load_file, assert_clean, save_options):
    table = load_file(write_rows(claim_rows, **save_options))
    assert_clean(table)
    assert "Zürich" in table.get_field("city").levels


def test_read_file_space_separator(claim_rows, write_rows, load_file, assert_clean):
    path = write_rows(claim_rows, delimiter=" ")
    with pytest.raises(UserError, match=r"dataset\.separator"):
        load_file(path)
    assert_clean(load_file(path, separator="space"))


@pytest.mark.parametrize("note_index", [0, 1, 4])
@pytest.mark.parametrize(
    "note",
    [
        "one, two, three, four, five\nsix, seven, eight, nine, ten",
        "12 Main St\nSpringfield, IL, 62701, USA, Earth",
        'He said, "no"\r\n\r\nand left\n',
        '{\n "a": 1,\n "b": 2,\n "c": 3,\n "d": 4,\n "e": 5\n}',
        "C:\\photos\\",
        "word, " * 30_000,
        "word\n" * 1_000_000,
    ],
    ids=["prose", "address", "quotes", "json", "backslash", "long", "multi_block"],
)
def test_read_file_valid_quoted_cell(read_rows, make_note_rows, write_rows, note_index, note):
    rows = make_note_rows(note_index)
    rows[3][note_index] = rows[-1][note_index] = note
    assert read_rows(write_rows(rows)) == rows
    assert read_rows(write_rows(rows, quoting=csv.QUOTE_ALL)) == rows


def test_read_file_quotes_inside_unquoted_cells(
    read_rows, make_note_rows, write_unquoted, tmp_path
):
    rows = make_note_rows()
    rows[3][1], rows[4][1] = 'rim 17"', 'a "big" dent'
    assert read_rows(write_unquoted(tmp_path / "claims.csv", rows)) == rows


@pytest.mark.parametrize("note", ['rim 17", bent', 'said "no" twice', 'rim 17"', '"', 'a\\b "c"'])
@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONE])
def test_read_file_backslash_escapes(read_rows, make_note_rows, write_rows, note, quoting):
    rows = make_note_rows()
    rows[6][1], rows[7][1] = note, "left, front"
    path = write_rows(rows, quoting=quoting, doublequote=False, escapechar="\\")
    assert read_rows(path) == rows


def test_read_file_backslash_escapes_keep_mysql_null(
    read_rows, make_note_rows, write_unquoted, tmp_path
):
    rows = make_note_rows()
    rows[6][1], rows[7][2] = r'"rim 17\", bent"', r"\N"
    parsed = read_rows(write_unquoted(tmp_path / "claims.csv", rows))
    assert (parsed[6][1], parsed[7][2]) == ('rim 17", bent', r"\N")


@pytest.mark.parametrize("padding", [" ", "   "])
def test_read_file_spaces_before_quotes(
    read_rows, make_note_rows, write_unquoted, tmp_path, padding
):
    rows = make_note_rows()
    rows[6][1] = '"left, ""front"""'
    parsed = read_rows(write_unquoted(tmp_path / "claims.csv", rows, "," + padding))
    assert (len(parsed), parsed[6][1]) == (41, 'left, "front"')


def test_read_file_space_aligned_columns(read_rows, make_note_rows, write_unquoted, tmp_path):
    rows = make_note_rows()
    aligned = [[cell.rjust(9) for cell in row] for row in rows]
    aligned[6][1], rows[6][1] = '"left  front"', "left  front"
    path = write_unquoted(tmp_path / "claims.txt", aligned, " ")
    assert read_rows(path, separator="space") == rows


def test_read_file_ragged_rows_keep_file_order(read_rows, make_note_rows, write_unquoted, tmp_path):
    rows = make_note_rows(row_count=400)
    ragged = [[*row, "", ""][: (5, 7, 4, 6, 3)[i % 5]] for i, row in enumerate(rows)]
    expected = [[*row, "", ""][:5] for row in ragged]
    assert read_rows(write_unquoted(tmp_path / "claims.csv", ragged)) == expected
