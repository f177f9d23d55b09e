import numpy as np
import pytest

from fraudlab.selection import Exhaustive, Genetic, HillClimbing, RecursiveElimination
from fraudlab.selection.subset_scorer import SubsetScorer


@pytest.mark.parametrize(
    "selector",
    [
        Exhaustive(shortlist=4, fits=15),
        Genetic(fits=23),
        HillClimbing(fits=17, keep=5),
        RecursiveElimination(fits=20),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_fit_scores_each_subset_once_within_budget(selector, rng, monkeypatch):
    scored_subsets = []
    score_subset = SubsetScorer._score_subset

    def record_subset(self, subset):
        scored_subsets.append(subset)
        return score_subset(self, subset)

    monkeypatch.setattr(SubsetScorer, "_score_subset", record_subset)
    X = rng.normal(size=(300, 40))
    selector.fit(X, X[:, 7] > 0.5)
    assert 0 < len(scored_subsets) == len(set(scored_subsets)) <= selector.fits
    assert selector.get_support()[7]


def test_exhaustive_selects_best_of_all_subsets(make_classification, to_claims, rng):
    X, y = make_classification(600)
    claims = to_claims(X[:, [0, 1, 4, 5]], y, category_indices=(2, 3))
    training_set, validation_set = map(claims.take, np.split(np.arange(600), 2))
    scorer = SubsetScorer(training_set, validation_set, 3000, rng)
    _, selected = Exhaustive().search_subsets(training_set, scorer, rng)
    assert len(scorer.results) == 15
    assert scorer.results[selected].auroc == max(result.auroc for result in scorer.results.values())
