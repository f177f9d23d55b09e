import csv
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import fraudlab
from fraudlab.cli import main
from fraudlab.scoring import output_table, writers

MODEL_DIRECTORY = Path(__file__).parents[1] / "scoring" / "format-1" / "gbm"
REMARKS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-12.5", "<r><t>x</t></r>", "0042"]


@pytest.fixture
def claims_path(tmp_path):
    claims = pd.read_csv(MODEL_DIRECTORY.with_name("claims.csv"), dtype=str, keep_default_na=False)
    claims.assign(**{"=remark": REMARKS}).to_csv(tmp_path / "new.csv", index=False)
    return tmp_path / "new.csv"


def run_score(*arguments):
    return main(["score", str(MODEL_DIRECTORY), *map(str, arguments)])


def test_score_to_csv_keeps_order_and_escapes_formulas(claims_path, tmp_path, capsys):
    assert run_score(claims_path, "-o", tmp_path / "out.csv", "--keep", "=remark") == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["PolicyNumber"] for row in rows] == [f"00{n}" for n in range(1, 8)]
    assert [row["'=remark"] for row in rows] == [f"'{text}" for text in REMARKS[:4]] + REMARKS[4:]
    assert [float(row["score"]) for row in rows] == list(
        fraudlab.load(MODEL_DIRECTORY).score(claims_path).score
    )
    output = " ".join(capsys.readouterr().out.split())
    assert f"review {sum(row['decision'] == 'review' for row in rows)} " in output
    assert "Synthetic" in output


def test_score_to_workbook_keeps_text_cells(claims_path, tmp_path):
    assert run_score(claims_path, "-o", tmp_path / "out.xlsx", "--keep", "all") == 0
    workbook = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    columns = {name: cells for name, *cells in zip(*rows, strict=True)}
    assert columns["PolicyNumber"][0] == "001"
    assert columns["Age"][0] == 45
    assert columns["=remark"] == [*REMARKS[:4], -12.5, f" {REMARKS[5]}", "0042"]
    assert workbook.sheet_names == ["Claims", "Summary"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_score_in_small_blocks_gives_same_rows(claims_path, tmp_path, monkeypatch, suffix):
    expected = fraudlab.load(MODEL_DIRECTORY).score(claims_path)
    monkeypatch.setattr("fraudlab.scoring.batch._MIN_BLOCK_SIZE", 2)
    assert run_score(claims_path, "-o", tmp_path / f"out.{suffix}") == 0
    read_workbook = partial(pd.read_excel, engine="openpyxl")
    read_output = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": read_workbook}[suffix]
    actual = read_output(tmp_path / f"out.{suffix}")
    for name in ("decision", "reason_1", "notes"):
        assert list(actual[name].fillna("")) == list(expected[name])


def test_score_never_overwrites_input(claims_path, tmp_path):
    before = claims_path.read_bytes()
    (tmp_path / "link.csv").symlink_to(claims_path)
    (tmp_path / "hard_link.csv").hardlink_to(claims_path)
    for name in (claims_path.name, "link.csv", "hard_link.csv"):
        assert run_score(claims_path, "-o", tmp_path / name, "--force") == 1
    assert claims_path.read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx"])
def test_score_replaces_only_unmodified_output(claims_path, tmp_path, capsys, suffix):
    path = tmp_path / f"out.{suffix}"
    assert run_score(claims_path, "-o", path, "--top", 1) == 0
    first_content = path.read_bytes()
    assert run_score(claims_path, "-o", path) == 0
    assert path.read_bytes() != first_content

    edited_content = path.read_bytes() + b"called the claimant"
    path.write_bytes(edited_content)
    assert run_score(claims_path, "-o", path) == 1
    assert "--force" in capsys.readouterr().err
    assert path.read_bytes() == edited_content

    assert run_score(claims_path, "-o", path, "--force") == 0
    assert path.read_bytes() != edited_content
    assert run_score(claims_path, "-o", path) == 0
    assert {*tmp_path.iterdir()} == {claims_path, path}


def test_score_refuses_unrelated_output_before_reading_input(claims_path, tmp_path, capsys):
    assert run_score(tmp_path / "absent.csv", "-o", claims_path) == 1
    assert "--force" in capsys.readouterr().err


def test_score_escapes_control_characters_in_cells_and_names(claims_path, tmp_path, capsys):
    claims = pd.read_csv(claims_path, dtype=str, keep_default_na=False)
    path = tmp_path / "new\x1b[2J.csv"
    claims.assign(**{"note\x1b[1A": "a\x1b]0;title\x07\x9b2J\u202eb"}).to_csv(path, index=False)
    assert run_score(path, "--keep", "all") == 0
    assert run_score(path, "--keep", "absent") == 1
    printed = "".join(capsys.readouterr())
    assert printed.replace("\n", "").isprintable()
    assert r"note\x1b[1A: a\x1b]0;title\x07\x9b2J\u202eb" in printed
    assert r"new\x1b[2J.csv" in printed


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_score_keeps_old_output_when_interrupted(claims_path, tmp_path, monkeypatch, name):
    def interrupt_after_blocks(self, progress):
        yield from iterate_blocks(self)
        raise KeyboardInterrupt

    iterate_blocks = output_table.OutputTable.iterate_blocks
    monkeypatch.setattr(output_table.OutputTable, "iterate_blocks", interrupt_after_blocks)
    (tmp_path / name).write_text("old")
    assert run_score(claims_path, "-o", tmp_path / name, "--force") == 130
    assert (tmp_path / name).read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"new.csv", name}


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ("-o out.doc", ".xlsx"),
        ("-o nowhere/out.csv", "nowhere"),
        ("-o out.xlsx", "--top"),
        ("--top 0", "--top"),
        ("--missed 100%", "--missed"),
        ("--keep Maek", "--keep"),
        ("--decimal dot", "--decimal"),
    ],
)
def test_score_error_names_flag(claims_path, tmp_path, monkeypatch, capsys, options, expected_text):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(writers, "_MAX_WORKBOOK_ROW_COUNT", 5)
    assert run_score(claims_path, *options.split()) == 1
    assert expected_text in capsys.readouterr().err


def test_score_imports_no_training_library(claims_path):
    program = (
        "import sys; from fraudlab.cli import main; main(); "
        "print('heavy:', *{'shap', 'torch', 'mlflow', 'hydra'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", program, "score", MODEL_DIRECTORY, claims_path]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.startswith("PolicyNumber 002: ")
    assert output.endswith("heavy:\n")


def test_score_does_not_rename_words_in_other_errors(tmp_path, capsys):
    assert run_score(tmp_path / "top reasons.csv") == 1
    assert "top reasons.csv" in capsys.readouterr().err
