import json

import numpy as np
import pandas as pd
import pytest

from fraudlab.evaluation.curves import compute_auroc
from fraudlab.persistence.run_directory import RunResult, SweepRecord
from fraudlab.report.blocks import Collapsible, MetricTiles, Statement
from fraudlab.report.sections.summary import build_summary_section
from fraudlab.runs.comparison import build_comparison_groups
from fraudlab.runs.loader import StoredRun, SweepResults

LABELS = np.int8(np.arange(400) < 80)


def make_scores(separation, seed=0):
    return separation * LABELS + np.random.default_rng(seed).normal(size=400)


@pytest.fixture
def make_run(tmp_path):
    """Return a function that makes a run with the given test scores. Each seed is another split."""

    def make_run(model, validation_auroc, scores, *, seed=0, labels=LABELS, decide_on="validation"):
        name = f"{model}-{seed}"
        predictions_path = tmp_path / f"{name}.parquet"
        predictions = pd.DataFrame({"label": labels, "score": scores, "flagged": scores > 1})
        predictions.assign(row=seed + np.arange(400), fold=0, part="test").to_parquet(
            predictions_path
        )
        metrics = {"auroc": compute_auroc(labels, scores), "deciding_auroc": validation_auroc}
        choices = {"model": model, "uq": "own", "sampling": "none", "selection": "none"}
        return StoredRun(
            result=RunResult(name, {"model": model, "seed": str(seed)}, metrics=metrics),
            directory=tmp_path / name,
            predictions_path=predictions_path,
            config={"seed": seed, "choices": choices, "protocol": {"decide_on": decide_on}},
            record={"data": {"fingerprint": "table", "claims": 2000}},
        )

    return make_run


@pytest.fixture
def build_blocks(tmp_path):
    def build_blocks(*runs, failures=(), status="finished"):
        results = SweepResults(tmp_path, SweepRecord("", "", True, status), runs, dict(failures))
        return build_summary_section(results, build_comparison_groups(results)).blocks

    return build_blocks


@pytest.fixture
def build_statements(build_blocks):
    def build_statements(*runs, **options):
        blocks = build_blocks(*runs, **options)
        return {block.tag: block for block in blocks if isinstance(block, Statement)}

    return build_statements


def test_build_summary_section_validation_winner_is_worse_on_test(make_run, build_statements):
    statements = build_statements(
        make_run("gbm", 0.7, make_scores(3)), make_run("rf", 0.8, make_scores(1))
    )
    assert statements["Winner"].headline.startswith("model=rf")
    assert "validation AUROC of 2 runs" in statements["Winner"].headline
    assert statements["Comparison"].status == "warn"
    assert statements["Comparison"].detail.startswith("gbm.")


def test_build_summary_section_separates_similar_and_worse_runs(make_run, build_statements):
    comparison = build_statements(
        make_run("gbm", 0.9, make_scores(2)),
        make_run("rf", 0.8, make_scores(2, seed=1)),
        make_run("som", 0.7, make_scores(0.3)),
    )["Comparison"]
    assert "1 of the 2 other runs" in comparison.headline
    assert comparison.detail.startswith("rf.")
    assert "better than 1 run" in comparison.detail
    assert "2 comparisons" in comparison.detail


@pytest.mark.parametrize(
    ("baseline_scores", "expected_status"),
    [(make_scores(0.5), "good"), (make_scores(1.5, seed=1), "warn"), (make_scores(3), "bad")],
)
def test_build_summary_section_compares_baseline_on_test_rows(
    baseline_scores, expected_status, make_run, build_statements
):
    baseline = build_statements(
        make_run("gbm", 0.9, make_scores(1.5)), make_run("logistic", 0.8, baseline_scores)
    )["Baseline"]
    assert baseline.status == expected_status
    assert f"{compute_auroc(LABELS, baseline_scores):.3f}" in baseline.detail


