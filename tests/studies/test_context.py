import pytest

from fraudlab.errors import UserError
from fraudlab.runs.console import Console
from fraudlab.studies.context import StudyContext


def make_context(*overrides):
    return StudyContext("any", overrides, "study", Console(quiet=True))


@pytest.mark.parametrize(
    ("override", "key"),
    [("sampling=smote", "sampling"), ("model=gbm,rf", "model"), ("experiment=smoke", "uq")],
    ids=["axis of the study", "several values", "axis of an experiment"],
)
def test_plan_runs_rejects_override_that_changes_grid(override, key):
    with pytest.raises(UserError, match=rf"\b{key}\b"):
        make_context(override).plan_runs([], ["sampling=none,ros"])


def test_drop_overrides_matches_key_prefix():
    context = make_context("split=kfold", "split.k=2", "+split.repeats=2", "seed=1")
    assert context.drop_overrides("split.").overrides == ["split=kfold", "seed=1"]
