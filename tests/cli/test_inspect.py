import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.cli import main
from fraudlab.config.sweep_plan import plan_sweep

QUICK_OVERRIDES = ["model=gbm", "model.trees=20", "mlflow.enabled=false", "report=false"]
SPECIAL_NAMES = ["No", "1e3", "cost: ${x} #1", 'the "a\\b" größe', "null", "a.b, [c]"]


@pytest.fixture
def claims():
    rng = np.random.default_rng(0)
    claims = pd.DataFrame({name: rng.integers(0, 5, 400) for name in SPECIAL_NAMES})
    return claims.assign(
        claim_id=np.arange(400),
        Gender=rng.choice(["F", "M"], 400),
        loss_date=pd.date_range("2022", periods=400),
        Yes=np.where(rng.random(400) < 0.05 + 0.1 * claims["No"], "On", "Off"),
    )


@pytest.fixture
def claims_path(claims, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path("März (1), ${v}=2.csv")
    claims.to_csv(path, index=False)
    return path


def run_inspect(claims_path, *arguments):
    return main(["inspect", str(claims_path), "--target", "Yes", "--positive", "On", *arguments])


def load_table(*overrides):
    return plan_sweep(overrides, multirun=False)[0].spec.dataset.load()


def test_inspect_prints_roles_audit_and_protected_columns(claims_path, capsys):
    assert run_inspect(claims_path) == 0
    output = capsys.readouterr().out
    assert re.search(r"claim_id +identifier", output)
    assert "split=kfold" in output
    assert "dataset.protected=[Gender]" in output
    next_step = shlex.split(output.rpartition("Next: ")[2])
    assert load_table(*next_step[2:]).id_column == "claim_id"


def test_inspect_yaml_matches_dataset_file_from_any_directory(claims_path, monkeypatch):
    settings = ["dataset.roles.No=category", "dataset.missing.1e3=[0]", "dataset.time=loss_date"]
    settings += ["dataset.drop=['cost: \\${x} #1']", "dataset.levels.null=[4,3,2,1,0]"]
    assert run_inspect(claims_path, "-o", "claims.yaml", *settings) == 0
    file_overrides = [
        "dataset=file",
        f"dataset.path={claims_path}",
        "dataset.target=Yes",
        "dataset.positive=On",
    ]
    file_run = (
        fraudlab.run([*file_overrides, *settings, *QUICK_OVERRIDES], quiet=True).folder[0].resolve()
    )
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    yaml_run = fraudlab.run(["dataset=../claims.yaml", *QUICK_OVERRIDES], quiet=True).folder[0]
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(directory / "predictions.parquet") for directory in (file_run, yaml_run))
    )


def test_inspect_yaml_suggestions_are_valid(claims_path):
    run_inspect(claims_path, "-o", "claims.yaml")
    before = load_table("dataset=claims.yaml")
    text = Path("claims.yaml").read_text("utf-8")
    text = re.sub(r"(?m)^# (?=id:|time:|protected:)|(?<=^  )# (?!COLUMN)", "", text)
    Path("claims.yaml").write_text(text, "utf-8")
    after = load_table("dataset=claims.yaml")
    assert after.timeline.columns == ("loss_date",)
    assert not after.get_field("Gender").is_feature
    for name in SPECIAL_NAMES:
        assert "dataset.roles" in after.get_field(name).reason
        assert after.get_field(name).role == before.get_field(name).role


def test_inspect_overwrites_edited_yaml_only_with_force(claims_path, capsys):
    path = Path("claims.yaml")
    assert run_inspect(claims_path, "-o", "claims.yaml") == 0
    edited = path.read_text("utf-8") + "drop: [Gender]\n"
    path.write_text(edited, "utf-8")
    assert run_inspect(claims_path, "-o", "claims.yaml") == 1
    assert "--force" in capsys.readouterr().err
    assert main(["inspect", "claims.yaml"]) == 0
    assert re.search(r"Gender +dropped", capsys.readouterr().out)
    assert path.read_text("utf-8") == edited
    assert run_inspect(claims_path, "-o", "claims.yaml", "--force") == 0
    assert path.read_text("utf-8") != edited


