import numpy as np
import pytest

from fraudlab.errors import UserError


def convert_like_spreadsheet(date, text_format):
    if date.day > 12:
        return date.strftime(text_format)
    return date.replace(month=date.day, day=date.month)


@pytest.mark.parametrize("text_format", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%m-%Y 00:00"])
def test_read_file_half_converted_dates(
    write_workbook, claim_rows, write_rows, load_file, tmp_path, text_format
):
    expected = load_file(write_rows(claim_rows)).get_field("reported").get_values()
    for row in claim_rows[1:]:
        row[1] = convert_like_spreadsheet(row[1], text_format)
    for path in write_workbook(tmp_path / "claims.xlsx", claims=claim_rows), write_rows(claim_rows):
        table = load_file(path)
        np.testing.assert_array_equal(table.get_field("reported").get_values(), expected)
        assert "Swapped day and month" in table.notes[0]


def test_read_file_half_converted_dates_with_weak_evidence(
    write_workbook, read_rows, claim_rows, tmp_path
):
    for row in claim_rows[1:]:
        row[1] = convert_like_spreadsheet(row[1], "%d/%m/%Y")
    with pytest.raises(UserError, match=r"'reported'.*swapped day and month"):
        read_rows(write_workbook(tmp_path / "claims.xlsx", claims=claim_rows[:5]))


@pytest.mark.parametrize("is_monthly", [False, True])
def test_read_file_typed_dates_among_date_cells(
    write_workbook, read_rows, claim_rows, tmp_path, is_monthly
):
    for row in claim_rows[1:]:
        row[1] = row[1].replace(day=1) if is_monthly else row[1]
    for row in claim_rows[5:6] if is_monthly else claim_rows[5::2]:
        row[1] = row[1].strftime("25/%m/%Y")
    parsed = read_rows(write_workbook(tmp_path / "claims.xlsx", claims=claim_rows))
    assert [row[1] for row in parsed] == [str(row[1]) for row in claim_rows]
