"""Complete reports of real sweeps, including how a browser renders them."""

import csv
import re
import shutil
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.cli import main
from fraudlab.report import find_sweep_directory

HTML_COLUMN = "<img src=x>"
MATHTEXT_COLUMN = r"$\frac{x$ & y_1"
HTML_LEVEL = "</script><b>"
LATEX_LEVEL = r"\input{x} 5%"
FORMULA_LEVEL = "=1+1"


@pytest.fixture(scope="module")
def sweep_directory(tmp_path_factory):
    """A grid over two seeds in which some runs fail, on a table whose names look like markup."""
    output_directory = tmp_path_factory.mktemp("report")
    rng = np.random.default_rng(0)
    is_at_fault = rng.random(800) < 0.4
    amounts = rng.normal(size=800).round(2)
    claims = pd.DataFrame(
        {
            HTML_COLUMN: np.where(is_at_fault, HTML_LEVEL, "Третье лицо"),
            MATHTEXT_COLUMN: amounts,
            "<i>sex": rng.choice([HTML_LEVEL, LATEX_LEVEL, FORMULA_LEVEL], 800),
            "fraud": np.int8(rng.logistic(size=800) < 4 * is_at_fault + amounts - 4),
        }
    )
    claims_path = output_directory / "claims.csv"
    claims.to_csv(claims_path, index=False)
    overrides = ["dataset=file", f"dataset.path={claims_path}", "dataset.target=fraud"]
    overrides += ["dataset.protected=['<i>sex']", "dataset.name='<b>ours'"]
    overrides += ["model=rf", "model.trees=20", "model.max_depth=2,4", "seed=0,1"]
    overrides += ["sampling=smote", "sampling.neighbours=3,5,700"]
    overrides += [f"output_dir={output_directory}", "mlflow.enabled=false", "workers=1"]
    assert main(["run", "-m", *overrides]) == 1
    claims_path.unlink()
    (report_path,) = output_directory.glob("*/report.html")
    return report_path.parent


@pytest.fixture(scope="module")
def browser_session(sweep_directory):
    """The page, opened outside its directory, with its console errors and requested URLs."""
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium_path = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium_path is None:
        pytest.skip("there is no chromium on PATH")
    page_path = shutil.copy(sweep_directory / "report.html", sweep_directory.parent / "copy.html")
    errors, urls = [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium_path)
        page = browser.new_page(offline=True)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(page_path.as_uri(), timeout=0)
        page.set_default_timeout(300_000)
        yield page, errors, [url for url in urls if url != page_path.as_uri()]
        browser.close()


def read_figure_text(sweep_directory):
    html = (sweep_directory / "report.html").read_text()
    documents = map(b64decode, re.findall(r"svg\+xml;base64,([\w+/=]+)", html))
    return "\n".join(text for svg in documents for text in ElementTree.fromstring(svg).itertext())


def test_write_report_page_opens_without_errors_or_requests(browser_session):
    page, errors, urls = browser_session
    image_widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(image_widths) > 10
    assert all(image_widths)
    assert errors == []
    assert [url for url in urls if not url.startswith("data:")] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_write_report_escapes_names_in_html(browser_session):
    page, _, _ = browser_session
    text = page.text_content("body")
    for name in (HTML_COLUMN, MATHTEXT_COLUMN, HTML_LEVEL, LATEX_LEVEL, "<i>sex", "<b>ours"):
        assert name in text
    assert page.locator("b, i, img[src=x]").count() == 0


def test_write_report_table_sorts_numerically_on_click(browser_session):
    page, errors, _ = browser_session
    table = page.locator("table").first
    column_index = table.locator("th").all_text_contents().index("AUPRC")

    def click_and_read_column():
        table.locator("th").nth(column_index).dispatch_event("click")
        cells = table.locator(f"td:nth-child({column_index + 1})")
        return cells.evaluate_all("cells => cells.map(cell => +cell.dataset.value)")

    values = click_and_read_column()
    assert len(set(values)) == 4
    assert values == sorted(values, reverse=True)
    assert click_and_read_column() == sorted(values)
    assert errors == []


