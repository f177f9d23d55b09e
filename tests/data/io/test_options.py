import pytest

from fraudlab.data.io.options import ReadOptions
from fraudlab.errors import ParameterError


@pytest.mark.parametrize(
    ("key", "value"),
    [("header", 0), ("header", "top"), ("separator", "||"), ("separator", '"'), ("encoding", "x")],
)
def test_read_options_invalid_value(key, value):
    with pytest.raises(ParameterError) as error:
        ReadOptions(**{key: value})
    assert (error.value.parameter, error.value.value) == (f"dataset.{key}", value)


@pytest.mark.parametrize("separator", ["tab", "\t", r"\t"])
def test_separator_character_tab(separator):
    assert ReadOptions(separator=separator).separator_character == "\t"
