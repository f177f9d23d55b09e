import pytest

from fraudlab.errors import UserError


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("diagnosis_code", ["0412", "412", "V700", "4019"]),
        ("a", ["0412", "412"]),
        ("a", ["012", "12", "0012", "345"]),
        ("branch", ["01", "1", "2", "A", "B"]),
        ("diagnosis", ["250.0", "250.00", "250", "250.01", "401.9"]),
        ("diagnosis_code", ["250.1", "250.10", "401.9"]),
        ("code", ["041.2", "41.2", "041.20"]),
    ],
)
def test_score_codes_that_differ_in_zeros(fit_columns, score_column, name, cells):
    preprocessor = fit_columns({name: cells})
    assert score_column(preprocessor, {name: cells}, name) == cells
    assert [score_column(preprocessor, {name: [cell]}, name)[0] for cell in cells] == cells


def test_load_zeros_that_are_not_significant(load_columns):
    table = load_columns({"month": ["01", "1", "2", "12"], "code": ["412", "412.0", "7", "8"]})
    assert table.get_field("month").get_values()[:4].tolist() == [1, 1, 2, 12]
    assert len(table.get_field("code").levels) == 3


def test_score_codes_without_their_zeros(fit_columns, score_column):
    training = ["0389", "4019", "041.20", "V700"]
    preprocessor = fit_columns({"code": training})
    assert (
        score_column(preprocessor, {"code": ["389", "04019", "41.2", "V700"]}, "code") == training
    )


def test_score_ambiguous_codes_without_their_zeros(fit_columns, score_column):
    preprocessor = fit_columns({"code": ["0389", "0412", "412", "V700"]})
    assert score_column(preprocessor, {"code": ["389"]}, "code") == ["0389"]
    assert score_column(preprocessor, {"code": ["0389", "412"]}, "code") == ["0389", "412"]
    with pytest.raises(UserError, match=r"'code'.*'412'"):
        score_column(preprocessor, {"code": ["389", "412"]}, "code")


def test_load_flag_names_one_padded_code(fit_columns):
    preprocessor = fit_columns({"code": ["0412", "412", "7"]}, flags={"code": ["0412"]})
    assert preprocessor.get_feature("code").column.flag.meaning == "0412"
