import pytest

from fraudlab.config.compose import Composer
from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.errors import UserError


@pytest.mark.parametrize(
    ("override", "setting", "expected"),
    [
        ("dataset.drop=[Höhe,age]", "drop", ["Höhe", "age"]),
        (
            "dataset.drop=[Preis (€), 年龄, owner's age]",
            "drop",
            ["Preis (€)", "年龄", "owner's age"],
        ),
        ("dataset.drop=[é,'a, b',Sum [EUR],a=b]", "drop", ["é", "a, b", "Sum [EUR]", "a=b"]),
        (
            "dataset.drop=[é,Cost (net, EUR),time: día]",
            "drop",
            ["é", "Cost (net, EUR)", "time: día"],
        ),
        (
            "dataset.missing.age=[-1,0.5,007,inconnué]",
            "missing",
            {"age": [-1, 0.5, "007", "inconnué"]},
        ),
        ("dataset.missing={Höhe (m):[0,ñ],age:[9]}", "missing", {"Höhe (m)": [0, "ñ"], "age": [9]}),
        ("dataset.roles={'a: é': category}", "roles", {"a: é": "category"}),
        ("dataset.roles={age:category}", "roles", {"age": "category"}),
        ("+dataset.dates={Día:{year:Año}}", "dates", {"Día": {"year": "Año"}}),
        ("dataset.positive=ja, bestätigt", "positive", "ja, bestätigt"),
        ("dataset.target=[neu] Betrüger", "target", "[neu] Betrüger"),
        ("dataset.separator=,", "separator", ","),
    ],
)
def test_plan_sweep_parses_non_ascii_container(override, setting, expected):
    (planned_run,) = plan_sweep(["dataset=file", override])
    assert planned_run.config["dataset"][setting] == expected


@pytest.mark.parametrize(
    ("values", "expected"), [("[é],[ü,a]", [["é"], ["ü", "a"]]), ("é,a", ["é", "a"])]
)
def test_plan_sweep_expands_non_ascii_values(values, expected):
    planned_runs = plan_sweep(["dataset=file", f"dataset.drop={values}"])
    assert [planned_run.config["dataset"]["drop"] for planned_run in planned_runs] == expected


@pytest.mark.parametrize("value", ["[9,é", "[9,,é]", "{é}"])
def test_plan_sweep_rejects_malformed_container(value):
    with pytest.raises(UserError, match=r"list or dict in dataset\.missing\.age"):
        plan_sweep(["dataset=file", f"dataset.missing.age={value}"])


@pytest.mark.parametrize(
    ("value", "expected"),
    [("{_target_:my.Class,size:3}", {"_target_": "my.Class", "size": 3}), ("null", None)],
)
def test_compose_config_sets_transformer_by_column(value, expected):
    overrides = {"dataset": "file", "dataset.transformers.Post code": value}
    config, _ = Composer().compose_config(overrides)
    assert config["dataset"]["transformers"] == {"Post code": expected}
