import numpy as np
import pandas as pd
import pytest

from fraudlab.errors import UserError
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.scoring.input import ScoringInput


@pytest.fixture
def table(claim_rows, write_rows, load_file):
    """Training claims with day-first dates and decimal commas. `claim_rows` gets them too."""
    for row in claim_rows[1:]:
        row[1] = f"{row[1]:%d/%m/%Y}"
        row[2] = str(row[2]).replace(".", ",")
    return load_file(write_rows(claim_rows, "training.csv", delimiter=";"), missing={"age": [0]})


def read_claims(table, source, feature_names=None, **options):
    preprocessor = Preprocessor.fit(table, np.arange(len(table)), include_time_features=True)
    if feature_names:
        preprocessor = preprocessor.select_features(feature_names)
    return ScoringInput.from_source(preprocessor, source, **options)


def format_row(scoring_input, row_index):
    values = scoring_input.claims().values[row_index]
    pairs = zip(scoring_input.preprocessor.features, values, strict=True)
    return {feature.column.name: feature.format_value(value) for feature, value in pairs}


def test_from_source_gives_equal_features_in_any_file(table, claim_rows, write_rows):
    header = [f" {name.upper().replace('_', ' ')}" for name in claim_rows[0][4::-1]]
    reversed_rows = [row[4::-1] for row in claim_rows[:0:-1]]
    scoring_input = read_claims(table, write_rows([header, *reversed_rows]))
    expected = scoring_input.preprocessor.transform(table, np.arange(60)).values
    np.testing.assert_array_equal(scoring_input.claims().values, expected[::-1])
    assert scoring_input.labels is None
    assert scoring_input.notes == ()
    assert scoring_input.get_ids(slice(2)) == ["00060", "00059"]
    one_row_file = write_rows([claim_rows[0], claim_rows[8]])
    for source in (one_row_file, pd.DataFrame([claim_rows[8]], columns=claim_rows[0])):
        np.testing.assert_array_equal(read_claims(table, source).claims().values, expected[[7]])


def test_from_source_resolves_ambiguous_cells_as_in_training(table, write_rows):
    path = write_rows([["reported", "amount", "age", "city"], ["01/02/2024", "1.234", 0, "bern "]])
    expected = {"reported": "2024-02-01", "amount": "1234", "age": "(missing)", "city": "Bern"}
    assert expected.items() <= format_row(read_claims(table, path), 0).items()


def test_from_source_follows_an_unambiguous_new_convention(table, claim_rows, write_rows):
    claim_rows[1][1] = "01/02/2024"
    claim_rows[2][1] = "01/25/2024"
    scoring_input = read_claims(table, write_rows(claim_rows[:3]))
    assert format_row(scoring_input, 0)["reported"] == "2024-01-02"
    assert scoring_input.notes == ("Unlike in training, 'reported' has the month first.",)


def test_from_source_keeps_conventions_despite_one_typo(make_table, write_rows):
    header = ["x", "loss", "bound", "km", "litres", "amount"]
    training_rows = [
        ["1", "25.01.2024", "13.01.2020", "1.234.567", "1,6", "12,50"],
        ["2", "26.01.2024", "14.01.2020", "2.000", "2,0", "13,50"],
    ]
    table = make_table(pd.DataFrame(training_rows * 5, columns=header).to_dict("list"))
    mistyped = ["1", "01.25.2024", "13.01.2020", "201.857", "1.6", "12,50"]
    ambiguous = ["1", "02.01.2024", "14.01.2020", "5", "2", "3"]
    scoring_input = read_claims(table, write_rows([header, mistyped, ambiguous], delimiter=";"))
    assert format_row(scoring_input, 0)["km"] == "201857"
    assert format_row(scoring_input, 1)["loss"] == "2024-01-02"
    assert scoring_input.format_row_notes() == ["loss: '01.25.2024' is not a date", ""]

    with_points = [*ambiguous[:3], "1,500", "1.6", "12.50"]
    scoring_input = read_claims(table, write_rows([header, with_points]))
    assert format_row(scoring_input, 0)["km"] == "1500"
    assert "point in 'amount', 'km'" in scoring_input.notes[0]


def test_from_source_matches_other_boolean_spellings(make_table):
    table = make_table({"police": [True, False] * 5, "sex": ["F", "M"] * 5})
    frame = pd.DataFrame({"x": 0, "police": ["WAHR", "0", "y", "2"], "sex": ["F", "M", "0", "F"]})
    scoring_input = read_claims(table, frame)
    police = [format_row(scoring_input, row_index)["police"] for row_index in range(3)]
    assert police == ["true", "false", "true"]
    noted_columns = [note.partition(":")[0] for note in scoring_input.format_row_notes()]
    assert noted_columns == ["", "", "sex", "police"]


def test_from_source_refuses_a_leading_two_digit_year(table, claim_rows, write_rows):
    for day in range(1, 31):
        claim_rows[day][1] = f"24-03-{day:02}"
    path = write_rows(claim_rows[:31])
    with pytest.raises(UserError, match=r"'reported'.*dataset\.day_first"):
        read_claims(table, path)
    assert len(read_claims(table, path, day_first=True)) == 30


def test_format_row_notes_lists_invalid_values(table, claim_rows, write_rows):
    claim_rows[2][2] = "tbc"
    claim_rows[2][4] = "Genf"
    claim_rows[3][5] = ""
    scoring_input = read_claims(table, write_rows(claim_rows[:4]))
    assert len(scoring_input.claims()) == 3
    note = "amount: 'tbc' is not a number; city: 'Genf' was not seen in training"
    assert scoring_input.format_row_notes() == ["", note, ""]
    assert scoring_input.format_row_notes(np.array([1])) == [note]
    assert len(scoring_input.notes) == 2
    assert scoring_input.labels.tolist() == [1, 0, -1]


def test_from_source_requires_only_selected_inputs(table, claim_rows, write_rows):
    path = write_rows([row[:3] for row in claim_rows])
    with pytest.raises(UserError, match="'age', 'city'"):
        read_claims(table, path)
    feature_names = ("amount", "month of reported")
    assert read_claims(table, path, feature_names).claims().names == feature_names


def test_from_source_refuses_conflicting_duplicate_columns(table, claim_rows, write_rows):
    header, *rows = claim_rows
    path = write_rows([[*header, "AGE"], *([*row, 1] for row in rows)])
    with pytest.raises(UserError, match="two columns called 'age'"):
        read_claims(table, path)
