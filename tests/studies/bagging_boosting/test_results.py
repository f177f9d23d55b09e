from dataclasses import replace

import pytest

from fraudlab.studies.bagging_boosting.published import STAGE_4, STAGE_5, STAGES, Technique
from fraudlab.studies.bagging_boosting.results import StudyResults, combine_winners, select_winner


def test_combine_winners_gives_published_combination(published_results):
    assert combine_winners(published_results, "select_first") == STAGE_4
    assert combine_winners(published_results, "sample_first") == STAGE_5
    assert select_winner(published_results, STAGES) == STAGE_5


def test_select_winner_skips_failed_run(results_with_failure):
    assert select_winner(results_with_failure, [2]) == Technique("gbm", "oss")


def test_select_winners_uses_deciding_rows_of_each_seed(published_results):
    overfitted = Technique("rf", "rus")
    metrics = {"auroc": 0.5, "deciding_auroc": 0.99}
    second_seed = dict(published_results)
    second_seed[overfitted] = replace(second_seed[overfitted], metrics=metrics)
    results = StudyResults([published_results, second_seed], test_train_ratio=15 / 70)

    winners = results.select_winners([2])

    assert winners == [Technique("gbm", "ncr"), overfitted]
    assert results.get_metric_values(winners) == pytest.approx([0.8454, 0.5])
    assert combine_winners(second_seed, "sample_first") == Technique("rf", "rus", "gbmvi")
