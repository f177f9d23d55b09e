import pytest

from fraudlab.errors import UserError


@pytest.mark.parametrize(
    ("encoding", "setting", "note"),
    [
        ("utf-8", None, "Zürich"),
        ("utf-8-sig", None, "Zürich"),
        ("utf-16-le", None, "Zürich"),
        ("utf-32", None, "Zürich"),
        ("cp1251", None, "Москва, столица России"),
        ("cp932", None, "東京都で事故がありました"),
        ("cp1250", "cp1250", "Łódź"),
    ],
)
def test_read_file_encoding(read_rows, make_note_rows, write_rows, encoding, setting, note):
    rows = make_note_rows()
    for row in rows[1::2]:
        row[1] = note
    assert read_rows(write_rows(rows, encoding=encoding), encoding=setting) == rows


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("note", ["Zürich", "£5", "Größe", "São João", "m²"])
def test_read_file_late_non_ascii_text(read_rows, make_note_rows, write_rows, encoding, note):
    rows = make_note_rows(row_count=20_000)
    rows[-2][1] = note
    assert read_rows(write_rows(rows, encoding=encoding))[-2:] == rows[-2:]


def test_read_file_first_accent_after_megabytes(write_rows, load_file):
    rows = [["note", "city", "fraud"], *(["x" * 999, "Bern", i % 2] for i in range(2500))]
    table = load_file(write_rows([*rows, ["y", "Zürich", 0]], encoding="cp1252"))
    assert table.get_field("city").levels == ("Bern", "Zürich")


def test_read_file_cp1252_pound_signs(claim_rows, write_rows, load_file, assert_clean):
    priced_rows = [claim_rows[0], *([*row[:2], f"£{row[2]:,}", *row[3:]] for row in claim_rows[1:])]
    table = load_file(write_rows(priced_rows, encoding="cp1252"))
    assert_clean(table)
    assert "dataset.encoding" in table.notes[0]


def test_read_file_wrong_encoding_setting(read_rows, claim_rows, write_rows):
    with pytest.raises(UserError, match=r"not utf-8 text.*dataset\.encoding"):
        read_rows(write_rows(claim_rows, encoding="cp1252"), encoding="utf-8")
