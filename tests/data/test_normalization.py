import pytest

from fraudlab.data.normalization import (
    clean_text,
    list_value_keys,
    normalize_column_name,
    normalize_text,
)


def test_clean_text_keeps_case():
    assert clean_text("\ufeff Sport\u200b \t Coupe\u0301 ") == "Sport Coupé"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Sport ", "SPORT", "sport."], "sport"),
        (["07", "7.0", "'7", "7,00"], "7"),
        (["20,000 – 29,000", "20000 - 29000"], "20000 - 29000"),
        (["7.000"], "7.000"),
    ],
)
def test_normalize_text_variants(texts, expected):
    assert set(map(normalize_text, texts)) == {expected}


@pytest.mark.parametrize(("name", "expected"), [("Claim_Amount (€)", "claimamount"), ("%", "%")])
def test_normalize_column_name_punctuation(name, expected):
    assert normalize_column_name(name) == expected


def test_list_value_keys_yaml_scalars():
    assert {"yes", "on"} <= set(list_value_keys(True)) - set(list_value_keys(False))
    assert (list_value_keys(7.0), list_value_keys(None)) == (("7",), ("",))
