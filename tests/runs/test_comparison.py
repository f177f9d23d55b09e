import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from fraudlab.evaluation.curves import compute_auroc
from fraudlab.evaluation.statistics import Bootstrap
from fraudlab.persistence.run_directory import RunResult, SweepRecord
from fraudlab.runs.comparison import Significance, build_comparison_groups
from fraudlab.runs.loader import StoredRun, SweepResults

LABELS = np.int8(np.arange(400) < 80)
MISSING_DIRECTORY = Path("missing")


@dataclass(frozen=True, eq=False)
class InMemoryRun(StoredRun):
    predictions: dict
    test_train_ratio = 0.25

    def read_test_predictions(self, *columns):
        return [{name: self.predictions[name] for name in columns}]


def make_run(model, deciding_auroc, scores, *, seed=0, first_row=0, decide_on="validation"):
    metrics = {"auroc": compute_auroc(LABELS, scores), "deciding_auroc": deciding_auroc}
    return InMemoryRun(
        result=RunResult(f"{model}-{seed}", {"model": model, "seed": str(seed)}, metrics=metrics),
        directory=MISSING_DIRECTORY / model,
        predictions_path=MISSING_DIRECTORY,
        config={"seed": seed, "choices": {"model": model}, "protocol": {"decide_on": decide_on}},
        record={"data": {"fingerprint": "table"}},
        predictions={"row": first_row + np.arange(400), "label": LABELS, "score": scores},
    )


def make_scores(separation, seed=0):
    return separation * LABELS + np.random.default_rng(seed).normal(size=400)


def build_groups(runs, directory=MISSING_DIRECTORY):
    return build_comparison_groups(SweepResults(directory, SweepRecord("", "", True), runs, {}))


def test_compare_with_winner_pairing_detects_difference_inside_overlapping_intervals():
    runs = [make_run("gbm", 0.9, make_scores(1.1)), make_run("rf", 0.8, make_scores(1))]
    (group,) = build_groups(runs)
    winner, other = group.configurations
    assert group.estimate_metric(winner).compute_interval()[0] < group.estimate_metric(other).mean
    assert group.compare_with_winner(other) is Significance.WORSE
    assert group.split_count == 1


def test_build_comparison_groups_study_winner_is_paired_on_its_own_split(tmp_path):
    (tmp_path / "study.json").write_text(json.dumps({"winner": "gbm-0"}))
    other_runs = [
        make_run("rf", 0.9, make_scores(0.3, seed), seed=seed, first_row=seed) for seed in range(3)
    ]
    (group,) = build_groups([make_run("gbm", 0.7, make_scores(2)), *other_runs], tmp_path)
    winner, other = group.configurations
    assert winner.full_name == "model=gbm"
    assert group.compare_with_winner(other) is Significance.WORSE
    expected_auroc = np.mean([run.result.metrics["auroc"] for run in other_runs])
    assert group.estimate_metric(other).mean == pytest.approx(expected_auroc)


@pytest.mark.parametrize("conditions", [{"first_row": 1}, {"decide_on": "test"}])
def test_build_comparison_groups_separates_different_test_conditions(conditions):
    runs = [make_run("gbm", 0.9, make_scores(2)), make_run("rf", 0.8, make_scores(1), **conditions)]
    assert [len(group.configurations) for group in build_groups(runs)] == [1, 1]


@pytest.mark.parametrize(
    ("decide_on", "min_error_rate", "comparison_count"),
    [("validation", 0.015, 5), ("test", 0.01, 15)],
)
def test_compare_with_winner_controls_family_wise_error_rate(
    decide_on, min_error_rate, comparison_count, monkeypatch
):
    bootstrap = Bootstrap.from_labels(LABELS, replicate_count=200)
    monkeypatch.setattr(Bootstrap, "from_labels", lambda labels, groups: bootstrap)
    rng = np.random.default_rng(0)
    has_false_positive = []
    for _ in range(400):
        scores = LABELS + rng.normal(size=400) + 0.5 * rng.normal(size=(6, 400))
        if decide_on == "test":
            deciding_aurocs = [compute_auroc(LABELS, run_scores) for run_scores in scores]
        else:
            deciding_aurocs = rng.random(6)
        (group,) = build_groups(
            [
                make_run(
                    f"model{index}", deciding_aurocs[index], scores[index], decide_on=decide_on
                )
                for index in range(6)
            ]
        )
        outcomes = set(map(group.compare_with_winner, group.configurations[1:]))
        has_false_positive.append(outcomes != {Significance.NOT_SIGNIFICANT})
    assert min_error_rate <= np.mean(has_false_positive) <= 0.075
    assert group.comparison_count == comparison_count


def test_comparison_count_repeated_splits_count_every_pair():
    runs = [
        make_run(model, 0.8, make_scores(1, 2 * index + seed), seed=seed, first_row=seed)
        for index, model in enumerate(["gbm", "rf", "mlp", "som"])
        for seed in range(2)
    ]
    (group,) = build_groups(runs)
    assert group.comparison_count == 6
