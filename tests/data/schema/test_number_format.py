import numpy as np
import pandas as pd
import pytest

from fraudlab.errors import UserError

MIXED_CURRENCIES = ["JPY 389550", "USD 2413", "$1,176.50", "¥110100"]


@pytest.mark.parametrize(
    ("cells", "values", "units"),
    [
        (MIXED_CURRENCIES, [389550, 2413, 1176.5, 110100], ["JPY", "USD", "USD", "JPY"]),
        (["197 miles", "375km", "8 mi"], [197, 375, 8], ["miles", "km", "miles"]),
        (["(€5)", "-£6", "$7 CAD", "8"], [-5, -6, 7, 8], ["EUR", "GBP", "CAD", "(missing)"]),
        (["85 m²", "915 sq ft", "120 qm"], [85, 915, 120], ["m2", "sqft", "m2"]),
        (["12%", "15", "30"], [0.12, 15, 30], ["%", "(missing)", "(missing)"]),
    ],
)
def test_score_mixed_units(fit_columns, score_column, cells, values, units):
    preprocessor = fit_columns({"a": cells})
    assert [*map(float, score_column(preprocessor, {"a": cells}, "a"))] == values
    assert score_column(preprocessor, {"a": cells}, "unit of a") == units
    assert score_column(preprocessor, {"a": cells[:1]}, "unit of a") == units[:1]
    assert (
        score_column(preprocessor.select_features(["unit of a"]), {"a": cells}, "unit of a")
        == units
    )


@pytest.mark.parametrize("cells", [["$5", "USD 6", "7", "$ -"], ["5%", "0.15", "0"]])
def test_load_one_unit_derives_no_column(load_columns, cells):
    assert [field.name for field in load_columns({"a": cells}).fields] == ["x", "a"]


def test_load_settings_that_name_the_unit_column(load_columns):
    table = load_columns(
        {"a": MIXED_CURRENCIES}, keep=["a", "unit of a", "fraud"], roles={"unit of a": "category"}
    )
    assert [field.name for field in table.fields if field.is_feature] == ["a", "unit of a"]
    assert [field.name for field in load_columns({"a": MIXED_CURRENCIES}, drop="a").fields] == [
        "x",
        "a",
    ]


@pytest.mark.parametrize(
    ("name", "training", "cells"),
    [
        ("a", ["5 km", "6 km", "9 km"], ["5 miles"]),
        ("a", ["$5", "$6", "$9"], ["$5", "€5"]),
        ("a", MIXED_CURRENCIES, ["EUR 5"]),
        ("a", MIXED_CURRENCIES, ["5"]),
        ("a", [5, 6, 9], ["5 km", "5 miles"]),
        ("distance_km", [5, 6, 9], ["5 miles"]),
        ("a", ["5%", "16%", "90%"], ["16"]),
        ("a", [5, 16, 90], ["16%"]),
    ],
)
def test_score_unit_unlike_training(fit_columns, score_column, name, training, cells):
    with pytest.raises(UserError, match=f"'{name}'.*unit"):
        score_column(fit_columns({name: training}), {name: cells}, name)


@pytest.mark.parametrize("is_legacy", [False, True])
@pytest.mark.parametrize(
    ("training", "cell", "expected"),
    [
        (["$5", "$6", "$9"], "USD 5", "5"),
        (["$5", "$6", "$9"], "5", "5"),
        ([5, 6, 9], "€5", "5"),
        (["5%", "16%", "90%"], "0.16", "0.16"),
        ([0.05, 0.16, 0.9], "16%", "0.16"),
    ],
)
def test_score_compatible_unit(fit_columns, score_column, training, cell, expected, is_legacy):
    preprocessor = fit_columns({"a": training}, is_legacy)
    assert score_column(preprocessor, {"a": [cell]}, "a") == [expected]


SECONDS = [*np.random.default_rng(0).integers(-3 * 86_400, 40 * 86_400, 100).tolist(), 8993, 86_400]


def make_formatter(template):
    def format_duration(duration):
        days, hours, minutes, seconds = abs(duration).components[:4]
        return "-" * (duration.days < 0) + template.format(days, hours, minutes, seconds)

    return format_duration


@pytest.mark.parametrize(
    "format_duration",
    [
        str,
        lambda duration: str(duration.to_pytimedelta()),
        make_formatter("P{}DT{}H{}M{}S"),
        make_formatter("{}d {}h {}m {}s"),
        make_formatter("{} days {} hours {} minutes {} seconds"),
        make_formatter("{}.{:02}:{:02}:{:02}"),
        make_formatter("{} {:02}:{:02}:{:02}"),
    ],
)
def test_load_durations(load_columns, format_duration):
    table = load_columns(
        {"a": [format_duration(pd.Timedelta(seconds=seconds)) for seconds in SECONDS]}
    )
    assert [(field.name, field.role) for field in table.fields[1:]] == [("a", "number")]
    np.testing.assert_allclose(table.get_field("a").get_values() * 86_400, SECONDS)


def test_score_durations_in_the_training_unit(fit_columns, score_column):
    preprocessor = fit_columns({"a": ["3 days 12:00:00", "2 weeks", "36 hours"]})
    for cell, days in [("6:00:00", "0.25"), ("PT36H", "1.5"), ("P2W", "14"), ("60:00:00", "2.5")]:
        assert score_column(preprocessor, {"a": [cell]}, "a") == [days]
    frame = pd.DataFrame({"x": [0], "a": [pd.Timedelta(hours=36)]})
    assert score_column(preprocessor, frame, "a") == ["1.5"]
    preprocessor = fit_columns({"a": ["3 hours", "5 hours", "9 hours"]})
    assert score_column(preprocessor, {"a": ["2 days"]}, "a") == ["48"]


@pytest.mark.parametrize("cells", [["320d", "118d", "520d"], ["50:50", "70:30", "80:20"]])
def test_load_codes_that_resemble_durations(load_columns, cells):
    assert load_columns({"a": cells}).get_field("a").role == "category"
