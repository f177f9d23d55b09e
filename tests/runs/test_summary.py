from fraudlab.persistence.run_directory import RunResult
from fraudlab.runs.summary import build_summary_rows, write_csv


def test_write_csv_escapes_formulas(tmp_path):
    path = tmp_path / "summary.csv"
    write_csv(path, [{"=name": "=1+1", "number": "-1.5", "value": -2}])
    assert path.read_text() == "'=name,number,value\n'=1+1,-1.5,-2\n"


def test_build_summary_rows_prefixes_setting_named_like_metric():
    result = RunResult("threshold=fixed", {"threshold": "fixed"}, metrics={"threshold": 0.2})
    (row,) = build_summary_rows([result])
    assert (row["setting.threshold"], row["threshold"]) == ("fixed", 0.2)
