import pytest

from fraudlab.config.sweep_plan import describe_unused_overrides, plan_sweep
from fraudlab.errors import ParameterError, UserError


def test_plan_sweep_names_every_combination():
    names = [run.name for run in plan_sweep(["uq=mcd,emcd", "sampling=none,smote", "seed=3"])]
    assert names == [
        "uq=mcd,sampling=none",
        "uq=mcd,sampling=smote",
        "uq=emcd,sampling=none",
        "uq=emcd,sampling=smote",
    ]


def test_plan_sweep_defaults_match_paper():
    mcd, emcd = (run.spec for run in plan_sweep(["uq=mcd,emcd"]))
    network = mcd.model
    assert (network.hidden, network.dropout, network.epochs) == ([64, 32], 0.25, 100)
    assert (network.learning_rate, mcd.uq.passes, emcd.uq.members) == (0.001, 300, 50)
    assert plan_sweep([])[0].config["choices"]["uq"] == "mcd"


def test_plan_sweep_expands_experiment_and_applies_overrides():
    assert len(plan_sweep(["experiment=smoke"], multirun=False)) == 9
    assert [run.spec.uq.members for run in plan_sweep(["experiment=smoke", "uq=emcd"])] == [4] * 3


def test_plan_sweep_matches_separate_compositions(tmp_path):
    (tmp_path / "model").mkdir()
    # This file writes to the section `sampling`, which is normally composed separately.
    (tmp_path / "model/with_ratio.yaml").write_text(
        "# @package _global_\ndefaults: [logistic]\nsampling: {ratio: 0.5}\n"
    )
    for swept in (
        ["model=gbm", "sampling=ros,smote", "selection=none,cst", "seed=1,2"],
        ["model=with_ratio", "sampling=ros,smote"],
        ["sampling=ros,smote", "sampling.ratio=0.4"],
    ):
        for run in plan_sweep(swept, config_dir=tmp_path)[-2:]:
            single_run = [f"{key}={value}" for key, value in run.settings.items()]
            assert run.config == plan_sweep([*swept, *single_run], config_dir=tmp_path)[0].config


@pytest.mark.parametrize(
    "path", ["claims (é) [2024].csv", "a=b.csv", "~/claims.csv", "a, b.csv", "it's ${x} (1).csv"]
)
def test_plan_sweep_accepts_unquoted_path(path):
    (run,) = plan_sweep(["dataset=file", f"dataset.path={path}"], multirun=False)
    assert run.spec.dataset.path == path


def test_plan_sweep_accepts_any_column_name():
    (run,) = plan_sweep(["dataset.roles.Claim no. (é)=identifier", "dataset.missing.Age=[0,99]"])
    assert run.spec.dataset.roles["Claim no. (é)"] == "identifier"
    assert run.spec.dataset.missing["Age"] == [0, 99]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("sampling=smoat", "no sampling=smoat. Choose from adasyn, cnn"),
        ("model.epoch=3", "Did you mean model.epochs"),
        ("+colour=red", "no setting colour"),
        ("sampling=null", "no sampling=null. Choose from adasyn"),
        ("sampling=[ros,smote]", "without brackets"),
        ("sed=1", "Did you mean seed"),
        ("~seed", "needs the setting seed"),
        ("mlflow=false", "needs the setting mlflow.enabled"),
        ("+mlflow.uri=x", "no setting mlflow.uri"),
        ("gbm", "key=value"),
        ("model=gbm,rf", "Add -m"),
        ("model=gbm uq=mcd", "dropout"),
        ("model.dropout=0", "model.dropout"),
        ("model.hidden=64", "model.hidden"),
        ("hydra.run.dir=x", "output_dir"),
        ("dataset=absent.yaml", "no such file"),
        ("model._target_=absent.Model", "Cannot import.*`model`.*absent"),
    ],
)
def test_plan_sweep_rejects_invalid_override(overrides, message):
    with pytest.raises(UserError, match=message):
        plan_sweep(overrides.split(), multirun=False)


def test_plan_sweep_applies_override_to_runs_that_have_it():
    runs = plan_sweep(
        ["model=gbm,logistic", "sampling=none,ros", "model.trees=7", "sampling.ratio=0.5"]
    )
    assert [getattr(run.spec.model, "trees", None) for run in runs] == [7, 7, None, None]
    assert [getattr(run.spec.sampling, "ratio", None) for run in runs] == [None, 0.5] * 2
    with pytest.raises(UserError, match=r"Did you mean sampling\.ratio"):
        plan_sweep(["sampling=none,ros", "sampling.rate=0.5"])
    with pytest.raises(UserError, match=r"sampling\.ratio: sampling=none "):
        plan_sweep(["sampling=none,ros", "sampling.ratio=0.5,1"])


@pytest.mark.parametrize(
    ("overrides", "notes"),
    [
        ("uq.members=9 uq.passes=9", ["uq.members has no effect with uq=mcd."]),
        ("uq=mcd,ensemble uq.members=9 model.dropout=0.5", []),
        ("uq=ensemble model.dropout=0.1", ["model.dropout has no effect with uq=ensemble."]),
        ("order=select_first", ["order has no effect without both a sampler and a selector."]),
        (
            "uq=mcd,emcd uq.members=2,3",
            ["Identical runs that differ only in uq.members were merged, leaving 3."],
        ),
        ("model=gbm tuning.trials=9", ["tuning.trials has no effect without tune=true."]),
        ("model=gbm tuning.trials=9 tune=true", []),
    ],
)
def test_describe_unused_overrides_names_condition(overrides, notes):
    assert list(describe_unused_overrides(plan_sweep(overrides.split()))) == notes


def test_plan_sweep_rejects_config_with_built_in_name(tmp_path):
    (tmp_path / "uq").mkdir()
    (tmp_path / "uq/mcd.yaml").touch()
    with pytest.raises(UserError, match="name of a built-in config"):
        plan_sweep([], config_dir=tmp_path)


@pytest.mark.parametrize(
    "override", ["output_dir=null", "model.epochs=0", "order=either", "cache=maybe", "workers=0"]
)
def test_plan_sweep_names_invalid_parameter(override):
    with pytest.raises(ParameterError) as raised:
        plan_sweep([override])
    assert raised.value.parameter == override.partition("=")[0]


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [([], ["own"]), (["uq=own,ensemble", "uq.members=3"], ["own", "ensemble"])],
)
def test_plan_sweep_with_model_file_that_names_no_uq(tmp_path, overrides, expected):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/minimal.yaml").write_text("_target_: fraudlab.models.gbm.GBM\n")
    runs = plan_sweep(["model=minimal", *overrides], config_dir=tmp_path)
    assert [run.config["choices"]["uq"] for run in runs] == expected
