import pytest

from fraudlab.persistence.run_directory import RunResult
from fraudlab.studies.bagging_boosting.published import TABLE_6, Technique


@pytest.fixture
def published_results():
    """One seed's results, with the values of the paper's Table 6."""
    return {
        technique: RunResult(
            str(technique), {}, metrics=metrics | {"deciding_auroc": metrics["auroc"]}
        )
        for technique, metrics in TABLE_6.items()
    }


@pytest.fixture
def results_with_failure(published_results):
    """The published results, with a failure in place of the best resampler's run."""
    return published_results | {Technique("gbm", "ncr"): RunResult("ncr", {}, error="Failed.")}
