from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB

from fraudlab.errors import ParameterError
from fraudlab.sampling import Smote
from fraudlab.selection import ChiSquared

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def additive_data(rng):
    """Four columns, of which 1 and 3 determine the label."""
    X = rng.normal(size=(400, 4))
    return X, X[:, 1] + X[:, 3] > 1


def test_clone_copies_parameters_but_not_fitted_state(make_selector, option, additive_data):
    X, y = additive_data
    selector = make_selector(option).fit(X, y)
    copy = clone(selector)
    assert copy == selector
    assert set(copy.get_params()) == {field.name for field in fields(selector)}
    with pytest.raises(NotFittedError):
        copy.transform(X)


def test_grid_search_tunes_keep_on_arrays(make_selector, active_option, additive_data):
    X, y = additive_data
    steps = [("selector", make_selector(active_option)), ("model", GaussianNB())]
    grid = {"selector__keep": np.arange(1, 3)}
    search = GridSearchCV(Pipeline(steps), grid, scoring="roc_auc", cv=2, error_score="raise")
    selector = search.fit(X, y).best_estimator_["selector"]
    assert selector.get_support(indices=True).tolist() == [1, 3]
    assert selector.get_feature_names_out().tolist() == ["x1", "x3"]
    np.testing.assert_array_equal(selector.transform(X), X[:, [1, 3]])


def test_cross_val_score_runs_pipeline_on_data_frame(make_selector, option, additive_data):
    X, y = additive_data
    frame = pd.DataFrame(X, columns=list("abcd"))
    target = pd.Series(np.where(y, "yes", "no"))
    steps = [("sampler", Smote()), ("selector", make_selector(option))]
    pipeline = Pipeline([*steps, ("model", GaussianNB())])
    aurocs = cross_val_score(pipeline, frame, target, scoring="roc_auc", cv=2, error_score="raise")
    assert aurocs.min() > 0.95


def test_fit_transform_selects_string_column_of_data_frame(rng):
    frame = pd.DataFrame({"noise": rng.random(200), "city": rng.choice(["Bern", "Basel"], 200)})
    pipeline = Pipeline([("selector", ChiSquared(keep=1))])
    selected = pipeline.fit_transform(frame, frame.city == "Bern")
    pd.testing.assert_frame_equal(selected, frame[["city"]])
    pd.testing.assert_frame_equal(pipeline.transform(frame), selected)
    assert pipeline.get_feature_names_out().tolist() == ["city"]


@pytest.mark.parametrize(("names", "parameter"), [("abc", "X.shape"), ("dcba", "X.columns")])
def test_transform_rejects_different_columns(additive_data, names, parameter):
    X, y = additive_data
    frame = pd.DataFrame(X, columns=list("abcd"))
    with pytest.raises(ParameterError) as error:
        ChiSquared(keep=1).fit(frame, y).transform(frame[list(names)])
    assert error.value.parameter == parameter
