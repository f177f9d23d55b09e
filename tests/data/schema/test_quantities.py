import pandas as pd
import pytest

NOTATIONS = [(1, 0), (1.0, 0.0), (True, False), ("yes", "no"), ("Y", "N"), ("t", "f")]


@pytest.mark.parametrize("is_legacy", [False, True])
@pytest.mark.parametrize("training", [*NOTATIONS, ("Yes", "No", "unknown")])
def test_score_any_boolean_notation(fit_columns, score_column, tmp_path, training, is_legacy):
    preprocessor = fit_columns({"a": training}, is_legacy)
    expected = [*score_column(preprocessor, {"a": training[:2]}, "a"), "(missing)"]
    assert len(set(expected)) == 3
    for notation in NOTATIONS:
        frame = pd.DataFrame({"x": 0, "a": [*notation, None]})
        frame.to_parquet(tmp_path / "new.parquet")
        for source in ({"a": [*notation, ""]}, frame, tmp_path / "new.parquet"):
            assert score_column(preprocessor, source, "a") == expected


@pytest.mark.parametrize("cells", [["1", "0", "True", "False"], ["Y", "no", "Yes", "N"]])
def test_load_mixed_boolean_notations(load_columns, cells):
    assert load_columns({"a": cells}).get_field("a").get_values()[:4].tolist() == [1, 0, 1, 0]


def test_load_letter_codes_stay_distinct(load_columns):
    assert load_columns({"a": ["Y", "N", "F"]}).get_field("a").levels == ("F", "N", "Y")


def test_load_booleans_declared_as_numbers(load_columns):
    table = load_columns({"a": ["Yes", "No"]}, roles={"a": "number"})
    assert table.get_field("a").get_values()[:2].tolist() == [1, 0]


def test_score_boolean_in_a_count_column(fit_columns, score_column):
    assert score_column(fit_columns({"a": [0, 1, 2]}), {"a": ["yes"]}, "a") == ["(missing)"]
