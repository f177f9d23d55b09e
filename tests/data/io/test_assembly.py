import numpy as np
import pytest

from fraudlab.features.preprocessor import Preprocessor
from fraudlab.scoring.input import ScoringInput


@pytest.mark.parametrize(
    "change_layout",
    [
        lambda rows: [["Claims, all regions"], [], ["Run on", "2024-01-01"], *rows],
        lambda rows: [["Title", "", "", "", "", ""], *rows[:9], [""] * 6, [], *rows[9:], [" "]],
        lambda rows: [*rows[:30], rows[0], *rows[30:], [], ["60 rows selected"]],
        lambda rows: [["```csv"], *rows, ["```"]],
        lambda rows: [*rows, ["Total", "", 612_345.5, "", "", 15]],
        lambda rows: [rows[0], ["------"] * 6, *rows[1:]],
        lambda rows: [["Filter:", "fraud", "all"], *rows],
        lambda rows: [[*row, ""] for row in rows],
        lambda rows: [rows[0], *([*row, ""] for row in rows[1:])],
        lambda rows: [[f" {cell} ".upper() for cell in row] for row in rows],
        lambda rows: [row[::-1] for row in rows],
        lambda rows: [[i or "", *row] for i, row in enumerate(rows)],
    ],
    ids=[
        *("title", "blanks", "footer", "fence", "total", "underline", "filter"),
        *("ends", "ragged", "case", "order", "index"),
    ],
)
def test_assemble_table_layouts(
    write_workbook, claim_rows, write_rows, load_file, assert_clean, tmp_path, change_layout
):
    assert_clean(load_file(write_rows(change_layout(claim_rows))))
    assert_clean(
        load_file(write_workbook(tmp_path / "claims.xlsx", claims=change_layout(claim_rows)))
    )


@pytest.mark.parametrize(
    "units",
    [
        ["", "", "EUR", "", "", ""],
        ["", "", "in 1000 EUR", "", "", ""],
        ["", "", "EUR x 1,000", "", "", ""],
        ["", "", "$'000", "", "", ""],
        ["", "", "USD millions", "", "", ""],
        ["", "dd/mm/yyyy", "[€]", "years", "-", "0/1"],
        ["text", "date", "EUR 1000s", "(18-80)", "text", "1=yes"],
        ["Schadennummer", "Meldedatum", "Betrag", "Alter", "Ort", "Betrug"],
    ],
    ids=str,
)
def test_assemble_table_skips_units_row(
    write_workbook, claim_rows, write_rows, load_file, assert_clean, tmp_path, units
):
    clean = load_file(write_rows(claim_rows, "plain.csv"))
    preprocessor = Preprocessor.fit(clean, np.arange(60))
    annotated_rows = [claim_rows[0], units, *claim_rows[1:]]
    for path in (
        write_rows(annotated_rows),
        write_workbook(tmp_path / "claims.xlsx", claims=annotated_rows),
    ):
        table = load_file(path)
        assert_clean(table)
        assert "Skipped a row of units" in table.notes[0]
        assert ScoringInput.from_source(preprocessor, path).get_ids() == [
            row[0] for row in claim_rows[1:]
        ]
    assert len(ScoringInput.from_source(preprocessor, write_rows(annotated_rows[:3]))) == 1


@pytest.mark.parametrize(
    "claim",
    [
        ["00000", "", "EUR", "years", "", ""],
        ["A-17", "later", "high", "old", "Basel", ""],
        ["", "later", "high", "old", "Bern", ""],
        ["", "", "pending", "unknown", "Basel", ""],
        ["", "", "EUR 120", "", "", ""],
        ["", "", "1000 EUR", "", "", ""],
        ["", "", "EUR 1,000", "", "", ""],
        ["", "", "(120)", "", "", ""],
        ["Smith", "", "", "", "Basel", ""],
    ],
    ids=str,
)
def test_assemble_table_keeps_sparse_first_claim(read_rows, claim_rows, write_rows, claim):
    assert read_rows(write_rows([claim_rows[0], claim, *claim_rows[1:]]))[1] == claim
