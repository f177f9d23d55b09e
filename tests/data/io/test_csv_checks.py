import pytest

from fraudlab.errors import UserError


def test_read_file_malformed_rows(claim_rows, write_rows, load_file):
    path = write_rows(claim_rows)
    text = path.read_text()
    for old, new, pattern in [
        ("Bern", "Bern, BE", "Line 3 .* 7 cells"),
        ("Bern", '"Bern', "quote .* line 3 "),
        (",N\n", ',"N\n', "quote .* line 3 "),
    ]:
        path.write_text(text.replace(old, new, 1))
        with pytest.raises(UserError, match=pattern):
            load_file(path)
    path.write_text(text[:-12])
    assert "line 61" in load_file(path).notes[0]


@pytest.mark.parametrize("separator", [",", "\t", ";"])
@pytest.mark.parametrize("note_index", [0, 1, 4])
@pytest.mark.parametrize("closing_row", [11, 12, 35, None])
@pytest.mark.parametrize("note", ['"staged', '"staged, says witness'])
def test_read_file_unmatched_quote(
    read_rows, make_note_rows, write_unquoted, tmp_path, separator, note_index, closing_row, note
):
    rows = make_note_rows(note_index)
    rows[10][note_index] = note
    if closing_row:
        rows[closing_row][note_index] = 'rim 17"'
    with pytest.raises(UserError, match=r"opens on line 11 .*never closed"):
        read_rows(write_unquoted(tmp_path / "claims.csv", rows, separator, "\r\n"))


@pytest.mark.parametrize("closing_index", [0, 2, 4])
def test_read_file_unmatched_quote_closed_in_another_column(
    read_rows, make_note_rows, write_unquoted, tmp_path, closing_index
):
    rows = make_note_rows()
    rows[10][1] = '"staged'
    rows[11][closing_index] += '"'
    with pytest.raises(UserError, match=r"[Ll]ine 11 "):
        read_rows(write_unquoted(tmp_path / "claims.csv", rows))


def test_read_file_unclosed_quote_spans_blocks(read_rows, make_note_rows, write_unquoted, tmp_path):
    rows = make_note_rows(row_count=250_000)
    rows[300][1] = '"staged'
    with pytest.raises(UserError, match=r"line 301 .*never closed"):
        read_rows(write_unquoted(tmp_path / "claims.csv", rows))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_read_file_row_names_without_header_name(
    read_rows, make_note_rows, write_unquoted, tmp_path, separator
):
    header, *claims = make_note_rows()
    rows = [header, *([f'"{i}"', *row] for i, row in enumerate(claims, start=1))]
    with pytest.raises(UserError, match=r"5 names.* 6 cells.*row\.names=FALSE"):
        read_rows(write_unquoted(tmp_path / "claims.csv", rows, separator))
