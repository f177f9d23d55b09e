from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from fraudlab.data.claims import Claims, Column
from fraudlab.data.subsampling import subsample_by_class
from fraudlab.models.sparse_logistic import SparseLogistic
from fraudlab.search.blend.candidates import BoostingConfig
from fraudlab.search.blend.cross_validation import CandidateResult, CrossValidator
from fraudlab.search.blend.ensemble_selection import MemberSpec, select_members


@pytest.mark.parametrize("model", [BoostingConfig(depth=1), SparseLogistic()], ids=str)
def test_member_fit_restores_class_prior_and_ignores_masked_features(model):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20_000, 2)).astype(np.float32)
    labels = (rng.random(20_000) < expit(values.sum(axis=1) - 4.5)).astype(np.int8)
    claims = Claims(values, (Column("a", "number"), Column("b", "number")), labels)
    sample, _ = subsample_by_class(claims, max_rows=2000, seed=0)
    assert (len(sample), sample.labels.sum()) == (2000, labels.sum())

    member = MemberSpec(model, frozenset("a"), tree_count=60)
    predictor = member.fit(claims, max_rows=2000, seed=0, deadline=np.inf)

    assert predictor.draws(claims).mean() == pytest.approx(labels.mean(), rel=0.1)
    shifted = replace(claims, values=values + np.float32([0, 5]))
    np.testing.assert_array_equal(predictor.draws(shifted), predictor.draws(claims))


def test_select_members_alternates_complementary_candidates():
    claims = Claims(np.zeros((4, 1)), (), np.array([1, 1, 0, 0]))
    all_scores = np.array([[0.9, 0.3, 0.2, 0.2], [0.3, 0.9, 0.2, 0.2], [0.5, 0.5, 0.4, 0.4]])
    results = [CandidateResult(None, scores, 0, 0, 0) for scores in all_scores]
    selected = select_members(CrossValidator([(claims, claims)], seed=0), results, 4)
    assert [results.index(result) for result in selected] == [0, 1, 0, 1]
