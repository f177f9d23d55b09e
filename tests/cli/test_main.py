import os
import subprocess
import sys

import pandas as pd
import pytest

from fraudlab.cli import main

COMMANDS = ("run", "inspect", "study", "score", "explain", "refit", "report", "cache", "ui")
HEAVY_LIBRARIES = {"torch", "shap", "mlflow", "hydra", "numpy", "pandas", "pyarrow", "matplotlib"}


def write_claims(directory, fraud_count):
    """Write 200 claims, and return the overrides of a run on them."""
    path = directory / "claims.csv"
    labels = [1] * fraud_count + [0] * (200 - fraud_count)
    pd.DataFrame({"age": [20 + n % 37 for n in range(200)], "fraud": labels}).to_csv(
        path, index=False
    )
    return ["dataset=file", f"dataset.path={path}", "dataset.target=fraud", "model=logistic"]


@pytest.mark.parametrize(
    ("fraud_count", "overrides", "expected_texts"),
    [
        (20, ["dataset.path=absent.csv"], ["absent.csv"]),
        (20, ["uq=dropout"], ["uq=dropout", "emcd"]),
        (0, [], ["fraud"]),
        (6, ["sampling=smote"], ["sampling.neighbours"]),
    ],
    ids=["missing file", "unknown option", "single class", "small class"],
)
def test_main_prints_one_line_error_for_invalid_input(
    fraud_count, overrides, expected_texts, quick_overrides, tmp_path, capsys
):
    assert main(["run", *quick_overrides, *write_claims(tmp_path, fraud_count), *overrides]) == 1
    error = capsys.readouterr().err
    assert error.startswith("error: ")
    assert error.count("\n") == 1
    assert all(text in error for text in expected_texts)
    assert not list(tmp_path.rglob("metrics.json"))


def test_main_without_real_table_suggests_download(quick_overrides, monkeypatch, capsys):
    monkeypatch.delenv("FRAUDLAB_DATA", raising=False)
    assert main(["study", "uncertainty", *quick_overrides]) == 1
    assert "dataset.download=true" in capsys.readouterr().err


def test_main_prints_sweep_progress_and_results(quick_overrides, tmp_path, capsys):
    assert main(["run", "-m", *quick_overrides, *write_claims(tmp_path, 40), "seed=0,1"]) == 0
    output = capsys.readouterr()
    assert not output.err
    assert all(text in output.out for text in ("[1/2] seed=0", " in total)", "UAcc", str(tmp_path)))


@pytest.mark.parametrize(
    ("variables", "expected_name"),
    [
        ({"LC_ALL": "C"}, "Société 車".encode()),
        ({"PYTHONIOENCODING": "cp1252"}, b"Soci\xe9t\xe9 \\u8eca"),
    ],
)
def test_main_prints_accented_names_without_utf8_locale(
    variables, expected_name, quick_overrides, tmp_path
):
    overrides = write_claims(tmp_path, 40)
    path = tmp_path / "claims.csv"
    path.write_bytes(path.read_bytes().replace(b"age", "Société 車".encode()))
    command = [sys.executable, "-m", "fraudlab", "run", *quick_overrides, *overrides]
    environment = os.environ | {"PYTHONUTF8": "0"} | variables
    process = subprocess.run(command, env=environment, capture_output=True)
    assert process.returncode == 0, process.stderr
    assert expected_name in process.stdout


def test_main_escapes_control_characters_in_errors(capsys):
    assert main(["report", "absent\x1b[2J"]) == 1
    with pytest.raises(SystemExit):
        main(["report", "absent", "extra\x1b[2J"])
    stderr = capsys.readouterr().err
    assert "\x1b" not in stderr
    assert stderr.count(r"\x1b[2J") == 2


def test_main_escapes_control_characters_in_diagnostics():
    program = """
import logging, warnings
from fraudlab import cli
from fraudlab.cli import report
def raise_error(arguments):
    logging.getLogger("library").warning(arguments.directory)
    warnings.warn(str(arguments.directory))
    raise ValueError(str(arguments.directory))
report.run_command = raise_error
cli.main()
"""
    command = [sys.executable, "-c", program, "report", "name\x1b[2J"]
    stderr = subprocess.run(command, capture_output=True, text=True).stderr
    assert "\x1b" not in stderr
    assert r"library: name\x1b[2J" in stderr
    assert r"UserWarning: name\x1b[2J" in stderr
    assert r"ValueError: name\x1b[2J" in stderr


def test_main_limits_and_clears_cache(run_synthetic, tmp_path, capsys):
    run_directory = run_synthetic("model=logistic").folder[0]
    output_override = f"output_dir={tmp_path / 'out'}"
    assert main(["cache", output_override, "--limit", "1GB"]) == 0
    assert "fit: " in capsys.readouterr().out
    assert main(["cache", output_override, "--clear"]) == 0
    assert "0 entries" in capsys.readouterr().out
    assert (run_directory / "model/pipeline.json").is_file()


@pytest.mark.parametrize(
    ("arguments", "forbidden"),
    [
        *(([command, "--help"], HEAVY_LIBRARIES) for command in COMMANDS),
        (["run", "model=gbm", "dataset.rows=500"], {"torch", "shap", "mlflow"}),
    ],
)
def test_main_imports_heavy_libraries_lazily(arguments, forbidden, quick_overrides):
    command = [sys.executable, "-X", "importtime", "-m", "fraudlab", *arguments, *quick_overrides]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "fraudlab.cli" in imported
    assert not imported & forbidden


def test_main_decodes_arguments_without_utf8_locale(tmp_path):
    path = tmp_path / "Schäden.csv"
    pd.DataFrame({"Größe": range(60), "x": [1, 2, 3] * 20, "y": [0, 1] * 30}).to_csv(
        path, index=False
    )
    arguments = ["inspect", path.name, "--target", "y", "dataset.drop=[Größe]"]
    environment = os.environ | {"PYTHONUTF8": "0", "LC_ALL": "C"}
    command = [sys.executable, "-m", "fraudlab", *arguments]
    process = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True)
    assert process.returncode == 0, process.stderr
    assert "Größe" in (tmp_path / "outputs/Schäden.yaml").read_text("utf-8")


def test_main_logs_only_with_verbose_flag(quick_overrides, tmp_path, capsys):
    arguments = ["run", *quick_overrides, *write_claims(tmp_path, 40)]
    assert main([*arguments, "-v"]) == 0
    assert "fraudlab.runs.fold_cache: Fold 0" in capsys.readouterr().err
    assert main([*arguments, "seed=1"]) == 0
    assert capsys.readouterr().err == ""
