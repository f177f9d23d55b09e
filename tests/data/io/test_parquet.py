import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fraudlab.errors import UserError


def make_arrow_table(rows):
    return pa.table(list(map(list, zip(*rows[1:], strict=True))), names=rows[0])


def test_read_file_int96_timestamps(claim_rows, load_file, tmp_path):
    dates = [datetime.datetime(year, 12, 31) for year in (9999, 1, *range(1970, 2028))]
    table = make_arrow_table(claim_rows).append_column("end_date", pa.array(dates))
    pq.write_table(table, tmp_path / "claims.parquet", use_deprecated_int96_timestamps=True)
    days = load_file(tmp_path / "claims.parquet").get_field("end_date").get_values()
    np.testing.assert_array_equal(days[:4], [np.nan, np.nan, 364, 729])


def test_read_file_parquet_duplicate_names(read_rows, make_note_rows, load_file, tmp_path):
    rows = make_note_rows()
    rows[0][2] = "age"
    pq.write_table(make_arrow_table(rows), path := tmp_path / "claims.parquet")
    assert read_rows(path) == [["claim_id", "note", "age", "age_2", "fraud"], *rows[1:]]
    with pytest.raises(UserError, match="two columns called 'age'"):
        load_file(path)


def test_read_file_parquet_directory(claim_rows, load_file, assert_clean, tmp_path):
    table = make_arrow_table(claim_rows)
    for index in range(12):
        part = table.slice(5 * index, 5)
        if index % 2:
            part = part.select(claim_rows[0][::-1]).set_column(
                2, "age", part["age"].cast(pa.int32())
            )
        pq.write_table(part, tmp_path / f"part-{index}.parquet")
    pq.write_table(table.slice(0, 0), tmp_path / "part-12.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".part-0.parquet.crc").write_bytes(b"crc")
    (tmp_path / "clean.csv").rename(tmp_path / "_clean.csv")
    assert_clean(load_file(tmp_path))


def test_read_file_partitioned_parquet_directory(read_rows, make_note_rows, tmp_path):
    rows = make_note_rows()
    for index, row in enumerate(rows[1:]):
        row[1] = ["007", "a/b c", None][index % 3]
    pq.write_to_dataset(make_arrow_table(rows), tmp_path, partition_cols=["note", "fraud"])
    header, *claims = read_rows(tmp_path)
    assert header == ["claim_id", "amount", "age", "note", "fraud"]
    assert sorted(claims) == [[row[0], *row[2:4], row[1] or "", row[4]] for row in rows[1:]]


@pytest.mark.parametrize(
    ("create_entry", "pattern"),
    [
        (lambda path: (path / "_delta_log").mkdir(), "Delta Lake"),
        (lambda path: (path / "b.csv").write_text("fraud\n1\n"), r"'b\.csv' is not one"),
        (lambda path: (path / "b").write_bytes(b"PAR1 truncated"), "/b is a damaged Parquet"),
        (lambda path: pq.write_table(pa.table({"x": [1]}), path / "b"), "different tables"),
        (lambda path: pq.write_table(pa.table({"fraud": ["Y"]}), path / "b"), "incompatible"),
    ],
)
def test_read_file_invalid_parquet_directory(read_rows, tmp_path, create_entry, pattern):
    pq.write_table(pa.table({"fraud": [0, 1]}), tmp_path / "a.parquet")
    create_entry(tmp_path)
    with pytest.raises(UserError, match=pattern):
        read_rows(tmp_path)
