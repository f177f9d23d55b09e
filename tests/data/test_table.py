from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fraudlab.data.dataset import Dataset
from fraudlab.data.sources import CLAIMS_TABLE, DataFrameSource
from fraudlab.data.table_builder import build_table

DATES = pd.date_range("2023-11-20", periods=90)


class TwoTableSource:
    def __init__(self, payments):
        claims = pd.DataFrame({"x": np.arange(12) % 5, "fraud": np.arange(12) % 2})
        self.frames = {CLAIMS_TABLE: claims, "payments": pd.DataFrame({"amount": payments})}

    def read_tables(self):
        return {
            name: DataFrameSource(frame).read_tables()[CLAIMS_TABLE]
            for name, frame in self.frames.items()
        }


def test_fingerprint_depends_on_content_only(claim_rows, write_rows, load_file):
    original = load_file(write_rows(claim_rows)).fingerprint
    reordered = write_rows([row[::-1] for row in claim_rows], "reordered.csv", delimiter=";")
    assert load_file(reordered).fingerprint == original
    changes = [
        {"roles": {"age": "category"}},
        {"time": "reported"},
        {"group": "claim_id"},
        {"positive": "N"},
        {"drop": "age"},
    ]
    others = [load_file(write_rows(claim_rows), **settings).fingerprint for settings in changes]
    for column_index, value in [(2, 1.5), (4, "Bern"), (5, "N")]:
        claim_rows[1][column_index] = value
        others.append(load_file(write_rows(claim_rows)).fingerprint)
    assert len({original, *others}) == 9


def test_fingerprint_covers_a_dropped_date_and_label_times(make_table):
    table = make_table({"report_date": DATES}, drop="report_date")
    reversed_table = make_table({"report_date": DATES[::-1]}, drop="report_date")
    with_label_times = replace(table, label_times=DATES.to_numpy("datetime64[s]"))
    assert len({table.fingerprint, reversed_table.fingerprint, with_label_times.fingerprint}) == 3


def test_event_times_from_a_date_column(make_table):
    table = make_table({"loss": ["2024-02-29 14:30:07", "2024-03-05", ""] * 3}, time="loss")
    expected = np.array(["2024-02-29T14:30:07", "2024-03-05", "NaT"], "datetime64[s]")
    np.testing.assert_array_equal(table.event_times[:3], expected)


@pytest.mark.parametrize(("finer_parts", "max_error_days"), [(["day"], 0), (["week"], 3), ([], 16)])
def test_event_times_from_calendar_parts(make_table, finer_parts, max_error_days):
    parts = {"year": DATES.year, "month": DATES.strftime("%b"), "day": DATES.day}
    table = make_table(parts | {"week": (DATES.day + 6) // 7}, time=["year", "month", *finer_parts])
    errors = np.abs(table.event_times - DATES.to_numpy())
    assert errors.max() == np.timedelta64(max_error_days, "D")


@pytest.mark.parametrize("time", [None, "batch", "year"])
def test_event_times_without_a_calendar_time(make_table, time):
    table = make_table({"batch": np.arange(90) // 9, "year": DATES.year}, time=time)
    assert table.event_times is None


def test_build_table_parses_related_tables():
    settings = Dataset(target="fraud")
    table = build_table(settings, TwoTableSource(["1.5", "2.5"]))
    assert table.related_tables["payments"].get_field("amount").get_values().tolist() == [1.5, 2.5]
    assert table.fingerprint != build_table(settings, TwoTableSource(["1.5", "3.5"])).fingerprint
