import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from fraudlab.explain import explain_claim, explain_model
from fraudlab.explain.reasons import compute_reasons
from fraudlab.models.contract import Training
from fraudlab.models.forest import Forest
from fraudlab.models.gbm import GBM


def assert_json_round_trip(record):
    assert json.loads(json.dumps(record, allow_nan=False)) == record


def test_explain_claim_is_additive_and_serializable(scorer, claims):
    record = explain_claim(scorer, claims)
    draws = scorer.draws(claims.take([0]))
    assert_json_round_trip(record)
    assert record["score"] == pytest.approx(draws.mean()) == record["break_down"]["output"]
    for attribution in record["shap"], record["break_down"]:
        total = sum(step["contribution"] for step in attribution["steps"])
        assert attribution["base"] + total == pytest.approx(attribution["output"])
    if len(draws) == 1:
        assert record["draws"] is None
    else:
        assert sum(record["draws"]["counts"]) == len(draws)
        assert record["draws"]["sd"] == pytest.approx(draws.std(), abs=1e-6)


@pytest.mark.parametrize("model_class", [GBM, Forest])
def test_explain_claim_has_no_reasons_for_trees_without_splits(get_scorer, claims, model_class):
    predictor = model_class(trees=3, stopping_rounds=0, min_gain=1e9).fit(Training(claims, 0))
    scorer = replace(get_scorer("custom"), predictor=predictor)
    record = explain_claim(scorer, claims)
    assert record["reasons"] == compute_reasons(scorer, claims, 3).to_lists()[0] == []
    base = record["shap"]["base"]
    base_score = expit(base) if model_class is GBM else base
    assert base_score == pytest.approx(record["score"], abs=1e-6)


@pytest.mark.parametrize("name", ["gbm", "rf", "logistic", "bagged gbm"])
def test_explain_model_ranks_informative_feature_first(get_scorer, claims, name):
    record = explain_model(get_scorer(name), claims)
    assert_json_round_trip(record)
    features = {feature["feature"]: feature for feature in record["features"]}
    for measure in ("shap", "own", "permutation"):
        assert max(features, key=lambda name: np.mean(features[name][measure])) == "Fault"
    assert sum(feature["own"] for feature in features.values()) == pytest.approx(1)
    assert abs(np.mean(features["Noise"]["permutation"])) < 0.02


def test_explain_model_beeswarms_reveal_no_claim(make_formula_scorer, make_numeric_claims):
    values = np.float32(np.random.default_rng(0).random((200, 3)))
    scorer = make_formula_scorer(lambda a, b, c: (a + b) / 2, values[:8])

    beeswarms = explain_model(scorer, make_numeric_claims(values))["swarms"]

    beeswarms.sort(key=lambda beeswarm: beeswarm["feature"])
    stored_rows = np.float32([beeswarm["values"] for beeswarm in beeswarms]).T
    assert not (stored_rows[:, None] == values).all(axis=2).any()
    expected_shap = (stored_rows[:, 0] - values[:8, 0].mean()) / 2
    np.testing.assert_allclose(beeswarms[0]["shap"], expected_shap, atol=1e-5)


def test_explain_model_permutation_of_only_used_feature(make_formula_scorer, make_numeric_claims):
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.random(20_000) < 0.05, rng.random(20_000)])
    scorer = make_formula_scorer(lambda a, b: a, values[:8])
    unlabelled_claims = make_numeric_claims(values)
    labelled_claims = replace(unlabelled_claims, labels=np.int8(values[:, 0]))

    record = explain_model(scorer, labelled_claims)
    used_feature, unused_feature = record["features"]
    assert (record["own_measure"], record["permutation_measure"]) == (None, "AUROC decrease")
    assert np.mean(used_feature["permutation"]) == pytest.approx(0.5, abs=0.02)
    assert set(unused_feature["permutation"]) == {0}
    assert labelled_claims.labels[record["example_row"]] == 1

    record = explain_model(scorer, unlabelled_claims)
    assert record["permutation_measure"] == "mean absolute score change"
    assert np.mean(record["features"][0]["permutation"]) == pytest.approx(0.095, abs=0.02)


def test_explain_model_normalizes_importance_of_custom_predictor(get_scorer, claims):
    scorer = get_scorer("custom")

    class PredictorWithImportance:
        draws = scorer.predictor.draws

        def importance(self):
            return [1, 3, 0, 0, 0]

    scorer = replace(scorer, predictor=PredictorWithImportance())
    features = explain_model(scorer, claims.take(slice(40)))["features"]
    fractions = {feature["feature"]: feature["own"] for feature in features if feature["own"]}
    assert fractions == {"Amount": 0.25, "Fault": 0.75}


def test_explain_model_gives_zero_to_disconnected_network_input(get_scorer, claims):
    scorer = get_scorer("ensemble")
    # The last column of a layer is its bias.
    is_connected = np.append(scorer.predictor.inputs.source_indices != 2, True)
    members = [
        replace(member, weights=[member.weights[0] * is_connected, *member.weights[1:]])
        for member in scorer.predictor.members
    ]
    scorer = replace(scorer, predictor=replace(scorer.predictor, members=members))
    *other_features, last_feature = explain_model(scorer, claims.take(slice(40)))["features"]
    assert (last_feature["feature"], last_feature["own"]) == ("Make", 0)
    assert last_feature["shap"] < 1e-6
    assert all(feature["own"] > 0.05 for feature in other_features)


def test_explain_model_does_not_mutate_scorer_or_claims(scorer, claims):
    claims = claims.take(slice(30))
    values = claims.values.copy()
    background = scorer.background.values.copy()
    draws = scorer.draws(claims).copy()

    explain_model(scorer, claims)
    compute_reasons(scorer, claims, 3)

    np.testing.assert_array_equal(scorer.draws(claims), draws)
    np.testing.assert_array_equal(claims.values, values)
    np.testing.assert_array_equal(scorer.background.values, background)
