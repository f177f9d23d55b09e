import io
import re
import sys
from collections import defaultdict

from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.console import Console
from fraudlab.runs.progress import track_progress


def test_console_escapes_control_characters_and_markup(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    name = "[/b]\x1b]0;a\x07\x9b\u202e\rz"
    escaped_name = r"[/b]\x1b]0;a\x07\x9b\u202e\rz"
    console = Console()

    def count_escaped_names():
        output = "".join(capsys.readouterr())
        assert not re.search("\x1b]|[\x07\x9b\u202e]", output)
        return output.count(escaped_name)

    console.print_table(name, [name], [[name]])
    assert count_escaped_names() == 3
    result = RunResult(name, {}, notes=(name,), error=f"Traceback\n{name}")
    console.print_sweep_summary(tmp_path, [result])
    assert count_escaped_names() == 3
    with console.show_spinner(name):
        pass
    assert count_escaped_names() >= 1
    with track_progress(console, {name: 1}) as progress:
        progress.report_progress(name, 0.5)
    assert count_escaped_names() >= 1


def test_print_table_escapes_characters_that_the_stream_rejects(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(sys, "stdout", stream)
    Console().print_table("Résumé", ["Société"], [["–"]])
    assert rb"Soci\xe9t\xe9" in stream.buffer.getvalue()


def test_print_results_without_labels_prints_nothing(capsys):
    Console().print_results([RunResult("model=som", {}, metrics=defaultdict(lambda: None))])
    assert capsys.readouterr().out == ""


def test_print_sweep_summary_prints_equivalent_notes_once(capsys, tmp_path):
    notes = (
        "Excluded 'closed': it is set for 40 of 41 training frauds.",
        "Excluded 'closed': it is set for 1,052 of 1,060 training frauds.",
        "Excluded 'paid': it is set for 40 of 41 training frauds.",
        "Fitted on 800 claims.",
        "Fitted on 900 claims.",
    )
    Console().print_sweep_summary(tmp_path, [RunResult("seed=0", {}, notes=notes)])
    output = capsys.readouterr().out
    assert [note in output for note in notes] == [True, False, True, True, True]
