import numpy as np
import pytest

from fraudlab.errors import UserError


def to_days(text):
    return np.datetime64(text, "s").astype(int) / 86_400


def test_choose_options_decimal_mark(parse_column):
    assert parse_column(["1.234", "2,5"]) == [1234, 2.5]
    assert parse_column(["1.234", "2.5"]) == [1.234, 2.5]
    assert parse_column(["1.234", "7"], other_texts=("0,5", "1")) == [1234, 7]
    assert parse_column(["1.234", "7"], delimiter=",") == [1.234, 7]
    assert parse_column(["1,234", "7"], delimiter=",") == [1234, 7]
    assert parse_column(["1.234", "7"], decimal="comma") == [1234, 7]
    assert parse_column(["48.137", "48.14", "52.5201"], decimal="comma") == [48.137, 48.14, 52.5201]
    with pytest.raises(UserError, match=r"'value' holds '1.234'.*dataset\.decimal=comma"):
        parse_column(["1.234", "7"])


def test_choose_options_day_first(parse_column):
    ambiguous_texts = ["01/02/2024", "03/04/2024"]
    assert parse_column([*ambiguous_texts, "13/02/2024"])[0] == to_days("2024-02-01")
    assert parse_column(ambiguous_texts, other_texts=("01/13/2024", "01/14/2024"))[0] == to_days(
        "2024-01-02"
    )
    assert parse_column(ambiguous_texts, day_first=True)[0] == to_days("2024-02-01")
    with pytest.raises(UserError, match=r"'01/02/2024'.*dataset\.day_first=true"):
        parse_column(ambiguous_texts)
    with pytest.raises(UserError, match="disagree"):
        parse_column([*ambiguous_texts, "13/02/2024", "02/13/2024"])
    with pytest.raises(UserError, match=r"'02/13/2024', which contradicts dataset\.day_first"):
        parse_column([*ambiguous_texts, "02/13/2024"], day_first=True)
