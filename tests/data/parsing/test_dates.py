import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fraudlab.data.io.converters import convert_values
from fraudlab.data.parsing.dates import parse_dates
from fraudlab.errors import UserError


def to_days(text):
    return np.datetime64(text, "s").astype(int) / 86_400


@pytest.mark.parametrize(
    "text",
    [
        *("2024-02-25", "2024/2/25", "25/02/2024", "2/25/24", "25.02.2024", "20240225"),
        *("25 Feb 2024", "25-FEB-24", "25FEB2024", "Sunday, February 25th, 2024", "45347"),
        *("2024-02-25T00:00:00+01:00", "25022024", "2024年2月25日", "25 de febrero de 2024"),
        *("25. Februar 2024", "25 févr. 2024"),
    ],
)
def test_parse_dates_formats(parse_column, text):
    assert parse_column([text, "1999-12-31", "2001-01-01"]) == [
        to_days(date) for date in ("2024-02-25", "1999-12-31", "2001-01-01")
    ]


def test_parse_dates_12_hour_times_and_short_years(parse_column):
    texts = ["2/25/2024 12:30 AM", "2/25/2024 2:30:15 pm", "2/25/65"]
    expected = ["2024-02-25T00:30", "2024-02-25T14:30:15", "1965-02-25"]
    assert parse_column(texts) == [to_days(text) for text in expected]


@pytest.mark.parametrize(
    "text",
    [
        *("20240225143000", "2024-02-25-14.30.00.000000", "25.02.2024 14.30", "25/02/2024 14h30"),
        *("Sun Feb 25 14:30:00 UTC 2024", "2024-02-25-14:30:00 ", "14:30:00 25-Feb-2024"),
        *("2:30 PM, 25/02/2024", "2024-02-25_14-30-00", "20240225_143000", "20240225 14:30:00"),
        *("2024:02:25 14:30:00", "25-FEB-24 02.30.00.000000 PM", "25.02.2024 - 14:30"),
        *("2024-02-25T14:30:00+01:00[Europe/Berlin]", "2024-02-25 14:30:00 +0000 UTC"),
        *("2024-02-25:14:30", "25/02/2024-14:30"),
        "Sun Feb 25 2024 14:30:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_parse_dates_timestamps(parse_column, text):
    assert parse_column([text, "1999-12-31"])[0] == to_days("2024-02-25T14:30")


def test_correct_birth_century_two_digit_years(make_table):
    table = make_table({"dob": ["25/02/35", "25/02/05", "25/02/2025"] * 3})
    expected = [to_days(f"{year}-02-25") for year in (1935, 2005, 2025)]
    assert table.get_field("dob").get_values()[:3].tolist() == expected


def test_starts_with_short_year_rejects_year_first(parse_column):
    with pytest.raises(UserError, match=r"two-digit year first.*dataset\.roles\.value=date"):
        parse_column([f"24-01-{n:02}" for n in range(1, 32)])
    assert parse_column([f"{n:02}-01-24" for n in range(1, 32)])[0] == to_days("2024-01-01")


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("0123456789.,-+/: e()%$'’apmtzjan\n\uff13", max_size=12), max_size=30))
def test_parse_dates_arbitrary_text(texts):
    raw_column = convert_values(texts, np.arange(len(texts)))
    candidates = parse_dates(raw_column)
    assert not np.isinf([candidates.first_values, candidates.second_values]).any()
