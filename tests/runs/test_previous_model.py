"""Refits on labels that the previous model's decisions selected."""

import json

import pandas as pd
import pytest

import fraudlab
from fraudlab.cli import main

SELECTIONS = {
    "zeros": lambda claims, is_examined: claims.assign(fraud=claims.fraud * is_examined),
    "blanks": lambda claims, is_examined: claims.assign(fraud=claims.fraud.where(is_examined)),
    "omitted": lambda claims, is_examined: claims[is_examined],
}


@pytest.fixture
def earlier(generate_claims):
    return generate_claims(5000)


@pytest.fixture
def later(generate_claims):
    return generate_claims(2000, seed=1, start="2021-10-01")


@pytest.fixture
def first_run(run_on_claims, earlier):
    return run_on_claims(earlier, "model=gbm").folder[0]


@pytest.fixture
def refit(quick_overrides, tmp_path):
    def refit(run_directory, claims, *overrides):
        path = tmp_path / "to_date.csv"
        claims.to_csv(path, index=False)
        existing = {*tmp_path.glob("out/*/refit")}
        if main(["refit", str(run_directory), str(path), *quick_overrides, *overrides]):
            return None
        (new_directory,) = {*tmp_path.glob("out/*/refit")} - existing
        return new_directory

    return refit


def select_labels(run_directory, claims, selection):
    is_examined = fraudlab.load(run_directory).score(claims, reasons=0).decision == "investigate"
    return SELECTIONS[selection](claims, is_examined)


def count_used_claims(run_directory):
    return json.loads((run_directory / "run.json").read_text())["data"]["claims"]


@pytest.mark.parametrize("selection", SELECTIONS)
def test_refit_sets_selected_labels_aside(
    first_run, earlier, later, refit, generate_claims, selection, capsys
):
    selected = select_labels(first_run, later, selection)
    notes = " ".join(fraudlab.load(first_run).score(selected).attrs["notes"])
    assert "No metrics" in notes
    assert "AUROC" not in notes

    second_run = refit(first_run, pd.concat([selected, earlier]))

    assert count_used_claims(second_run) == 5000
    assert f"and set aside {len(selected):,}" in capsys.readouterr().out
    assert json.loads((second_run / "metrics.json").read_text())["auroc"] < 0.85
    future = generate_claims(10_000, seed=2, start="2022-07-01")
    decision = fraudlab.load(second_run).score(future, reasons=0).decision
    assert 0 < (decision[future.fraud == 1] == "clear").mean() <= 0.05
    assert (decision == "investigate").mean() == pytest.approx(0.05, abs=0.02)


def test_refit_uses_complete_labels(first_run, earlier, later, refit):
    assert count_used_claims(refit(first_run, pd.concat([earlier, later]))) == 7000
    assert count_used_claims(refit(first_run, later)) == 2000


def test_refit_refuses_only_selected_labels_unless_overridden(first_run, later, refit, capsys):
    selected = select_labels(first_run, later, "zeros")
    assert refit(first_run, selected) is None
    assert "previous_model=null" in capsys.readouterr().err
    assert count_used_claims(refit(first_run, selected, "previous_model=null")) == 2000


def test_second_refit_detects_both_selected_periods(
    first_run, earlier, later, refit, generate_claims
):
    history = pd.concat([earlier, select_labels(first_run, later, "zeros")])
    second_run = refit(first_run, history)
    latest = select_labels(second_run, generate_claims(2000, seed=2, start="2022-07-01"), "zeros")
    assert count_used_claims(refit(second_run, pd.concat([history, latest]))) == 5000


def test_refit_detects_selection_without_a_model_column(first_run, earlier, later, refit):
    history = pd.concat([earlier, select_labels(first_run, later, "zeros")])
    assert 4500 < count_used_claims(refit(first_run, history.drop(columns="x2"))) <= 5000


def test_refit_clears_no_more_while_cleared_claims_are_unexamined(first_run, earlier, later, refit):
    is_cleared = fraudlab.load(first_run).score(later, reasons=0).decision == "clear"
    history = pd.concat([earlier, SELECTIONS["zeros"](later, ~is_cleared)])
    model = fraudlab.load(refit(first_run, history, "triage.missed=0.2"))
    assert 0 < (model.score(later).decision == "clear").mean() <= is_cleared.mean() + 0.03


def test_run_with_previous_model_sets_selected_labels_aside(
    first_run, earlier, later, run_on_claims
):
    history = pd.concat([earlier, select_labels(first_run, later, "zeros")])
    summary = run_on_claims(history, f'model=logistic previous_model="{first_run}"')
    assert count_used_claims(summary.folder[0]) == 5000


def test_refit_sets_small_selected_batches_aside(first_run, earlier, later, refit):
    is_examined = fraudlab.load(first_run).score(later[:100], reasons=0).score.rank() > 80
    history = pd.concat([earlier, SELECTIONS["zeros"](later[:100], is_examined)])
    assert count_used_claims(refit(first_run, history)) == 5000


def test_refit_recognises_revised_claims_of_an_overfitted_model(
    run_on_claims, earlier, later, refit
):
    first_run = run_on_claims(earlier, "model=rf model.min_rows=1 model.trees=30").folder[0]
    history = pd.concat([earlier.assign(x0=earlier.x0 + 0.001), later])
    assert count_used_claims(refit(first_run, history)) == 7000