def test_build_summary_section_tiles_hold_test_metrics(make_run, build_blocks):
    scores = make_scores(1.5)
    blocks = build_blocks(make_run("gbm", 0.9, scores))
    (tiles,) = (block for block in blocks if isinstance(block, MetricTiles))
    is_flagged = scores > 1
    for label, expected in {
        "Test AUROC": compute_auroc(LABELS, scores),
        "True positive rate": is_flagged[LABELS == 1].mean(),
        "False positive rate": is_flagged[LABELS == 0].mean(),
        "Precision": LABELS[is_flagged].mean(),
    }.items():
        low, high = tiles.cells[label].interval
        assert tiles.cells[label].value == pytest.approx(expected)
        assert low < expected < high


@pytest.mark.parametrize(
    ("separation", "labels", "expected_status"),
    [(0, LABELS, "warn"), (3, np.int8(np.arange(400) == 0), "warn"), (1, LABELS, "")],
    ids=["random scores", "one fraud", "informative scores"],
)
def test_build_summary_section_warns_unless_above_chance(
    separation, labels, expected_status, make_run, build_statements
):
    statements = build_statements(make_run("gbm", 0.9, make_scores(separation), labels=labels))
    assert statements["Threshold"].status == expected_status


def test_build_summary_section_reports_tie(make_run, build_statements):
    statements = build_statements(
        make_run("gbm", 0.8, make_scores(1)), make_run("rf", 0.8, make_scores(1))
    )
    assert statements["Winner"].headline.startswith("model=gbm is tied")


def test_build_summary_section_configuration_with_fewer_seeds_cannot_win(
    make_run, build_statements
):
    validation_aurocs = {"gbm": [0.9, 0.6, 0.6], "rf": [0.7, 0.8, 0.75], "som": [0.99]}
    runs = [
        make_run(model, auroc, make_scores(1, seed), seed=seed)
        for model, aurocs in validation_aurocs.items()
        for seed, auroc in enumerate(aurocs)
    ]
    statements = build_statements(*runs)
    assert statements["Winner"].headline.startswith("model=rf")
    for expected in ("0.750", "3 seeds", "1 configuration", "t-test over 3 splits"):
        assert expected in statements["Winner"].detail
    for expected in ("test 1 configuration", "1 comparison."):
        assert expected in statements["Comparison"].detail


def test_build_summary_section_names_study_winner(make_run, build_statements, tmp_path):
    (tmp_path / "study.json").write_text(json.dumps({"winner": "gbm-0"}))
    statements = build_statements(
        make_run("gbm", 0.7, make_scores(2)), make_run("rf", 0.9, make_scores(1))
    )
    assert statements["Winner"].headline == "The study selected model=gbm."


def test_build_summary_section_does_not_compare_groups(make_run, build_statements):
    statements = build_statements(
        make_run("gbm", 0.9, make_scores(2)), make_run("rf", 0.8, make_scores(1), decide_on="test")
    )
    assert "2 groups" in statements["Groups"].headline
    assert not {"Winner", "Comparison"} & statements.keys()


def test_build_summary_section_starts_with_failures(make_run, build_blocks, build_statements):
    run = make_run("gbm", 0.9, make_scores(2))
    first, second, *_ = build_blocks(run, failures={"rf": "error"}, status="running")
    assert (first.tag, second.tag) == ("Unfinished", "Failures")
    assert "1 of 2 runs" in second.headline
    assert build_statements(failures={"rf": "error"}).keys() == {"Failures"}


def test_build_summary_section_collapses_audit_notes(make_run, build_blocks, tmp_path):
    concerns = [
        {"severity": "serious", "message": "Paid leaks the label. Drop it."},
        {"severity": "note", "message": "Two claims are duplicates."},
    ]
    (tmp_path / "audit.json").write_text(json.dumps({"claims": {"concerns": concerns}}))
    *_, serious, notes = build_blocks(make_run("gbm", 0.9, make_scores(2)))
    assert serious == Statement("Serious: Paid leaks the label.", "Drop it.", "Audit", "bad")
    assert isinstance(notes, Collapsible)
