import numpy as np
import pytest


@pytest.fixture
def dated_table(make_table):
    columns = {
        "loss": ["2024-02-29 14:30", "2024-03-05", ""] * 3,
        "bound": ["2024-01-01", "2023-01-01", "2023-01-01"] * 3,
    }
    return make_table(columns, time="loss")


def format_row(preprocessor, table, row_index):
    (values,) = preprocessor.transform(table, np.array([row_index])).values
    pairs = zip(preprocessor.features, values, strict=True)
    return {feature.column.name: feature.format_value(value) for feature, value in pairs}


def test_fit_derives_components_and_intervals(dated_table, fit_and_reload):
    preprocessor = fit_and_reload(dated_table)
    assert format_row(preprocessor, dated_table, 0) == {
        "bound": "2024-01-01",
        "days from bound to loss": "59",
        "hour of loss": "14",
        "month of bound": "January",
        "month of loss": "February",
        "weekday of bound": "Monday",
        "weekday of loss": "Thursday",
        "x": "0",
    }
    for name, text in format_row(preprocessor, dated_table, 2).items():
        assert (text == "(missing)") == ("loss" in name)


def test_feature_attributes_of_dates(dated_table, fit_and_reload):
    features = fit_and_reload(dated_table).features
    calendar_names = {feature.column.name for feature in features if feature.is_calendar}
    quantity_names = {feature.column.name for feature in features if feature.is_quantity}
    assert calendar_names == {"bound", "month of bound", "month of loss"}
    assert quantity_names == {"days from bound to loss", "x"}
    assert [feature.column.name for feature in features if feature.is_source_value] == ["x"]


def test_fit_omits_birthdays_and_dates_that_follow_the_time(make_table, fit_and_reload):
    rng = np.random.default_rng(0)
    loss = np.datetime64("2022-01-01") + rng.integers(0, 700, 200)
    earlier_dates = {name: loss - rng.integers(0, 3000, 200) for name in ("bound", "DOB")}
    columns = {"loss": loss, "reported": loss + rng.integers(0, 30, 200), **earlier_dates}
    names = {column.name for column in fit_and_reload(make_table(columns, time="loss")).columns}
    assert {"bound", "DOB", "days from loss to reported", "month of reported"} <= names
    assert not {"reported", "month of DOB", "weekday of DOB"} & names
