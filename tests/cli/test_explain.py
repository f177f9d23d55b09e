import json
import re
import shutil
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.cli import main

MARKUP = "<img src=x>"
FORMULA = r"$\frac{x$ [b]"
LEVEL = "</script><b>"


@pytest.fixture(scope="module")
def claims_path(tmp_path_factory):
    rng = np.random.default_rng(0)
    is_at_fault = rng.random(800) < 0.4
    amount = rng.normal(size=800).round(2)
    is_at_fault[7] = True
    amount[7] = 1.5
    columns = {
        "Claim": [f"{number:04}" for number in range(800)],
        MARKUP: np.where(is_at_fault, LEVEL, "Third Party"),
        FORMULA: amount,
        "fraud": np.int8(rng.logistic(size=800) < 4 * is_at_fault + amount - 4),
    }
    path = tmp_path_factory.mktemp("explain") / "claims.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def sweep_directory(claims_path):
    overrides = [
        *(
            "dataset=file",
            f"dataset.path={claims_path}",
            "dataset.target=fraud",
            "dataset.id=Claim",
        ),
        *(f"output_dir={claims_path.parent}", "mlflow.enabled=false", "report=false", "workers=1"),
        *("model=logistic,rf,gbm", "protocol=paper"),
    ]
    return fraudlab.run(overrides, quiet=True).folder[0].parent


@pytest.fixture
def run_explain(capsys):
    def run_explain(*arguments):
        exit_code = main(["explain", *map(str, arguments)])
        return exit_code, "".join(capsys.readouterr())

    return run_explain


def extract_svg_texts(page):
    images = re.findall(r"svg\+xml;base64,([\w+/=]+)", page)
    return ["\n".join(ElementTree.fromstring(b64decode(image)).itertext()) for image in images]


def test_explain_run_gives_reasons_plots_and_values(sweep_directory, claims_path, run_explain):
    run = sweep_directory / "model=rf"
    exit_code, output = run_explain(run, claims_path, "--id", "7")
    assert exit_code == 0
    assert output.index(f"{MARKUP} = {LEVEL}") < output.index(f"{FORMULA} = 1.5")
    assert "Optimistic" in output

    values = json.loads((run / "explanations" / "claim-0007.json").read_text())
    (run_values,) = values["runs"]
    scored = fraudlab.load(run).score(claims_path).iloc[7]
    assert (values["row"], values["optimistic"], run_values["decision"]) == (
        7,
        True,
        scored["decision"],
    )
    for name in ("score", "probability"):
        assert run_values[name] == pytest.approx(scored[name], abs=1e-6)

    page = (run / "explanations" / "claim-0007.html").read_text()
    assert json.loads(re.search(r'id="data">(.*?)</script>', page)[1]) == values
    assert MARKUP not in page
    assert LEVEL not in page
    *attribution_plots, draws_plot = extract_svg_texts(page)
    assert len(attribution_plots) == 3
    assert all(f"{FORMULA} = 1.5" in text and "Optimistic" in text for text in attribution_plots)
    assert "score of a draw" in draws_plot


def test_explain_sweep_compares_best_runs(sweep_directory, claims_path, run_explain, tmp_path):
    exit_code, output = run_explain(
        sweep_directory, claims_path, "--row", 7, "--runs", 2, "-o", tmp_path / "page.html"
    )
    embedded_json = re.search(r'id="data">(.*?)</script>', (tmp_path / "page.html").read_text())[1]
    run_names = [run_values["run"] for run_values in json.loads(embedded_json)["runs"]]
    metrics = {
        run.parent.name: json.loads(run.read_text())
        for run in sweep_directory.glob("*/metrics.json")
    }
    worst = min(metrics, key=lambda run: metrics[run]["deciding_auroc"])
    assert exit_code == 0
    assert {*run_names} == {*metrics} - {worst}
    assert "--runs" in output
    assert all(
        run in extract_svg_texts((tmp_path / "page.html").read_text())[0] for run in run_names
    )


def test_explain_writes_only_the_named_file(sweep_directory, claims_path, run_explain, tmp_path):
    arguments = [sweep_directory / "model=logistic", claims_path, "--row", 7, "-o"]
    page_path = tmp_path / "case.html"
    json_path = tmp_path / "case.json"
    json_path.write_text("case notes")
    assert run_explain(*arguments, page_path)[0] == 0
    assert {*tmp_path.iterdir()} == {page_path, json_path}
    assert run_explain(*arguments, json_path)[0] == 1
    assert json_path.read_text() == "case notes"

    assert run_explain(*arguments, json_path, "--force")[0] == 0
    assert run_explain(*arguments, json_path)[0] == 0
    embedded_json = re.search(r'id="data">(.*?)</script>', page_path.read_text())[1]
    assert json.loads(json_path.read_text()) == json.loads(embedded_json)


def test_explain_keeps_edited_default_outputs(sweep_directory, claims_path, run_explain, tmp_path):
    run_directory = shutil.copytree(sweep_directory / "model=logistic", tmp_path / "run")
    arguments = [run_directory, claims_path, "--row", 7]
    assert run_explain(*arguments)[0] == run_explain(*arguments)[0] == 0
    for name in ("claim-0007-figures/force.svg", "claim-0007.json", "claim-0007.html"):
        path = run_directory / "explanations" / name
        path.write_text("edited")
        exit_code, output = run_explain(*arguments)
        assert (exit_code, path.read_text()) == (1, "edited")
        assert f"{path} exists" in output
    assert run_explain(*arguments, "--force")[0] == 0
    assert "<html" in path.read_text()


def test_explain_notes_unseen_level_and_damaged_run(sweep_directory, run_explain, tmp_path):
    copy_directory = shutil.copytree(sweep_directory, tmp_path / "sweep")
    (copy_directory / "model=gbm" / "model" / "scorer.json").write_text("{")
    pd.DataFrame({MARKUP: ["Nobody"], FORMULA: [0]}).to_csv(tmp_path / "one.csv", index=False)
    exit_code, output = run_explain(copy_directory, tmp_path / "one.csv")
    assert exit_code == 0
    assert "model=gbm" in output
    assert "'Nobody'" in output
    assert (copy_directory / "explanations" / "row-0.html").is_file()


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ([], "--id"),
        (["--id", "9000"], "'9000'"),
        (["--row", "800"], "799"),
        (["--row", "-1"], "799"),
        (["--row", "1", "--id", "1"], "--id"),
        (["--row", "1", "--runs", "0"], "--runs"),
        (["--row", "1", "-o", "claims.csv"], ".html"),
    ],
)
def test_explain_rejects_invalid_arguments(
    sweep_directory, claims_path, run_explain, arguments, expected_text
):
    exit_code, output = run_explain(sweep_directory, claims_path, *arguments)
    assert exit_code == 1
    assert expected_text in output


def test_explain_rejects_duplicate_or_missing_id(
    sweep_directory, claims_path, run_explain, tmp_path
):
    frame = pd.read_csv(claims_path, dtype=str).iloc[[3, 4, 3]]
    frame.to_csv(tmp_path / "duplicates.csv", index=False)
    frame.drop(columns="Claim").to_csv(tmp_path / "no_ids.csv", index=False)
    assert "0, 2" in run_explain(sweep_directory, tmp_path / "duplicates.csv", "--id", "0003")[1]
    assert "'Claim'" in run_explain(sweep_directory, tmp_path / "no_ids.csv", "--id", "0003")[1]
