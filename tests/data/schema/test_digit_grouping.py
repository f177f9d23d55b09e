import numpy as np
import pytest

from fraudlab.errors import UserError

rng = np.random.default_rng(0)
AMOUNTS = rng.lognormal(7.3, 0.8, 200).astype(int).tolist()
THOUSANDTHS = rng.integers(1_001, 89_999, 200).tolist()


def format_grouped(values, mark="."):
    return [f"{value:,}".replace(",", mark) for value in values]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(("mark", "other"), [(".", "47.3634"), (",", "47,3634"), (".", "a")])
@pytest.mark.parametrize("template", ["{}", "{} €", "-{}"])
def test_load_grouped_integers(load_columns, delimiter, mark, other, template):
    cells = [template.format(text) for text in format_grouped(AMOUNTS, mark)]
    table = load_columns({"a": cells, "b": [other, other + "1"]}, delimiter)
    assert np.abs(table.get_field("a").get_values()).tolist() == AMOUNTS


def test_load_grouped_round_values(load_columns):
    table = load_columns({"a": ["500", "1.000", "2.500"]})
    assert table.get_field("a").get_values()[:3].tolist() == [500, 1000, 2500]


def test_load_grouped_integers_with_one_decimal(load_columns):
    table = load_columns({"a": [*format_grouped(AMOUNTS), "12.5"]})
    assert table.get_field("a").get_values().tolist() == [*AMOUNTS, 12.5]


@pytest.mark.parametrize("name", ["lat", "rate", "weight", "log_amount"])
@pytest.mark.parametrize("extra", [[], ["0", "999", "-1"], ["2", "45"]])
def test_load_three_decimals_beside_grouped_column(load_columns, name, extra):
    cells = [*format_grouped(THOUSANDTHS), *extra]
    table = load_columns({"amount": format_grouped(AMOUNTS), name: cells})
    assert table.get_field(name).get_values().tolist() == [float(cell) for cell in cells]
    assert table.get_field("amount").get_values()[:200].tolist() == AMOUNTS


def test_load_three_decimals_without_trailing_zeros(load_columns):
    values = [*(value / 100 for value in THOUSANDTHS), *(value / 1000 for value in THOUSANDTHS)]
    values += [120, 340, 560]
    table = load_columns({"amount": [f"{value:g}" for value in values]})
    assert table.get_field("amount").get_values().tolist() == values


def test_load_coordinate_among_decimal_commas(load_columns):
    table = load_columns({"lat": format_grouped(THOUSANDTHS), "b": ["1,5", "2,25"]}, ";")
    assert table.get_field("lat").get_values().tolist() == [value / 1000 for value in THOUSANDTHS]


def test_load_amounts_all_above_one_thousand(load_columns):
    columns = {"premium": format_grouped(THOUSANDTHS)}
    with pytest.raises(UserError, match=r"'premium'.*dataset\.decimal"):
        load_columns(columns)
    for extra, settings in [({}, {"decimal": "comma"}), ({"a": format_grouped(AMOUNTS)}, {})]:
        assert load_columns(columns | extra, **settings).get_field("premium").get_values()[0] > 1000


def test_load_declared_decimal_overrides_grouping(load_columns):
    table = load_columns({"a": format_grouped(AMOUNTS)}, decimal="point")
    assert table.get_field("a").get_values().max() < 1000


@pytest.mark.parametrize("training", [AMOUNTS, format_grouped(AMOUNTS)])
@pytest.mark.parametrize("cells", [["2.376"], ["2,376"], ["2376"], ["2376.0"], ["2.376", "734"]])
def test_score_grouped_integer_in_any_batch(fit_columns, score_column, training, cells):
    preprocessor = fit_columns({"a": training, "lat": [47.3634, 48.11]})
    assert score_column(preprocessor, {"a": cells, "lat": [47.3634]}, "a")[0] == "2376"


def test_score_grouping_that_contradicts_training(fit_columns, score_column):
    preprocessor = fit_columns({"a": [value + 0.25 for value in AMOUNTS]})
    columns = {"a": format_grouped(AMOUNTS)}
    with pytest.raises(UserError, match=r"dataset\.decimal"):
        score_column(preprocessor, columns, "a")
    assert score_column(preprocessor, columns, "a", decimal="comma") == [*map(str, AMOUNTS)]
    assert score_column(preprocessor, {"a": ["2.376"]}, "a") == ["2.376"]
