from types import SimpleNamespace

import numpy as np

from fraudlab.explain.bagging import BaggingExplainer
from fraudlab.explain.base import Importance


def make_member(measure, values):
    return SimpleNamespace(compute_importance=lambda: Importance(measure, np.array(values)))


def test_compute_importance_averages_only_most_frequent_measure():
    members = [
        make_member("SD of the log-odds term", [0.1, 0.9]),
        make_member("split gain", [300.0, 10.0]),
        make_member("split gain", [100.0, 30.0]),
    ]
    explainer = BaggingExplainer(predictor=None, background=None, members=members)
    importance = explainer.compute_importance()
    assert importance.measure == "split gain"
    assert importance.values.tolist() == [200, 20]
