import numpy as np

from fraudlab.evaluation.decision_rule import DecisionRule
from fraudlab.evaluation.thresholds import Balanced
from fraudlab.evaluation.uncertainty import PredictiveSummary

RNG = np.random.default_rng(0)
LABELS = np.int8(RNG.random(200) < 0.3)
SUMMARY = PredictiveSummary.from_draws(RNG.beta(1 + LABELS, 4, (5, 200)))
UNCERTAIN_COLUMNS = ["uncertain", "uncertain_sd", "uncertain_mutual_information"]


def test_make_predictions_returns_stored_column_names():
    columns = DecisionRule.fit(Balanced(), LABELS, SUMMARY).make_predictions(SUMMARY)
    expected = ["score", "probability", "entropy", "sd", "mutual_information", "flagged"]
    assert list(columns) == expected + UNCERTAIN_COLUMNS


def test_fit_matches_uncertain_count_to_error_count():
    columns = DecisionRule.fit(Balanced(), LABELS, SUMMARY).make_predictions(SUMMARY)
    error_count = np.count_nonzero(columns["flagged"] != LABELS)
    assert [columns[name].sum() for name in UNCERTAIN_COLUMNS] == [error_count] * 3


def test_fit_without_labels_flags_budget():
    columns = DecisionRule.fit(Balanced(), None, SUMMARY, budget=0.1).make_predictions(SUMMARY)
    assert columns["flagged"].sum() == columns["uncertain"].sum() == 20
    assert np.isnan(columns["probability"]).all()
