import numpy as np
import pytest

from fraudlab.data.splits import Holdout, KFold


def test_compute_groups_links_claims_transitively(make_table):
    columns = {
        "garage": ["g1", "g1", "g2", "", "", "g3", "?", "k1"],
        "customer": ["k1", "k2", "k2", "k3", "k4", "", "k3", ""],
    }
    groups = make_table(columns, group=["garage", "customer"]).groups
    members = {tuple(np.flatnonzero(groups == group).tolist()) for group in groups}
    assert members == {(0, 1, 2), (3, 6), (4,), (5,), (7,)}


@pytest.mark.parametrize("split", [Holdout(), KFold()])
def test_folds_share_neither_identifier(make_table, split):
    rng = np.random.default_rng(0)
    district = rng.integers(0, 60, 900)
    columns = {
        "garage": district * 3 + rng.integers(0, 3, 900),
        "customer": district * 8 + rng.integers(0, 8, 900),
    }
    for fold in split.make_folds(make_table(columns, group=list(columns)), 0):
        for values in columns.values():
            assert not np.isin(values[fold.test], values[np.r_[fold.train, fold.validation]]).any()
