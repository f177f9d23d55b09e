import pytest

from fraudlab.config.sweep_plan import plan_sweep
from fraudlab.errors import ParameterError, UserError
from fraudlab.runs.console import Console
from fraudlab.studies.context import StudyContext


def make_exponential_yaml(template):
    lines = [f"  n{n}: &n{n} [{', '.join([template.format(n - 1)] * 8)}]" for n in range(1, 12)]
    return "\n".join(["levels:", "  n0: &n0 [x]", *lines])


@pytest.mark.parametrize("in_config_dir", [False, True])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (make_exponential_yaml("*n{}"), "aliases expanded"),
        (make_exponential_yaml("'${{dataset.levels.n{}}}'"), "interpolations expanded"),
        (make_exponential_yaml("'${{..n{}}}'"), "interpolations expanded"),
        ("drop: " + "[" * 5000 + "]" * 5000, "levels of nesting"),
        ("n0: &n0 []\n" + "".join(f"n{n + 1}: &n{n + 1} [*n{n}]\n" for n in range(99)), "nesting"),
        ("drop: &self [*self]", "inside its own anchor"),
        ("#" * 3_000_000, "bytes"),
        ("target: Größe", "UTF-8"),
    ],
    ids=["aliases", "absolute", "relative", "depth", "alias_depth", "cycle", "size", "encoding"],
)
def test_plan_sweep_rejects_oversized_yaml(tmp_path, text, message, in_config_dir):
    path = tmp_path / "dataset" / "own.yaml"
    path.parent.mkdir()
    path.write_text(text, encoding="latin-1")
    with pytest.raises(UserError, match=message):
        plan_sweep([f"dataset={'own' if in_config_dir else path}"], config_dir=tmp_path)


def test_plan_sweep_accepts_aliases_within_limits(tmp_path):
    path = tmp_path / "own.yaml"
    path.write_text("levels: {a: &rating [low, high], b: *rating}")
    assert plan_sweep([f"dataset={path}"])[0].config["dataset"]["levels"]["b"] == ["low", "high"]


@pytest.mark.parametrize(
    "overrides",
    [
        "seed=range(1000000000)",
        "seed=shuffle(range(1000000000))",
        "model.dropout=range(0,1,1e-12)",
        "seed=range(5000) model.epochs=range(1,5000)",
        "uq=ensemble uq.members=1000000",
        "uq.passes=1000000",
        "uq=emcd uq.members=1000 uq.passes=10000",
        "model.hidden=[1000000]",
        "model.hidden=[8000,8000]",
        "uq=ensemble model.member_widths=[[1,8000],[1,8000]]",
        "model.epochs=1000000000",
        "model=gbm model.trees=1000000000",
        "model=som model.size=100 model.maps=1000",
        "model=blend model.members=1000000",
        "model=gbm tune=true tuning.trials=1000000",
        "model=gbm tune=true +tuning.space.trees=[1000000000]",
        "split=kfold split.repeats=1000000",
        "threshold.decision_sweep.steps=1000000000",
        "sampling=enn sampling.neighbours=1000000",
        "selection=cst selection.bins=1000000000",
        "selection=gen selection.fits=1000000000",
    ],
)
def test_plan_sweep_rejects_size_above_limit(overrides):
    with pytest.raises(UserError, match="at most"):
        plan_sweep(overrides.split())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=range(0)", "no values"),
        ("seed=range(0,5,0)", "Cannot enumerate"),
        ("dataset.drop=" + "[" * 2000 + "]" * 2000, "levels of nesting"),
    ],
    ids=["empty", "zero_step", "depth"],
)
def test_plan_sweep_rejects_degenerate_override(override, message):
    with pytest.raises(UserError, match=message):
        plan_sweep([override])


def test_study_context_rejects_seed_count_above_limit():
    with pytest.raises(ParameterError) as raised:
        len(StudyContext("best", ["seeds=1000000000"], "", Console(quiet=True)).seeds)
    assert raised.value.parameter == "seeds"
