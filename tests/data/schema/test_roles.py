import numpy as np
import pytest

from fraudlab.errors import UserError

ROW_COUNT = 300
rng = np.random.default_rng(0)
UNIQUE_INTEGERS = rng.choice(np.arange(100_000, 999_999), ROW_COUNT, replace=False)


def repeat_levels(*levels):
    return np.resize(np.array(levels, object), ROW_COUNT)


def test_infer_schema_declarations_override_inference(make_table):
    table = make_table(
        {
            "id": UNIQUE_INTEGERS,
            "b": repeat_levels(3, 1, 10),
            "c": repeat_levels("Yes", "No"),
            "d": repeat_levels(1, 2),
            "e": UNIQUE_INTEGERS,
        },
        roles={"ID": "number", "b": "ordered"},
        levels={"c": [False, True]},  # YAML parses [No, Yes] to this
        drop=["d"],
        id="e",
    )
    roles = {column.name: column.role for column in table.summarize_columns()}
    assert list(roles.values()) == [
        "target",
        "number",
        "number",
        "ordered",
        "ordered",
        "dropped",
        "identifier",
    ]
    assert (table.get_field("b").levels, table.get_field("c").levels) == (
        ("1", "3", "10"),
        ("No", "Yes"),
    )


def test_summarize_columns_distinct_and_missing_counts(make_table):
    table = make_table(
        {"a": repeat_levels("p", "P", "q", "?"), "b": repeat_levels(1, 0, 2)}, missing={"b": [0]}
    )
    assert [
        (column.distinct_count, column.missing_count) for column in table.summarize_columns()[2:]
    ] == [
        (2, 75),
        (2, 100),
    ]


@pytest.mark.parametrize(
    ("settings", "pattern"),
    [
        ({"roles": {"colour": "text"}}, r"dataset\.roles\.colour.*text"),
        ({"roles": {"color": "category"}}, "Did you mean 'colour'"),
        ({"roles": {"colour": "number"}}, r"dataset\.roles\.colour=number"),
        ({"roles": {"colour": "ordered"}}, r"dataset\.levels\.colour"),
        ({"levels": {"colour": ["red", "green"]}}, r"'blue'.*dataset\.levels\.colour"),
        ({"levels": {"colour": ["red", "Red"]}}, r"dataset\.levels\.colour.*'Red'"),
        ({"missing": [0]}, r"dataset\.missing\.COLUMN"),
        ({"time": "colour"}, "'colour'"),
        ({"time": "fraud"}, r"dataset\.time.*'fraud'"),
        ({"keep": ["fraud"]}, r"dataset\.keep"),
        ({"day_first": "maybe"}, r"dataset\.day_first"),
    ],
)
def test_infer_schema_invalid_declaration(make_table, settings, pattern):
    with pytest.raises(UserError, match=pattern):
        make_table({"colour": repeat_levels("red", "green", "blue")}, **settings)


def test_infer_schema_protected_column(make_table):
    table = make_table({"Sex": repeat_levels("F", "M")}, protected="sex")
    assert (table.protected_columns, table.get_field("Sex").levels) == (("Sex",), ("F", "M"))
    assert not table.get_field("Sex").is_feature
    assert (
        make_table({"Sex": repeat_levels("M", "F")}, protected="sex").fingerprint
        != table.fingerprint
    )
    allowed = make_table({"Sex": repeat_levels("F", "M")}, protected="sex", use_protected=True)
    assert allowed.get_field("Sex").is_feature
