import pandas as pd

from fraudlab.report.blocks import MISSING_CELL, Cell, ReportTable
from fraudlab.report.table_writer import TableWriter, render_latex


def test_render_latex_escapes_cells_headings_and_caption():
    rows = [["[a] & b\\\\\nc", Cell("−0.1", -0.1, "−0.2 to +0.1")]]
    table = ReportTable("50% off", [r"\input{x}", "a_b"], rows)
    lines = render_latex(table, ["synthetic"]).splitlines()
    backslash = r"\textbackslash{}"
    assert rf"{backslash}input\{{x\}} & a\_b \\" in lines
    assert rf"{{[}}a] \& b{backslash * 2} c & $-$0.1 ($-$0.2 to +0.1) \\" in lines
    assert r"\begin{tabular}{lr}" in lines
    assert any(line.startswith(r"\caption{50\% off. Synthetic data") for line in lines)


def test_render_latex_long_table_keeps_every_row():
    rows = [[f"run {index}", "0.500"] for index in range(100)]
    with pd.option_context("styler.render.max_elements", 20):
        latex = render_latex(ReportTable("50% off", ["Run", "Run"], rows))
    assert r"\begin{longtable}{lr}" in latex
    assert r"\caption{50\% off.}" in latex
    assert r"Run & Run \\" in latex
    assert all(rf"{name} & 0.500 \\" in latex for name, _ in rows)


def test_write_table_csv_has_unrounded_values_and_intervals(tmp_path):
    rows = [["a", Cell("0.123", 0.12345, "0.1–0.2", (0.1, 0.2))], ["b", MISSING_CELL]]
    table = ReportTable("Runs", ["Run", "AUROC"], rows)
    TableWriter(tmp_path, ["synthetic"]).write_table("runs", table)
    assert (tmp_path / "runs.csv").read_text().splitlines() == [
        "Run,AUROC,AUROC low,AUROC high,synthetic",
        "a,0.12345,0.1,0.2,True",
        "b,,,,True",
    ]
