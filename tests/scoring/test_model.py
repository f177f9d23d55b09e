import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import fraudlab
from fraudlab.errors import ParameterError, UserError

NUMERIC_COLUMNS = ["score", "probability", "entropy", "sd", "mutual_information"]


@pytest.mark.parametrize("name", ["gbm", "mlp"])
def test_score_with_moved_format_1_model(name, model_directory, claims, tmp_path):
    moved = shutil.copytree(model_directory.with_name(name), tmp_path / "elsewhere é")
    scored, expected = (
        fraudlab.load(moved).score(claims),
        pd.read_csv(model_directory.with_name(f"{name}.csv")),
    )
    np.testing.assert_allclose(scored[NUMERIC_COLUMNS], expected[NUMERIC_COLUMNS], atol=1e-5)
    assert list(scored.decision) == list(expected.decision)


@pytest.mark.parametrize("name", ["gbm", "mlp"])
@pytest.mark.parametrize("damage", ["truncated", "missing"])
def test_load_names_damaged_file(name, damage, model_directory, tmp_path):
    directory = shutil.copytree(model_directory.with_name(name), tmp_path / "model")
    for path in [path for path in directory.rglob("*") if path.is_file()]:
        content = path.read_bytes()
        if damage == "truncated":
            path.write_bytes(content[: len(content) // 2])
        else:
            path.unlink()
        with pytest.raises(UserError, match=f"damaged: .*{path.name}"):
            fraudlab.load(directory)
        path.write_bytes(content)


def test_load_with_newer_format(model_directory, tmp_path):
    directory = shutil.copytree(model_directory, tmp_path / "model")
    (directory / "pipeline.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(UserError, match=r"format 3.*Upgrade"):
        fraudlab.load(directory)


def test_score_matches_columns_by_name_and_keeps_index(model, claims):
    expected = model.score(claims)
    other = claims[claims.columns[::-1]].rename(columns=str.upper).assign(extra=1)
    other.index = list("abcdefg")
    scored = model.score(other)
    assert list(scored.index) == list("abcdefg")
    assert list(scored.score) == list(expected.score)
    assert list(scored.decision) == list(expected.decision)


def test_score_with_missing_column(model, claims):
    with pytest.raises(UserError, match="'Fault'"):
        model.score(claims.drop(columns="Fault"))
    with pytest.raises(UserError, match="Is 'Faults' meant for 'Fault'"):
        model.score(claims.rename(columns={"Fault": "Faults"}))


@pytest.mark.parametrize(
    ("keyword", "value"), [("missed", 5), ("budget", -1), ("decimal", "dot"), ("header", "top")]
)
def test_score_error_names_keyword(model, claims, keyword, value):
    with pytest.raises(ParameterError) as error:
        model.score(claims, **{keyword: value})
    assert error.value.parameter == keyword


def test_score_without_claims(model, claims):
    with pytest.raises(UserError):
        model.score(claims[:0])


def test_score_never_clears_invalid_values_or_outliers(model, claims):
    scored = model.score(claims, missed=0.5).set_index("PolicyNumber")
    assert (scored.decision["001"], scored.notes["001"]) == ("clear", "")
    for claim, note in {"004": "'Zeppelin'", "005": "'n.k.'", "007": "Age: 400"}.items():
        assert scored.decision[claim] == "review"
        assert note in scored.notes[claim]
        assert "not cleared" in scored.notes[claim]
    assert scored.score.notna().all()


def test_score_notes_missing_value_unseen_in_training(model, claims):
    scored = model.score(claims[:1].assign(Make=""), missed=0.5)
    assert scored.decision[0] == "review"
    assert "Make: missing" in scored.notes[0]


def test_score_gives_reasons_only_for_uncleared_claims(model, claims):
    scored = model.score(claims)
    assert (scored.decision[0], scored.reason_1[0]) == ("clear", "")
    assert "Fault = Policy Holder" in {*scored.loc[1, ["reason_1", "reason_2", "reason_3"]]}


def test_score_overrides_missed_and_budget(model, claims):
    assert "clear" not in {*model.score(claims, missed=0).decision}
    assert "investigate" not in {*model.score(claims, budget=0).decision}
    assert model.score(claims, budget=0.6).decision[2] == "investigate"
    strict = model.score(claims, missed=0.001)
    assert "clear" not in {*strict.decision}
    assert "too few frauds" in strict.attrs["notes"][0]
    min_missed = float(re.search(r"--missed (\S+)%", strict.attrs["notes"][0])[1]) / 100
    assert "too few" not in model.score(claims, missed=min_missed).attrs["notes"][0]
    assert "too few" in model.score(claims, missed=min_missed - 0.001).attrs["notes"][0]


def test_score_with_top_and_keep(model, claims):
    claims = claims.assign(score=np.arange(7), Notes="mine")
    scored = model.score(claims, top=3, keep=["score,notes", "make"])
    assert list(scored.score) == sorted(model.score(claims).score, reverse=True)[:3]
    assert list(scored.input_score) == list(scored.index)
    assert list(scored.columns[-2:]) == ["input_Notes", "Make"]
    with pytest.raises(UserError, match="Did you mean 'Make'"):
        model.score(claims, keep=["Maek"])


def test_pyfunc_predict_matches_score(model_directory, claims):
    from mlflow.exceptions import MlflowException
    from mlflow.pyfunc import load_model

    served, model = (
        load_model(model_directory.with_name("mlp").as_uri()),
        fraudlab.load(model_directory.with_name("mlp")),
    )
    pd.testing.assert_frame_equal(served.predict(claims), model.score(claims))
    assert "clear" not in {*served.predict(claims, params={"missed": 0.0}).decision}
    assert served.predict(claims.iloc[0].to_dict()).score[0] == model.score(claims[:1]).score[0]
    with pytest.raises(MlflowException, match="'Fault'"):
        served.predict(claims.drop(columns="Fault"))
