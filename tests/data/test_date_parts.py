import json

import numpy as np
import pandas as pd
import pytest

from fraudlab.data.dataset import Dataset
from fraudlab.errors import UserError
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.features.serialization import deserialize_preprocessor, serialize_preprocessor
from fraudlab.scoring.input import ScoringInput

ROWS = np.arange(400)
DELAY = "days from loss to report"
BY_DAY = {
    "loss": {"year": "y", "month": "m", "day": "d"},
    "report": {"after": "loss", "month": "rm", "day": "rd"},
}


def generate_parts(start="2022-11-01", day_count=400):
    """Return the columns, the true loss dates in days since 1970, and the reporting delays."""
    rng = np.random.default_rng(0)
    loss = pd.Series(pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, day_count, 400), "D"))
    delays = rng.integers(0, 90, 400)
    report = loss + pd.to_timedelta(delays, "D")
    parts = {"y": loss.dt.year, "m": loss.dt.strftime("%b"), "d": loss.dt.day}
    parts |= {"week": (loss.dt.day + 6) // 7, "weekday": loss.dt.day_name()}
    parts |= {"rm": report.dt.month, "rd": report.dt.day, "fraud": ROWS % 2}
    return pd.DataFrame(parts), (loss - pd.Timestamp(0)).dt.days.to_numpy(), delays


def compute_features(frame, dates, **settings):
    table = Dataset(target="fraud", dates=dates, **settings).table_of(frame)
    claims = Preprocessor.fit(table, ROWS, include_time_features=True).transform(table, ROWS)
    return dict(zip(claims.names, claims.values.T, strict=True))


@pytest.mark.parametrize(("start", "day_count"), [("2022-11-01", 400), ("2023-01-01", 365)])
def test_make_reader_across_year_boundary(start, day_count):
    frame, loss_days, delays = generate_parts(start, day_count)
    features = compute_features(frame, BY_DAY)
    np.testing.assert_array_equal(features["date of loss"], loss_days)
    np.testing.assert_array_equal(features[DELAY], delays)


@pytest.mark.parametrize(("start", "day_count"), [("2022-11-01", 400), ("2023-01-01", 365)])
def test_make_reader_on_new_claims_after_reload(start, day_count, tmp_path):
    table = Dataset(target="fraud", dates=BY_DAY).table_of(generate_parts(start, day_count)[0])
    fitted = Preprocessor.fit(table, ROWS, include_time_features=True).select_features([DELAY])
    stored = json.loads(json.dumps(serialize_preprocessor(fitted, tmp_path)))
    frame, _, delays = generate_parts("2025-12-01")
    scoring_input = ScoringInput.from_source(
        deserialize_preprocessor(stored, tmp_path), frame.drop(columns=["week", "fraud"])
    )
    np.testing.assert_array_equal(scoring_input.claims().values[:, 0], delays)


@pytest.mark.parametrize(("weekday", "max_error_days"), [({}, 3), ({"weekday": "weekday"}, 0)])
def test_make_reader_with_week_of_month(weekday, max_error_days):
    frame, loss_days, _ = generate_parts()
    dates = {"loss": {"year": "y", "month": "m", "week": "week", **weekday}}
    errors = compute_features(frame, dates)["date of loss"] - loss_days
    assert np.abs(errors).max() == max_error_days


def test_make_reader_with_missing_month():
    frame, _, _ = generate_parts()
    frame.loc[3, "m"] = None
    assert np.flatnonzero(np.isnan(compute_features(frame, BY_DAY)[DELAY])).tolist() == [3]


@pytest.mark.parametrize("setting", ["drop", "protected"])
def test_parse_date_parts_skips_dates_with_dropped_part(setting):
    values = compute_features(generate_parts()[0], BY_DAY, **{setting: ["y"]})
    assert not any(name.startswith(("date of", "days from")) for name in values)


def test_fit_omits_date_parts_by_default():
    table = Dataset(target="fraud", dates=BY_DAY).table_of(generate_parts()[0])
    assert DELAY not in [column.name for column in Preprocessor.fit(table, ROWS).columns]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ("y", r"dataset\.dates\.loss must"),
        ({"month": "m"}, r"dataset\.dates\.loss must"),
        ({"year": "y", "month": "m", "hour": "d"}, r"dataset\.dates\.loss must"),
        ({"after": "nothing", "month": "m"}, r"dataset\.dates\.loss\.after.*nothing"),
        ({"year": "y", "month": "moon"}, r"dataset\.dates.*moon"),
        ({"year": "y", "month": "weekday"}, r"dataset\.dates\.loss\.month.*weekday"),
    ],
)
def test_parse_date_parts_with_invalid_entry(parts, message):
    with pytest.raises(UserError, match=message):
        compute_features(generate_parts()[0], {"loss": parts})
