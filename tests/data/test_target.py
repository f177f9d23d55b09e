import pytest

from fraudlab.errors import UserError


@pytest.mark.parametrize(
    ("fraud", "legitimate", "settings"),
    [
        (1, 0, {}),
        (1.0, 0.0, {}),
        (True, False, {}),
        ("Y", "n", {}),
        (" yes", "NO", {}),
        ("TRUE", "false", {}),
        (2, 1, {"positive": 2}),
        (0, 1, {"positive": 0}),
        ("Yes", "No", {"positive": True}),
        ("Proven", "Cleared", {"positive": "proven"}),
        ("Proven", "Cleared", {"negative": "cleared"}),
    ],
)
def test_encode_labels_with_each_spelling(make_table, fraud, legitimate, settings):
    table = make_table({"fraud": [fraud, legitimate, legitimate] * 4}, **settings)
    assert table.labels.tolist() == [1, 0, 0] * 4


def test_load_excludes_unlabelled_rows(make_table):
    table = make_table({"fraud": ["Y", "?", "N", None] * 3})
    assert table.source_indices.tolist() == [0, 2, 4, 6, 8, 10]
    assert table.get_field("x").get_values().tolist() == [0, 2, 4, 6, 1, 3]
    assert table.notes == ("Excluded 6 rows with no label in 'fraud'.",)


def test_load_treats_blank_as_negative_only_if_declared(make_table):
    columns = {"fraud": ["Y", None, None, "?"] * 3}
    with pytest.raises(UserError, match=r"dataset\.negative=blank"):
        make_table(columns)
    assert make_table(columns, negative="blank").labels.tolist() == [1, 0, 0] * 3


@pytest.mark.parametrize("settings", [{}, {"positive": 1}])
def test_from_column_with_third_value(make_table, settings):
    with pytest.raises(UserError, match=r"'-1' \(1 row\).*dataset\.positive=1 dataset\.negative=0"):
        make_table({"fraud": [-1, *[0, 1] * 4]}, **settings)


def test_load_excludes_other_values_if_both_classes_declared(make_table):
    table = make_table({"fraud": [-1, *[0, 1, 2] * 3]}, positive=[1, 2], negative=0)
    assert table.labels.tolist() == [0, 1, 1] * 3
    assert "Excluded 1 row whose 'fraud' is not" in table.notes[0]


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        ([0] * 8, {}, "holds only '0'"),
        ([1, 1] + [0] * 8, {}, "only 2 frauds"),
        ([1, 2] * 4, {}, r"'fraud'.*dataset\.positive"),
        ([1, 2] * 4, {"positive": 3}, r"dataset\.positive is 3"),
        ([1, 2] * 4, {"positive": 1, "negative": 1}, "both name"),
        ([0, 1] * 4, {"target": None}, r"Set dataset\.target.*'fraud'"),
        ([0, 1] * 4, {"target": "frad"}, "Did you mean 'fraud'"),
    ],
)
def test_load_with_invalid_target(make_table, labels, settings, message):
    with pytest.raises(UserError, match=message):
        make_table({"fraud": labels}, **settings)


def test_load_without_target_drops_label_column(make_table):
    table = make_table({"fraud": [0, 1] * 4}, target="none")
    assert table.labels is None
    assert not table.get_field("fraud").is_feature


@pytest.mark.parametrize("tokens", [("nein", "Ja"), ("Non", "Oui"), ("FALSCH", "WAHR")])
def test_encode_labels_in_german_and_french(make_table, tokens):
    assert make_table({"fraud": [*tokens] * 5}).labels.tolist() == [0, 1] * 5
