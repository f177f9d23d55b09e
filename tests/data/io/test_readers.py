import gzip
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from fraudlab.data.dataset import Dataset
from fraudlab.data.io import limits
from fraudlab.data.io.readers import read_frame
from fraudlab.errors import UserError


def test_read_file_clean_csv(claim_rows, write_rows, load_file):
    table = load_file(write_rows(claim_rows))
    assert table.get_field("amount").get_values().tolist() == [row[2] for row in claim_rows[1:]]
    assert table.get_field("city").levels == ("Bern", "None", "Zürich")
    assert table.get_texts("claim_id", slice(2)) == ["00001", "00002"]
    assert (table.id_column, table.notes, table.labels.sum()) == ("claim_id", (), 15)


def test_read_file_detects_format_from_content(
    write_workbook, claim_rows, write_rows, load_file, assert_clean, tmp_path
):
    frame = pd.DataFrame(claim_rows[1:], columns=claim_rows[0])
    assert_clean(Dataset(target="fraud").table_of(frame))
    assert_clean(Dataset(target="fraud").table_of(frame.astype({"city": "category"})))
    frame.sample(frac=1, random_state=0).sort_index().to_parquet(tmp_path / "a.csv", index=True)
    assert_clean(load_file(tmp_path / "a.csv"))
    assert_clean(load_file(write_workbook(tmp_path / "b.csv", claims=claim_rows)))
    (tmp_path / "c.csv").write_bytes(gzip.compress(write_rows(claim_rows).read_bytes()))
    assert_clean(load_file(tmp_path / "c.csv"))


def test_read_frame_mixed_and_missing_values(make_table):
    mixed = [1.5, "2.5", None, pd.NA, 4, np.nan, pd.NaT, 7.25]
    table = make_table({"a": pd.Series(mixed, dtype=object), "b": pd.array([1, None] * 4, "Int8")})
    expected = [1.5, 2.5, np.nan, np.nan, 4, np.nan, np.nan, 7.25]
    np.testing.assert_array_equal(table.get_field("a").get_values(), expected)
    np.testing.assert_array_equal(table.get_field("b").get_values(), [1, np.nan] * 4)


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        (b"", "is empty"),
        (b"a,b,fraud\n", "no rows"),
        (b"PK\x03\x04 truncated", "cannot be read as a workbook"),
        (b"<html><table><tr><td>fraud", "holds HTML"),
        (b'[{"fraud": 1}]', "or JSON"),
        (b"PAR1 truncated", "damaged Parquet"),
        (b"\x1f\x8b truncated", "damaged gzip"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not text"),
    ],
)
def test_read_file_invalid_content(load_file, tmp_path, content, pattern):
    (tmp_path / "claims.csv").write_bytes(content)
    with pytest.raises(UserError, match=pattern):
        load_file(tmp_path / "claims.csv")


def test_read_file_invalid_path(load_file, tmp_path):
    with pytest.raises(UserError, match=r"There is no file .*absent\.csv"):
        load_file(tmp_path / "absent.csv")
    with pytest.raises(UserError, match="Cannot read"):
        load_file(tmp_path)


def test_read_file_past_limit(write_rows, load_file, tmp_path):
    with pytest.raises(UserError, match="more than 2,000 columns"):
        load_file(write_rows([["fraud", *(f"c{i}" for i in range(2000))], [0] * 2001]))
    (tmp_path / "long.csv").write_bytes(b"a,fraud\n" + b"1,0\n" * (limits.MAX_ROWS + 1))
    with pytest.raises(UserError, match="more than 5,000,000 rows"):
        load_file(tmp_path / "long.csv")


def test_read_file_imports_no_modelling_library(claim_rows, write_rows):
    script = """
import sys
import numpy as np
from fraudlab.data.dataset import File
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.scoring.input import ScoringInput
table = File(path=sys.argv[1], target="fraud", time="reported").load()
preprocessor = Preprocessor.fit(table, np.arange(len(table)))
ScoringInput.from_source(preprocessor, sys.argv[1]).claims()
print(*{"sklearn", "scipy", "torch"} & sys.modules.keys())
"""
    command = [sys.executable, "-c", script, write_rows(claim_rows)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.stdout.strip(), process.stderr) == ("", "")


@pytest.mark.parametrize(
    ("chunk", "pattern"),
    [(b"1,0\n", "5,000,000 rows"), (b"1,0,", "2,000 columns"), (b"xxxx", "200,000,000 bytes")],
)
def test_read_file_gzip_past_limit(read_rows, tmp_path, monkeypatch, chunk, pattern):
    monkeypatch.setattr(limits, "MAX_BYTES", 200_000_000)
    (path := tmp_path / "claims.csv.gz").write_bytes(gzip.compress(chunk * 2**20) * 60)
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=pattern):
            read_rows(path)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 120_000_000


def test_read_file_gzip_with_high_ratio(read_rows, tmp_path):
    text = b"note,fraud\n" + (b"x" * 997 + b",0\n") * 20_000 + b"last,1\n"
    (path := tmp_path / "claims.csv.gz").write_bytes(gzip.compress(text))
    rows = read_rows(path)
    assert (len(rows), rows[-1]) == (20_002, ["last", "1"])


def test_read_frame_lone_surrogate():
    frame = pd.DataFrame({"city": pd.Series(["Z\udcfcrich", "Bern"], dtype=object)})
    assert read_frame(frame, "frame").columns["city"].get_texts().to_pylist() == ["Z?rich", "Bern"]