def test_write_report_escapes_names_in_figures_latex_and_csv(sweep_directory):
    figure_text = read_figure_text(sweep_directory)
    assert f"{HTML_COLUMN} = {HTML_LEVEL}" in figure_text
    assert MATHTEXT_COLUMN in figure_text
    latex = (sweep_directory / "tables" / "fairness.tex").read_text()
    assert r"\textbackslash{}input\{x\} 5\%" in latex
    assert r"\input" not in latex
    with (sweep_directory / "tables" / "fairness.csv").open() as file:
        group_names = [row["Group"] for row in csv.DictReader(file)]
    assert sorted(group_names) == sorted([HTML_LEVEL, LATEX_LEVEL, f"'{FORMULA_LEVEL}"])


def test_write_report_tables_match_summary_csv(sweep_directory):
    keys = ["model.max_depth", "sampling.neighbours"]
    summary = pd.read_csv(sweep_directory / "summary.csv").query("status == 'finished'")
    expected = summary.groupby(keys)[["validation_auroc", "auroc", "auprc"]].mean()
    table = pd.read_csv(sweep_directory / "tables" / "setups.csv").set_index(keys)
    assert table.index[0] == expected["validation_auroc"].idxmax()
    metrics = table.loc[expected.index, ["Validation AUROC", "AUROC", "AUPRC"]]
    assert metrics.to_numpy() == pytest.approx(expected.to_numpy())
    fairness = pd.read_csv(sweep_directory / "tables" / "fairness.csv")
    assert fairness.eval("`Flagged low` < Flagged < `Flagged high`").all()
    assert "4 of 12 runs" in (sweep_directory / "report.html").read_text()


def test_write_report_without_data_reproduces_page(sweep_directory, tmp_path):
    ignore_rendered = shutil.ignore_patterns("report.html", "figures", "tables", "model")
    copy = shutil.copytree(sweep_directory, tmp_path / "copy", ignore=ignore_rendered)
    assert main(["report", str(next(copy.glob("*/run.json")).parent)]) == 0
    html = (copy / "report.html").read_text()
    assert html == (sweep_directory / "report.html").read_text()
    listed_files = set(re.findall(r'"files">(\S+)\.(\w+), \.(\w+)', html))
    assert len(listed_files) > 20
    for stem, *extensions in listed_files:
        assert all((copy / f"{stem}.{extension}").is_file() for extension in extensions)


@pytest.mark.parametrize("file_name", ["roc.pdf", "shap_summary.pdf"], ids=["latin", "cyrillic"])
def test_write_report_pdf_embeds_truetype_font(sweep_directory, file_name):
    pdf = (sweep_directory / "figures" / file_name).read_bytes()
    assert b"/Type3" not in pdf  # which journals reject
    assert b"/FontFile2" in pdf
    assert b"LastResort" not in pdf  # the font of missing glyphs


def test_write_report_without_labels_shows_no_auroc(quick_overrides):
    overrides = ["dataset=red_flags", "dataset.target=none", "model=som", "model.epochs=5"]
    summary = fraudlab.run([*quick_overrides, *overrides, "model.size=4"], quiet=True)
    run_directory = summary["folder"][0]
    assert main(["report", str(run_directory)]) == 0
    html = (run_directory.parent / "report.html").read_text()
    assert '<span class="tag">Labels</span>' in html
    assert "AUROC" not in re.sub(r'src="[^"]*"', "", html)


def test_find_sweep_directory_missing_directory(tmp_path):
    with pytest.raises(fraudlab.UserError, match="no_such_sweep"):
        find_sweep_directory(tmp_path / "no_such_sweep")


def test_find_sweep_directory_parent_names_latest_sweep(sweep_directory):
    with pytest.raises(fraudlab.UserError, match=re.escape(sweep_directory.name)):
        find_sweep_directory(sweep_directory.parent)
