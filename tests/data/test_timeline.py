import numpy as np
import pandas as pd
import pytest

from fraudlab.data.dataset import Dataset
from fraudlab.data.timeline import infer_timeline

DAYS = pd.date_range("2023-01-01", periods=200)


def make_dated_table(columns, **settings):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"amount": rng.random(200), "fraud": rng.random(200) < 0.3, **columns})
    return Dataset(target="fraud", **settings).table_of(frame)


@pytest.mark.parametrize("settings", [{}, {"drop": "report_date"}, {"keep": "amount"}])
def test_infer_timeline_date_column(settings):
    timeline = infer_timeline(
        make_dated_table({"report_date": DAYS.strftime("%d/%m/%Y")}, **settings)
    )
    assert timeline.columns == ("report_date",)
    np.testing.assert_array_equal(timeline.time, np.arange(200))


def test_infer_timeline_dropped_year_and_month():
    days = DAYS + pd.Timedelta(days=250)
    table = make_dated_table({"year": days.year, "month": days.strftime("%b")}, keep="amount")
    assert infer_timeline(table).columns == ("year", "month")


def test_infer_timeline_declared_time():
    table = make_dated_table({"report_date": DAYS, "batch": np.arange(200) // 10}, time="batch")
    assert infer_timeline(table) is table.timeline


def test_infer_timeline_ambiguous_dropped_date():
    columns = {"report_date": [f"{1 + row % 12:02}/{1 + row // 20:02}/2023" for row in range(200)]}
    assert infer_timeline(make_dated_table(columns, drop="report_date")) is None
    timeline = infer_timeline(make_dated_table(columns, drop="report_date", day_first=True))
    assert timeline.columns == ("report_date",)
