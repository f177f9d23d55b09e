import numpy as np
import pytest

from fraudlab.errors import UserError


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "EU", "APAC", ""],
        ["NA", "EMEA", "LATAM"],
        ["na", "Europe", "Asia"],
        ["NA", "ZA", "BW"],
        ["NA", "KL", "MG", "?"],
        ["NAT", "INT", "LOC"],
    ],
)
def test_score_token_as_level(fit_columns, score_column, cells):
    preprocessor = fit_columns({"a": cells})
    actual = score_column(preprocessor, {"a": [cells[0], "n/a"]}, "a")
    assert actual == [cells[0], "(missing)"]


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", 1, 2, 3, ""],
        ["NA", "2024-01-31", "2024-02-25"],
        ["NA", "YES", "NO", ""],
        ["NA", "M", "F", ""],
        ["NA", "LOW", "HIGH", "MEDIUM", ""],
        ["NA", "Sedan", "Sport", ""],
        ["NA", "OH", "IL", "IN"],
        ["N/A", "EU", "APAC"],
        ["NaN", "USD", "EUR"],
    ],
)
def test_load_token_as_missing(load_columns, cells):
    assert np.isnan(load_columns({"a": cells}).get_field("a").get_values()[0])


@pytest.mark.parametrize(
    ("cells", "settings", "expected"),
    [
        (["NA", "EU", "APAC", ""], {"missing": {"a": ["NA"]}}, "(missing)"),
        (["NA", "EU", "APAC", ""], {"roles": {"a": "category"}}, "NA"),
        (["NA", "Sedan", "Sport"], {"not_missing": {"a": ["NA"]}}, "NA"),
        (["n.a.", "Sedan", "Sport"], {"not_missing": {"a": "n.a."}}, "n.a."),
        (["-", "+", "++"], {"levels": {"a": ["-", "+", "++"]}}, "-"),
    ],
)
def test_score_token_as_declared(fit_columns, score_column, cells, settings, expected):
    assert score_column(fit_columns({"a": cells}, **settings), {"a": cells[:1]}, "a") == [expected]


def test_load_conflicting_token_settings(load_columns):
    with pytest.raises(UserError, match=r"dataset\.missing\.a and dataset\.not_missing\.a"):
        load_columns({"a": ["NA", "EU"]}, missing={"a": "NA"}, not_missing={"a": "NA"})


def test_describe_counts_only_blanks_as_missing(load_columns):
    description = load_columns({"a": ["NA", "EU", "APAC", ""]}).summarize_columns()[-1]
    assert (description.distinct_count, description.missing_count) == (3, 15)