def test_inspect_overwrites_named_output_only_with_force(claims_path):
    arguments = ["-o", "claims.yaml"]
    assert run_inspect(claims_path, *arguments, "dataset.time=loss_date") == 0
    original = Path("claims.yaml").read_bytes()
    assert run_inspect(claims_path, *arguments, "dataset.time=loss_date") == 0
    assert run_inspect(claims_path, *arguments) == 1
    assert Path("claims.yaml").read_bytes() == original


def test_inspect_overwrites_only_unedited_default_output(claims_path):
    assert run_inspect(claims_path) == run_inspect(claims_path, "dataset.time=loss_date") == 0
    (path,) = Path("outputs").glob("*.yaml")
    path.write_text(path.read_text("utf-8") + "# edited\n", "utf-8")
    assert run_inspect(claims_path) == 1


def test_inspect_shows_post_report_column_as_excluded(claims, claims_path, capsys):
    claims["siu_closed_date"] = (claims.loss_date + pd.Timedelta(days=40)).where(claims.Yes == "On")
    claims.to_csv(claims_path, index=False)
    assert run_inspect(claims_path, "-o", "claims.yaml") == 0
    assert re.search(r"siu_closed_date +excluded", capsys.readouterr().out)
    assert load_table("dataset=claims.yaml").keep_columns == ()
    summary = fraudlab.run(["dataset=claims.yaml", *QUICK_OVERRIDES], quiet=True)
    scored = fraudlab.load(summary.folder[0]).score(claims.drop(columns="siu_closed_date"))
    assert len(scored) == len(claims)


def test_inspect_extends_current_protected_columns(claims_path, capsys):
    run_inspect(claims_path, "dataset.protected=[loss_date]")
    assert "dataset.protected=[loss_date,Gender]" in capsys.readouterr().out
    run_inspect(claims_path, "dataset.protected=[Gender]", "dataset.use_protected=true")
    assert "may be protected" not in capsys.readouterr().out


def test_inspect_prints_overrides_that_parse(claims, claims_path, capsys):
    claims["it's [x], é"] = claims["Yes"]
    claims["Driver age"] = np.r_[229, 20 + np.arange(399) % 50]
    claims.to_csv(claims_path, index=False)
    run_inspect(claims_path)
    suggestions = re.findall(r"('?dataset\.(?:drop|missing)\b.*\]'?)\.\n", capsys.readouterr().out)
    assert len(suggestions) == 2
    assert run_inspect(claims_path, *shlex.split(" ".join(suggestions))) == 0
    assert not re.search("it's|229", capsys.readouterr().out.partition("Audit of")[2])


def test_inspect_without_labels(claims_path):
    assert main(["inspect", str(claims_path), "--target", "none", "-o", "new.yaml"]) == 0
    assert load_table("dataset=new.yaml").labels is None


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ([], "dataset.target"),
        (["--target", "Gendr"], "'Gender'"),
        (["--target", "Yes", "-o", "claims.csv"], ".yaml"),
        (["--target", "Yes", "dataset=oracle"], "dataset=oracle"),
    ],
)
def test_inspect_writes_nothing_after_error(claims_path, capsys, arguments, expected_text):
    assert main(["inspect", str(claims_path), *arguments]) == 1
    assert expected_text in capsys.readouterr().err
    assert list(Path().iterdir()) == [claims_path]


def test_inspect_reports_groups_that_prevent_a_split(claims, claims_path, capsys):
    # Each garage shares a customer with the next, which links all rows.
    row_indices = np.arange(len(claims))
    linked = claims.assign(garage_id=row_indices // 2, customer_id=(row_indices + 1) // 2)
    linked.to_csv(claims_path, index=False)
    assert run_inspect(claims_path, "dataset.group=[garage_id,customer_id]") == 1
    assert "dataset.group" in capsys.readouterr().err
