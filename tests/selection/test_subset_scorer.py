import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fraudlab.selection import subset_scorer


def test_score_subsets_matches_scikit_learn_auroc_with_ties(make_classification, to_claims, rng):
    claims = to_claims(*make_classification(400))
    training_set, validation_set = map(claims.take, np.split(np.arange(400), 2))
    scorer = subset_scorer.SubsetScorer(training_set, validation_set, 3000, rng)
    [result] = scorer.score_subsets([[5]])
    booster = subset_scorer.fit_booster(
        training_set, [5], subset_scorer._TREE_COUNT, subset_scorer._BOOSTER_PARAMS
    )
    expected = roc_auc_score(validation_set.labels, booster.predict(validation_set.values[:, [5]]))
    assert result.auroc == pytest.approx(expected)
    assert result.legitimate_placements.mean() == pytest.approx(expected)


def test_subsample_claims_keeps_minority_class(to_claims, rng):
    claims = to_claims(np.zeros((1000, 1)), np.arange(1000) < 40)
    sample = subset_scorer.subsample_claims(claims, 200, rng)
    assert np.bincount(sample.labels).tolist() == [160, 40]
