import importlib
import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import KBinsDiscretizer

import fraudlab
from fraudlab.cli import main
from fraudlab.data.dataset import Dataset
from fraudlab.errors import ParameterError, UserError
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.features.serialization import deserialize_preprocessor, serialize_preprocessor
from fraudlab.scoring.input import ScoringInput

POSTCODES = ["0412 AB", "0499 ZZ", "7710 KL", "N/A", "0412 AB", "7755 QQ", "9901 XY", "9902 XY"]
MODULE_SOURCE = """
from collections import Counter

class PostcodeTransformer:
    def __init__(self, prefix_length=2):
        self.prefix_length = prefix_length

    def fit(self, texts):
        self.counts = Counter(text[: self.prefix_length] for text in texts)

    def transform(self, texts):
        areas = [text[: self.prefix_length] for text in texts]
        return {"area": areas, "area size": [self.counts[area] for area in areas]}
"""


class PrefixTransformer:
    def __init__(self, length=2):
        self.length = length

    def fit(self, texts):
        self.fitted_texts = texts
        self.counts = Counter(text[: self.length] for text in texts)

    def transform(self, texts):
        prefixes = [text[: self.length] for text in texts]
        counts = [self.counts[prefix] if prefix else None for prefix in prefixes]
        return {"prefix": prefixes, "count": counts}


class LengthBinTransformer:
    def fit(self, texts):
        lengths = [[len(text)] for text in texts]
        self.discretizer = KBinsDiscretizer(2, encode="ordinal", strategy="uniform").fit(lengths)

    def transform(self, texts):
        return {"length bin": self.discretizer.transform([[len(text)] for text in texts])[:, 0]}


class FunctionTransformer:
    def __init__(self, function):
        self.function = function

    def fit(self, texts):
        pass

    def transform(self, texts):
        return self.function(texts)


@pytest.fixture
def make_postcode_table(make_table):
    def make_postcode_table(transformer=None, postcodes=POSTCODES, **settings):
        transformers = {"Postcode": transformer or PrefixTransformer()}
        return make_table({"postcode": postcodes}, transformers=transformers, **settings)

    return make_postcode_table


def test_fit_passes_raw_training_texts_to_a_copy(make_postcode_table):
    table = make_postcode_table()
    feature = Preprocessor.fit(table, np.arange(5)).get_feature("count of postcode")
    expected_texts = ["0412 AB", "0499 ZZ", "7710 KL", "", "0412 AB"]
    assert feature.transformer.instance.fitted_texts == expected_texts
    assert vars(table.transformers["postcode"]) == {"length": 2}


def test_transform_gives_grouped_numbers_and_categories(make_postcode_table):
    table = make_postcode_table()
    claims = Preprocessor.fit(table, np.arange(6)).transform(table, np.arange(8))
    count, prefix, _ = claims.columns
    assert (count.name, count.role, count.group) == ("count of postcode", "number", "postcode")
    assert (prefix.name, prefix.role, prefix.group) == (
        "prefix of postcode",
        "category",
        "postcode",
    )
    assert prefix.levels == ("(other)", "(missing)")
    np.testing.assert_array_equal(claims.values[:, 0], [3, 3, 2, np.nan, 3, 2, 0, 0])


def test_deserialize_preprocessor_needs_the_trusted_class(make_postcode_table, tmp_path):
    table = make_postcode_table(postcodes=POSTCODES[:6] * 5)
    fitted = Preprocessor.fit(table, np.arange(30)).select_features(["prefix of postcode"])
    stored = json.loads(json.dumps(serialize_preprocessor(fitted, tmp_path)))
    with pytest.raises(UserError, match=r"--trust \S*PrefixTransformer"):
        deserialize_preprocessor(stored, tmp_path)
    loaded = deserialize_preprocessor(stored, tmp_path, [PrefixTransformer])
    assert loaded.columns == fitted.columns
    new_claims = ScoringInput.from_source(loaded, pd.DataFrame({"POSTCODE": ["7700", "", "55"]}))
    np.testing.assert_array_equal(new_claims.claims().values[:, 0], [1, 2, np.nan])
    assert [bool(note) for note in new_claims.format_row_notes()] == [False, False, True]


def test_deserialize_preprocessor_restores_a_nested_estimator(make_postcode_table, tmp_path):
    table = make_postcode_table(LengthBinTransformer())
    fitted = Preprocessor.fit(table, np.arange(8)).select_features(["length bin of postcode"])
    stored = serialize_preprocessor(fitted, tmp_path)
    loaded = deserialize_preprocessor(stored, tmp_path, [LengthBinTransformer])
    values = loaded.transform(table, np.arange(8)).values[:, 0]
    np.testing.assert_array_equal(values, [1, 1, 1, 0, 1, 1, 1, 1])


