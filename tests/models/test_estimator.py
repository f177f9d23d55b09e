from pathlib import Path

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from fraudlab.data.claims import Claims, Column
from fraudlab.errors import ParameterError, UserError
from fraudlab.models.contract import Training
from fraudlab.models.estimator import Estimator
from fraudlab.models.serialization import load_predictor, save_predictor
from fraudlab.models.uncertainty import Ensemble
from fraudlab.skops_io import load_object, save_object

AMOUNTS = np.float32([*range(19), np.nan])[:, None]
CLAIMS = Claims(AMOUNTS, (Column("amount", "number"),), np.int8([0] * 15 + [1] * 5))
TRAINING = Training(CLAIMS, seed=0)


class FraudRateClassifier:
    """A classifier that does not inherit from scikit-learn."""

    def fit(self, inputs, labels):
        assert np.isfinite(inputs).all()
        self.rate = labels.mean()

    def predict_proba(self, inputs):
        return np.tile([1 - self.rate, self.rate], (len(inputs), 1))


class NativeHandle:
    def __getstate__(self):
        raise RuntimeError("a native handle has no serializable state")


def test_fit_returns_one_draw_and_leaves_estimator_unfitted():
    model = Estimator(FraudRateClassifier())
    assert np.array_equal(model.fit(TRAINING).draws(CLAIMS), np.full((1, 20), 0.25))
    assert not vars(model.estimator)


def test_fit_seeds_nested_estimator():
    model = Estimator(make_pipeline(ExtraTreesClassifier(3, min_samples_leaf=3)))
    first, repeated, other = (model.fit(Training(CLAIMS, seed)).draws(CLAIMS) for seed in (0, 0, 1))
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


def test_estimator_rejects_classifier_without_predict_proba():
    with pytest.raises(ParameterError) as error:
        Estimator(LinearSVC())
    assert (error.value.parameter, error.value.value) == ("model.estimator", "LinearSVC")


def test_fit_reports_invalid_estimator_parameter():
    with pytest.raises(UserError, match="n_estimators"):
        Estimator(ExtraTreesClassifier(-1)).fit(TRAINING)


@pytest.mark.parametrize(
    "estimator",
    [
        ExtraTreesClassifier(3, min_samples_leaf=3),
        HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=2),
        CalibratedClassifierCV(LinearSVC(), cv=2),
        make_pipeline(SelectKBest(k=1), GaussianNB()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_load_predictor_restores_scikit_learn_estimator(estimator, tmp_path):
    predictor = Estimator(estimator).fit(TRAINING)
    save_predictor(predictor, tmp_path)
    assert np.array_equal(load_predictor(tmp_path).draws(CLAIMS), predictor.draws(CLAIMS))


def test_load_predictor_requires_trust_in_bagged_user_estimator(tmp_path):
    predictor = Ensemble(members=2).fit(Estimator(FraudRateClassifier()), TRAINING)
    save_predictor(predictor, tmp_path)
    with pytest.raises(UserError, match="FraudRateClassifier"):
        load_predictor(tmp_path)
    loaded = load_predictor(tmp_path, [FraudRateClassifier])
    assert np.array_equal(loaded.draws(CLAIMS), predictor.draws(CLAIMS))


@pytest.mark.parametrize("function", [np.load, Path], ids=lambda function: function.__name__)
def test_load_object_rejects_callable_that_reads_files(function, tmp_path):
    save_object(FunctionTransformer(function), tmp_path / "estimator.skops")
    with pytest.raises(UserError, match=rf"\.{function.__name__}\b"):
        load_object(tmp_path / "estimator.skops")


def test_save_predictor_writes_nothing_for_unserializable_estimator(tmp_path):
    predictor = Estimator(FraudRateClassifier()).fit(TRAINING)
    predictor.estimator.handle = NativeHandle()
    save_predictor(predictor, tmp_path / "predictor")
    assert not (tmp_path / "predictor").exists()
