import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fraudlab.data.io.converters import convert_values
from fraudlab.data.parsing.numbers import parse_numbers


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234.50", 1234.5),
        ("1.234,50", 1234.5),
        ("1 234,5", 1234.5),
        ("1\u202f234\u00a0€", 1234),
        ("CHF 1'234.–", 1234),
        ("12,34,567", 1234567),
        ("($1,234.50)", -1234.5),
        ("-£5", -5),
        ("−0,125", -0.125),
        ("12.5-", -12.5),
        ("1.5E+3", 1500),
        ("12%", 0.12),
        ("120 km", 120),
        ("14:30", 14.5),
        ("12:30 AM", 0.5),
        ("2:15 pm", 14.25),
        (" $ -   ", 0),
        ("ZAR 1,234.50", 1234.5),
        ("94 days 00:00:00", 94),
    ],
)
def test_parse_numbers_formats(parse_column, text, value):
    assert parse_column([text, "7"]) == [value, 7]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("0123456789.,-+/: e()%$'’apmtzjan\n\uff13", max_size=12), max_size=30))
def test_parse_numbers_arbitrary_text(texts):
    raw_column = convert_values(texts, np.arange(len(texts)))
    candidates = parse_numbers(raw_column)
    assert not np.isinf([candidates.first_values, candidates.second_values]).any()
