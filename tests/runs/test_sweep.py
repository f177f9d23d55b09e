import errno
import os
import shutil

import pandas as pd
import pytest

import fraudlab
from fraudlab.data.synthetic import generate_claims as generate_synthetic_claims
from fraudlab.errors import UserError
from fraudlab.runs import fold_cache, run_writer

GRID = ("model=logistic", "sampling=none,smote")


@pytest.fixture
def fitted_specs(monkeypatch):
    """The spec of every fit of a tested fold that did not come from the cache."""
    specs = []
    fit_pipeline = fold_cache.fit_pipeline

    def record_fit(spec, table, fold, context):
        if len(fold.test):
            specs.append(spec)
        return fit_pipeline(spec, table, fold, context)

    monkeypatch.setattr(fold_cache, "fit_pipeline", record_fit)
    return specs


def test_run_sweep_reuses_cached_fits(run_synthetic, fitted_specs):
    first = run_synthetic(*GRID)
    assert len(fitted_specs) == 2
    shutil.rmtree(first.folder[1])
    assert run_synthetic(*GRID).equals(first)
    fixed = run_synthetic(*GRID, "threshold=fixed", "threshold.value=0.2")
    assert len(fitted_specs) == 2
    assert fixed.threshold.tolist() == [0.2, 0.2]
    assert fixed.auroc.equals(first.auroc)


def test_run_sweep_refits_after_changed_setting_or_without_cache(run_synthetic, fitted_specs):
    directories = [
        run_synthetic("model=logistic", *overrides).folder[0]
        for overrides in ([], ["model.l2=1"], ["cache=false"])
    ]
    assert len(fitted_specs) == len(set(directories)) == 3
    assert all((directory / "metrics.json").is_file() for directory in directories)


def test_run_sweep_refits_after_changed_file(quick_overrides, fitted_specs, tmp_path):
    path = tmp_path / "claims.csv"
    claims, _ = generate_synthetic_claims(800)
    overrides = [*quick_overrides, "model=logistic", "dataset=oracle", f"dataset.path={path}"]
    for age, expected_fit_count in ((30, 1), (30, 1), (31, 2)):
        claims.loc[0, "Age"] = age
        claims.to_csv(path, index=False)
        fraudlab.run(overrides, quiet=True)
        assert len(fitted_specs) == expected_fit_count


def test_run_sweep_repeats_run_after_change_to_dropped_dates(run_on_claims, generate_claims):
    claims = generate_claims(600)
    reversed_claims = claims.assign(claim_date=claims.claim_date.to_numpy()[::-1])
    overrides = "model=logistic dataset.drop=[claim_date]"
    first_directory = run_on_claims(claims, overrides).folder[0]
    assert run_on_claims(reversed_claims, overrides).folder[0] != first_directory


@pytest.mark.parametrize(
    ("overrides", "expected_names"),
    [
        ("dataset.sheet=1,2", ["model=logistic"]),
        ("dataset.day_first=true,false seed=0,1", ["seed=0", "seed=1"]),
        ("dataset.drop=[x0],[x1]", ["dataset.drop=[x0]", "dataset.drop=[x1]"]),
    ],
)
def test_run_sweep_merges_only_equal_tables(
    run_on_claims, generate_claims, overrides, expected_names
):
    claims = generate_claims(600).drop(columns="claim_date")
    assert run_on_claims(claims, f"model=logistic {overrides}").run.tolist() == expected_names


def test_run_sweep_continues_after_failed_run(run_synthetic):
    summary = run_synthetic("model=logistic", "sampling=smote", "sampling.neighbours=500,5")
    assert summary.status.tolist() == ["failed", "finished"]
    assert "sampling.neighbours" in summary.error[0]
    sweep_directory = summary.folder[1].parent
    assert pd.read_csv(sweep_directory / "summary.csv").error[0] == summary.error[0]
    assert [path.name for path in sweep_directory.glob("*/")] == [summary.run[1]]


def test_run_sweep_continues_after_system_exit(run_synthetic, fault_injector):
    overrides = fault_injector.make_overrides("exit", "none")
    summary = run_synthetic(*overrides, config_dir=fault_injector.config_directory)
    assert summary.status.tolist() == ["failed", "finished"]
    assert "fault_injection.py" in summary.error[0]
    assert summary.error[0].endswith("SystemExit: 0")


def test_run_sweep_stops_on_full_disk_and_resumes(run_synthetic, fitted_specs, monkeypatch):
    def write_partial_file(path, *arguments):
        path.write_text("partial")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(run_writer, "_write_predictions", write_partial_file)
        with pytest.raises(UserError, match="fraudlab cache --clear"):
            run_synthetic(*GRID)
    assert len(fitted_specs) == 1
    assert run_synthetic(*GRID).status.tolist() == ["finished"] * 2
    assert len(fitted_specs) == 2


def test_run_sweep_keeps_damaged_run_directory(run_synthetic):
    directory = run_synthetic("model=logistic").folder[0]
    (directory / "run.json").write_text("")
    with pytest.raises(UserError) as raised:
        run_synthetic("model=logistic")
    assert str(directory) in str(raised.value)
    assert (directory / "metrics.json").is_file()
