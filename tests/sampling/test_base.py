"""Parameter validation, the scikit-learn interface and the extension example."""

import subprocess
import sys
import textwrap
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import OneHotEncoder

from fraudlab import sampling
from fraudlab.errors import ParameterError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def frame(make_classification):
    """Features of every supported dtype, with a non-default index, and a string target."""
    X, y = make_classification(300)
    rng = np.random.default_rng(1)
    columns = {
        "signal": X.sum(axis=1),
        "amount": 1e9 + rng.random(300) * 1e4,  # not representable in float32
        "vehicle_count": rng.integers(1, 4, 300),
        "witness_count": pd.array(rng.choice([0, 2, None], 300), "Int64"),
        "at_fault": rng.random(300) < 0.5,
        "city": rng.choice(["Bern", "Basel", None], 300),
        "severity": pd.Categorical(rng.choice(["low", "high"], 300), ["low", "high"], ordered=True),
        "outcome": np.where(y, "fraud", "legitimate"),
    }
    return pd.DataFrame(columns, index=np.arange(300)[::-1])


@pytest.mark.parametrize(
    ("sampler_class", "name", "value"),
    [
        (sampling.RandomOver, "ratio", 0),
        (sampling.RandomUnder, "ratio", "auto"),
        (sampling.Smote, "neighbours", 2.5),
        (sampling.EditedNeighbours, "votes", 4),
        (sampling.SmoteEnn, "voters", 0),
        (sampling.TomekLinks, "max_rows", -1),
    ],
)
def test_constructor_and_set_params_reject_invalid_value(sampler_class, name, value):
    sampler = sampler_class()
    for set_value in (sampler_class, sampler.set_params):
        with pytest.raises(ParameterError) as error:
            set_value(**{name: value})
        assert (error.value.parameter, error.value.value) == (f"sampling.{name}", value)
    assert sampler == sampler_class()


def test_set_params_rejects_unknown_name():
    with pytest.raises(ParameterError, match=r"neighbours.*'k_neighbors'"):
        sampling.Smote().set_params(k_neighbors=3)


def test_set_params_changes_only_the_clone():
    original = sampling.Smote(ratio=0.5)
    copy = clone(original)
    assert copy.set_params(neighbours=np.int64(2)) is copy
    assert copy == sampling.Smote(ratio=0.5, neighbours=2)
    assert original.neighbours == 5


def test_clone_copies_every_parameter(make_sampler, option):
    sampler = make_sampler(option)
    assert clone(sampler) == sampler
    assert set(sampler.get_params()) == {field.name for field in fields(sampler)}


def test_grid_search_tunes_pipeline_on_arrays(make_sampler, option, make_classification):
    X, y = make_classification(300)
    sampler = make_sampler(option)
    pipeline = Pipeline([("sampler", sampler), ("model", GaussianNB())])
    grid = {f"sampler__{name}": np.array([value]) for name, value in sampler.get_params().items()}
    if "sampler__ratio" in grid:
        grid["sampler__ratio"] = [0.3, 1.0]
    search = GridSearchCV(pipeline, grid, scoring="recall", cv=2, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.2
    if "sampler__ratio" in grid:
        assert search.best_estimator_["sampler"].ratio == 1.0


def test_cross_val_score_runs_pipeline_on_data_frame(make_sampler, option, frame):
    y = frame.pop("outcome")
    encoder = make_column_transformer(("passthrough", ["signal"]), (OneHotEncoder(), ["severity"]))
    steps = [("sampler", make_sampler(option)), ("encoder", encoder)]
    pipeline = Pipeline([*steps, ("model", GaussianNB())])
    aurocs = cross_val_score(pipeline, frame, y, scoring="roc_auc", cv=2, error_score="raise")
    assert aurocs.min() > 0.7


def test_fit_resample_preserves_dtypes_and_levels(make_sampler, active_option, frame):
    y = frame.pop("outcome")
    X_resampled, y_resampled = make_sampler(active_option).fit_resample(frame, y)
    pd.testing.assert_series_equal(X_resampled.dtypes, frame.dtypes)
    assert (y_resampled.name, y_resampled.dtype) == (y.name, y.dtype)
    assert (y_resampled == "fraud").mean() > (y == "fraud").mean()
    for name in frame.columns[2:]:
        assert set(X_resampled[name].dropna()) <= set(frame[name].dropna())


def test_fit_resample_returns_original_rows_exactly(frame):
    y = frame.pop("outcome")
    X_resampled, y_resampled = sampling.Smote().fit_resample(frame, y)
    pd.testing.assert_frame_equal(X_resampled[:300], frame.reset_index(drop=True), check_exact=True)
    assert y_resampled[:300].tolist() == y.tolist()


@pytest.mark.parametrize("class_count", [1, 3])
def test_fit_resample_rejects_non_binary_target(class_count):
    with pytest.raises(ParameterError) as error:
        sampling.RandomOver().fit_resample(np.zeros((9, 1)), np.arange(9) % class_count)
    assert error.value.value == class_count


def test_fit_resample_rejects_datetime_column(frame):
    y = frame.pop("outcome")
    with pytest.raises(ParameterError, match="'loss_date'"):
        sampling.RandomOver().fit_resample(frame.assign(loss_date=pd.Timestamp("2024")), y)


def test_import_does_not_load_scikit_learn():
    code = "import sys, fraudlab.sampling, fraudlab.selection; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_package_docstring_example_resamples():
    example = sampling.__doc__[sampling.__doc__.index("keys:\n") + 6 :].partition("Then write")[0]
    namespace = {"dataclass": dataclass, "np": np, "Resampler": sampling.Resampler}
    exec(textwrap.dedent(example), namespace)
    sampler = clone(namespace["RepeatFrauds"](copies=2))
    _, y = sampler.fit_resample(np.zeros((10, 1)), np.arange(10) < 2)
    assert np.bincount(y).tolist() == [8, 6]
