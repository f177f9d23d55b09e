import numpy as np


def test_parse_quantities_invalid_cells(claim_rows, write_rows, load_file):
    claim_rows[5][2], claim_rows[6][2], claim_rows[7][2], claim_rows[8][1] = (
        "see note",
        "n/a",
        "1e999",
        "2023-02-30",
    )
    table = load_file(write_rows(claim_rows))
    assert (table.get_field("amount").role, table.get_field("reported").role) == ("number", "date")
    assert np.flatnonzero(np.isnan(table.get_field("amount").get_values())).tolist() == [4, 5, 6]
    assert table.notes == (
        "Treated 1 invalid cell of 'reported' as missing: '2023-02-30'.",
        "Treated 2 invalid cells of 'amount' as missing: 'see note', '1e999'.",
    )


def test_parse_quantities_sentinels_match_by_value(load_columns):
    table = load_columns(
        {"amount": ["0,00", "5", "6"], "date": ["31/12/1900", "25/02/2024", "26/02/2024"]},
        delimiter=";",
        missing={"amount": [0], "date": "1900-12-31"},
    )
    np.testing.assert_equal(table.get_field("amount").get_values()[:3], [np.nan, 5, 6])
    np.testing.assert_equal(table.get_field("date").get_values()[:3], [np.nan, 19_778, 19_779])
