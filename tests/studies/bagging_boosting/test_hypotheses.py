from dataclasses import replace

from fraudlab.studies.bagging_boosting.hypotheses import (
    evaluate_absolute_hypotheses,
    evaluate_relative_hypotheses,
)
from fraudlab.studies.bagging_boosting.results import StudyResults


def evaluate_hypotheses(*seed_results):
    results = StudyResults(seed_results, test_train_ratio=15 / 70)
    hypotheses = [*evaluate_relative_hypotheses(results), *evaluate_absolute_hypotheses(results)]
    return {hypothesis.statement: hypothesis.is_supported for hypothesis in hypotheses}


def test_evaluate_hypotheses_supports_all_on_published_values(published_results):
    assert list(evaluate_hypotheses(published_results).values()) == [True] * 15


def test_evaluate_hypotheses_supports_one_on_inverted_values(published_results):
    inverted_results = {
        technique: replace(result, metrics={name: 1 - x for name, x in result.metrics.items()})
        for technique, result in published_results.items()
    }
    support = evaluate_hypotheses(inverted_results)
    assert list(filter(support.get, support)) == ["Not every resampler improves AUROC."]


def test_evaluate_hypotheses_does_not_support_failed_run(results_with_failure):
    support = evaluate_hypotheses(results_with_failure, results_with_failure)
    assert not support["NCR is the best resampler for GBM."]
