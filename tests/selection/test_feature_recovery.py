"""Recovery of the synthetic table's informative columns, with each selector's default config."""

import numpy as np
import pytest

from fraudlab.cache import Cache
from fraudlab.data.synthetic import INFORMATIVE_COLUMNS, Synthetic
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.selection import Relief, apply_selector


@pytest.fixture(scope="module")
def select_features():
    # PolicyType determines BasePolicy, so a search could correctly select either.
    table = Synthetic(target="FraudFound_P", id="PolicyNumber", drop="PolicyType").load()
    row_indices = np.random.default_rng(0).permutation(len(table))
    claims = Preprocessor.fit(table, row_indices).transform(table, row_indices)
    # The weakest effects need several hundred validation frauds to be significant.
    training_set, validation_set = claims.take(slice(9000)), claims.take(slice(9000, None))
    return lambda selector: apply_selector(
        selector, training_set, validation_set, seed=0, cache=Cache()
    )


def get_informative_ranks(result):
    return [rank for rank, (name, _) in enumerate(result.ranking) if name in INFORMATIVE_COLUMNS]


def test_apply_selector_recovers_informative_columns(make_selector, active_option, select_features):
    result = select_features(make_selector(active_option, small_budget=False))
    assert set(INFORMATIVE_COLUMNS) <= set(result.selected_features)
    assert len(result.selected_features) <= 20
    # A random ranking of 30 columns has four of the five in its top six with probability 0.003.
    assert get_informative_ranks(result)[3] < 6


def test_relief_ranks_informative_columns_higher_if_balanced(select_features):
    unbalanced = select_features(Relief(balanced=False, keep=5))
    balanced = select_features(Relief(balanced=True, keep=5))
    assert sum(get_informative_ranks(balanced)) < sum(get_informative_ranks(unbalanced))
