import re

from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs import progress
from fraudlab.runs.console import Console


def test_report_result_excludes_start_up_from_remaining_time(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(progress.time, "monotonic", lambda: now)
    with progress.track_progress(Console(), {f"seed={seed}": 10 for seed in range(4)}) as display:
        now = 100
        display.report_progress("seed=0", 0.5)
        now = 105
        display.report_result(RunResult("seed=0", {}, metrics={"auroc": 0.75}))
    assert capsys.readouterr().out == "[1/4] seed=0: AUROC 0.750 (about 30 s left)\n"


def test_report_result_without_labels(capsys):
    with progress.track_progress(Console(), {"model=som": 10}) as display:
        display.report_result(RunResult("model=som", {}, metrics={"auroc": None}))
    assert re.fullmatch(r"\[1/1\] model=som: done \(.* in total\)\n", capsys.readouterr().out)