def test_serialize_preprocessor_refuses_untrusted_attributes(make_postcode_table, tmp_path):
    transformer = PrefixTransformer()
    transformer.nested = FunctionTransformer(None)
    preprocessor = Preprocessor.fit(make_postcode_table(transformer), np.arange(8))
    with pytest.raises(UserError, match="FunctionTransformer"):
        serialize_preprocessor(preprocessor, tmp_path)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: texts, "dict"),
        (lambda texts: {"size": [1]}, "'size'"),
        (lambda texts: {"size": np.ones((len(texts), 2))}, "'size'"),
        (lambda texts: {"size": [{} for _ in texts]}, "'size of postcode'"),
        (lambda texts: {str(len(texts)): [1] * len(texts)}, "same keys"),
    ],
)
def test_transform_with_invalid_output(make_postcode_table, function, message):
    table = make_postcode_table(FunctionTransformer(function))
    with pytest.raises(UserError, match=message):
        Preprocessor.fit(table, np.arange(8)).transform(table, np.arange(2))


@pytest.mark.parametrize("transformer", ["my.PostcodeTransformer", PrefixTransformer])
def test_dataset_with_invalid_transformer(transformer):
    with pytest.raises(ParameterError) as error:
        Dataset(transformers={"postcode": transformer})
    assert error.value.parameter == "dataset.transformers.postcode"


@pytest.mark.parametrize(
    "settings", [{"drop": "postcode"}, {"protected": "postcode"}, {"keep": "x"}]
)
def test_fit_skips_a_dropped_column(make_postcode_table, preprocess_table, settings):
    assert preprocess_table(make_postcode_table(**settings)).names == ("x",)


def test_fit_with_only_a_custom_column(make_postcode_table, preprocess_table):
    claims = preprocess_table(make_postcode_table(keep="postcode"))
    assert claims.names == ("count of postcode", "prefix of postcode")


def test_fingerprint_covers_parameters_and_texts(make_postcode_table):
    tables = [
        make_postcode_table(),
        make_postcode_table(),
        make_postcode_table(PrefixTransformer(3)),
        make_postcode_table(postcodes=POSTCODES[::-1]),
    ]
    assert tables[0].fingerprint == tables[1].fingerprint
    assert len({table.fingerprint for table in tables}) == 3


@pytest.fixture
def user_project(tmp_path, monkeypatch):
    """Write a module, a data set's YAML file, and claims whose risk depends on the postcode."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    rng = np.random.default_rng(0)
    areas = rng.integers(1, 7, 900)
    claims = {
        "claim_id": [f"C{index:04}" for index in range(900)],
        "postcode": [f"{area:02}{rng.integers(1000):03}" for area in areas],
        "amount": rng.integers(100, 9000, 900),
        "fraud": rng.random(900) < np.where(areas == 4, 0.7, 0.05),
    }
    pd.DataFrame(claims).to_csv("claims.csv", index=False)
    Path("postcodes.py").write_text(MODULE_SOURCE)
    Path("claims.yaml").write_text(
        "path: claims.csv\ntarget: fraud\n"
        "transformers:\n  postcode: {_target_: postcodes.PostcodeTransformer}\n"
    )
    yield ["dataset=claims.yaml", "model=logistic"]
    sys.modules.pop("postcodes", None)


def test_commands_with_a_custom_column_type(user_project, quick_overrides, capsys):
    summary = fraudlab.run([*quick_overrides, *user_project], quiet=True)
    run = str(summary.folder[0])
    assert summary.auroc[0] > 0.75
    trust = ["--trust", "postcodes.PostcodeTransformer"]
    commands = [
        ["score", run, "claims.csv", "-o", "scored.csv"],
        ["explain", run, "claims.csv", "--row", "1"],
        ["refit", run, "claims.csv", *quick_overrides],
    ]
    for command in commands:
        assert main(command) != 0
        assert " ".join(trust) in " ".join(capsys.readouterr().err.split())
        assert main([*command, *trust]) == 0
    scored = pd.read_csv("scored.csv")
    assert (scored.reason_1 == "area of postcode = 04").any()
    model = fraudlab.load(run, classes=[importlib.import_module("postcodes").PostcodeTransformer])
    np.testing.assert_allclose(model.score("claims.csv").score, scored.score)


def test_run_retrains_after_the_class_is_edited(user_project, quick_overrides):
    first = fraudlab.run([*quick_overrides, *user_project], quiet=True)
    Path("postcodes.py").write_text(MODULE_SOURCE.replace("[: self.prefix_length]", "[-1:]"))
    second = fraudlab.run([*quick_overrides, *user_project], quiet=True)
    assert second.auroc[0] < 0.65 < first.auroc[0]


def test_report_explains_custom_features(user_project, quick_overrides):
    summary = fraudlab.run([*quick_overrides, *user_project, "report=true"], quiet=True)
    assert "area of postcode" in (Path(summary.folder[0]).parent / "report.html").read_text()
