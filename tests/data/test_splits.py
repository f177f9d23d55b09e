from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from fraudlab.data.splits import Forward, Holdout, KFold, ThreeWay
from fraudlab.errors import ParameterError, UserError

ROW_COUNT = 1000
RANDOM_SPLITS = [Holdout(), ThreeWay(), KFold(repeats=2)]


@pytest.fixture
def make_dated_table(make_table):
    rng = np.random.default_rng(0)
    columns = {
        "fraud": rng.permutation(ROW_COUNT) < 100,
        "reported": np.datetime64("2021-01-01") + rng.integers(0, 4 * 365, ROW_COUNT),
        "holder": rng.integers(0, 700, ROW_COUNT),
    }
    return lambda **settings: make_table(columns, time="reported", **settings)


def list_partitions(fold):
    return fold.train, fold.validation, fold.test


@pytest.mark.parametrize(
    ("split", "sizes"),
    [(Holdout(), [560, 140, 300]), (ThreeWay(), [700, 150, 150]), (KFold(), [640, 160, 200])],
)
def test_make_folds_stratifies_every_partition(make_dated_table, split, sizes):
    table = make_dated_table()
    for fold in split.make_folds(table, 0):
        assert sorted(np.concatenate(list_partitions(fold))) == list(range(ROW_COUNT))
        assert [len(indices) for indices in list_partitions(fold)] == sizes
        fraud_counts = [int(table.labels[indices].sum()) for indices in list_partitions(fold)]
        assert fraud_counts == [size // 10 for size in sizes]


def test_make_folds_test_rows_depend_only_on_seed(make_dated_table):
    table = make_dated_table()
    test = Holdout().make_folds(table, 1)[0].test.tolist()
    (unvalidated,) = Holdout(validation=0).make_folds(table, 1)
    assert unvalidated.test.tolist() == test
    assert (len(unvalidated.train), len(unvalidated.validation)) == (700, 0)
    assert Holdout().make_folds(table, 2)[0].test.tolist() != test


def test_kfold_tests_each_row_once_per_repeat(make_dated_table):
    folds = KFold(k=4, repeats=2).make_folds(make_dated_table(), 0)
    assert [fold.number for fold in folds] == list(range(8))
    for repeat in (folds[:4], folds[4:]):
        assert sorted(np.concatenate([fold.test for fold in repeat])) == list(range(ROW_COUNT))
    assert folds[0].test.tolist() != folds[4].test.tolist()


@pytest.mark.parametrize("target", ["fraud", "none"])
@pytest.mark.parametrize("split", RANDOM_SPLITS, ids=repr)
def test_random_splits_keep_groups_together(make_dated_table, split, target):
    table = make_dated_table(group="holder", target=target)
    assert not table.get_field("holder").is_feature
    for fold in split.make_folds(table, 0):
        inner = [split.split_early_stopping(table, fold.train, 0)]
        inner += [(f.train, f.test) for f in split.make_inner_folds(table, fold.train, 3, 0)]
        assert all(set(first) | set(second) <= set(fold.train) for first, second in inner)
        for first, second in [*combinations(list_partitions(fold), 2), *inner]:
            assert len(first) * len(second) > 0
            assert set(table.get_texts("holder", first)).isdisjoint(
                table.get_texts("holder", second)
            )


def test_forward_ignores_groups(make_dated_table):
    (grouped,), (ungrouped,) = (
        Forward().make_folds(make_dated_table(group=g), 0) for g in ("holder", None)
    )
    assert sum(map(len, list_partitions(grouped))) == ROW_COUNT
    assert grouped.train.tolist() == ungrouped.train.tolist()


def test_kfold_with_few_large_groups(make_table):
    region = np.repeat(list("abcde"), [400, 100, 60, 40, 20])
    table = make_table({"region": region}, group="region")
    test_regions = [set(region[fold.test]) for fold in KFold().make_folds(table, 0)]
    assert sorted(map(sorted, test_regions)) == [[name] for name in "abcde"]


def test_groups_with_missing_identifiers(make_table):
    groups = make_table({"holder": ["a", "A", "", "", "b", "?"]}, group="holder").groups
    assert groups[0] == groups[1]
    assert len(set(groups)) == 5


def test_forward_partitions_are_chronological(make_dated_table):
    table = make_dated_table()
    (fold,) = Forward().make_folds(table, 0)
    pairs = [
        *combinations(list_partitions(fold), 2),
        Forward().split_early_stopping(table, fold.train, 0),
    ]
    pairs += [(f.train, f.test) for f in Forward().make_inner_folds(table, fold.train, 3, 0)]
    dates = table.get_field("reported")
    assert all(
        dates.get_values(first).max() < dates.get_values(second).min() for first, second in pairs
    )


@pytest.mark.parametrize(
    ("split", "start"),
    [(Forward(), "2024"), (Forward(test=0.3), "2024"), (Forward(test_from="2023-06"), "2023-06")],
)
def test_forward_tests_on_whole_periods(make_dated_table, split, start):
    table = make_dated_table()
    later = np.flatnonzero(np.array(table.get_texts("reported")) >= start)
    assert split.make_folds(table, 0)[0].test.tolist() == later.tolist()


def test_forward_without_whole_periods(make_dated_table):
    assert len(
        Forward(0.3, whole_periods=False).make_folds(make_dated_table(), 0)[0].test
    ) == pytest.approx(300, abs=2)


def test_split_early_stopping_extends_past_fraud_free_period(make_dated_table):
    table = make_dated_table()
    is_fraud_free = table.time > np.quantile(table.time, 0.84)
    table = replace(table, labels=table.labels * ~is_fraud_free)
    _, early_stopping = Forward().split_early_stopping(table, np.arange(ROW_COUNT), 0)
    assert table.labels[early_stopping].sum() >= 0.075 * table.labels.sum()
    assert len(early_stopping) <= 0.31 * ROW_COUNT


def test_timeline_from_parts_with_missing_values(make_table):
    columns = {"year": [2024, 2023, 2023, None] * 3, "month": ["Jan", "Dec", "Feb", "Jan"] * 3}
    table = make_table(columns, time=["year", "month"])
    np.testing.assert_equal(table.time[:4], [2, 1, 0, np.nan])
    assert table.periods[1].names == ("2023 Feb", "2023 Dec", "2024 Jan")
    assert table.notes == ("split=forward excludes 3 claims with no time.",)


def test_forward_with_identifier_as_time(make_table):
    table = make_table({"claim_id": np.arange(100)}, time="claim_id")
    assert Forward().make_folds(table, 0)[0].test.tolist() == list(range(75, 100))
    assert not table.get_field("claim_id").is_feature


@pytest.mark.parametrize(
    ("split", "message"), [(KFold(), r"3 frauds among 53.*split\.k"), (Forward(), r"dataset\.time")]
)
def test_make_folds_with_unsuitable_table(make_table, split, message):
    with pytest.raises(UserError, match=message):
        split.make_folds(make_table({"fraud": [1] * 3 + [0] * 50}), 0)


@pytest.mark.parametrize(
    ("split_class", "settings", "parameter"),
    [
        (Forward, {"test_from": 1990}, "split.test_from"),
        (Holdout, {"test": 30}, "split.test"),
        (KFold, {"k": 1}, "split.k"),
        (KFold, {"k": ROW_COUNT + 1}, "split.k"),
    ],
)
def test_make_folds_with_invalid_parameter(make_dated_table, split_class, settings, parameter):
    with pytest.raises(ParameterError) as error:
        split_class(**settings).make_folds(make_dated_table(), 0)
    assert error.value.parameter == parameter


def test_three_way_without_training_rows():
    with pytest.raises(UserError, match=r"split\.test=0\.5.*split\.validation=0\.5"):
        ThreeWay(0.5, 0.5)


def test_make_search_folds_forward_skips_a_period(make_dated_table):
    table = make_dated_table(group="holder")
    folds = Forward().make_search_folds(
        table, np.arange(ROW_COUNT), fold_count=4, repeat_count=3, seed=0
    )
    assert len(folds) == 4
    for fold in folds:
        assert table.time[fold.test].min() - table.time[fold.train].max() > 10
        assert table.time[fold.test].max() == table.time.max()


def test_make_search_folds_random_repeats(make_dated_table):
    folds = Holdout().make_search_folds(
        make_dated_table(group="holder"), np.arange(600), fold_count=4, repeat_count=3, seed=0
    )
    assert np.bincount(np.concatenate([fold.test for fold in folds])).tolist() == [3] * 600
    assert len({fold.test.tobytes() for fold in folds}) == 12
