import zipfile

import openpyxl
import pytest

from fraudlab.errors import UserError


def test_read_file_sheet_selection(write_workbook, claim_rows, load_file, assert_clean, tmp_path):
    notes = [["fraud", "Y if proven"], ["age", "in years"]]
    assert_clean(
        load_file(write_workbook(tmp_path / "a.xlsx", notes=notes, empty=[], claims=claim_rows))
    )
    path = write_workbook(tmp_path / "b.xlsx", old=claim_rows[:40], new=claim_rows)
    with pytest.raises(UserError, match=r"'old', 'new'.*dataset\.sheet"):
        load_file(path)
    assert_clean(load_file(path, sheet="NEW"))
    assert_clean(load_file(path, sheet=2))


def edit_workbook(path, edit):
    workbook = openpyxl.load_workbook(path)
    edit(workbook)
    workbook.save(path)


@pytest.mark.parametrize("reference", ["BZ1048576", "XFD1048576", "XFD2", "A1048576"])
def test_read_file_distant_value(write_workbook, read_rows, claim_rows, tmp_path, reference):
    path = write_workbook(tmp_path / "claims.xlsx", claims=claim_rows)
    edit_workbook(path, lambda workbook: setattr(workbook["claims"][reference], "value", "x"))
    with pytest.raises(UserError, match=f"Sheet 'claims'.*{reference}"):
        read_rows(path)


def test_read_file_distant_format(write_workbook, claim_rows, load_file, assert_clean, tmp_path):
    path = write_workbook(tmp_path / "claims.xlsx", claims=claim_rows)
    for reference in ("XFD2", "XFD1048576"):
        edit_workbook(
            path, lambda workbook, r=reference: setattr(workbook["claims"][r], "style", "Note")
        )
    assert_clean(load_file(path))


def test_read_file_distant_value_on_another_sheet(
    write_workbook, claim_rows, load_file, assert_clean, tmp_path
):
    path = write_workbook(tmp_path / "claims.xlsx", notes=[["x"]], claims=claim_rows)
    edit_workbook(path, lambda workbook: workbook["notes"].cell(1_048_576, 78, 1))
    with pytest.raises(UserError, match=r"Sheet 'notes'.*BZ1048576.*dataset\.sheet"):
        load_file(path)
    assert_clean(load_file(path, sheet="claims"))
    edit_workbook(path, lambda workbook: setattr(workbook["notes"], "sheet_state", "hidden"))
    assert_clean(load_file(path))


def write_ods(path, table_rows, last_cell):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = ["".join(map(cell.format, row)) for row in table_rows]
    padding = '<table:table-cell table:number-columns-repeated="77"/>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><office:body><office:spreadsheet><table:table table:name="S">'
            + "".join(f"<table:table-row>{row}{padding}</table:table-row>" for row in rows)
            + f'<table:table-row table:number-rows-repeated="1048534">{padding}</table:table-row>'
            + f"<table:table-row>{padding}{cell.format(last_cell) if last_cell else ''}"
            + "</table:table-row></table:table></office:spreadsheet></office:body>"
            + "</office:document-content>",
        )
    return path


def test_read_file_distant_value_in_ods(read_rows, make_note_rows, tmp_path):
    assert read_rows(write_ods(tmp_path / "a.ods", make_note_rows(), None)) == make_note_rows()
    with pytest.raises(UserError, match=r"Sheet 'S'.*BZ1048576"):
        read_rows(write_ods(tmp_path / "b.ods", make_note_rows(), "x"))
