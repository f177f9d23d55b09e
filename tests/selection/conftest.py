from pathlib import Path

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

from fraudlab.data.claims import Claims, Column

CONFIG_DIRECTORY = Path(__file__).parents[2] / "conf" / "selection"
OPTIONS = sorted(path.stem for path in CONFIG_DIRECTORY.glob("*.yaml"))
SMALL_BUDGETS = {"esa": {"shortlist": 4}, "gen": {"fits": 40}, "hcs": {"fits": 30}}


@pytest.fixture(params=OPTIONS)
def option(request):
    return request.param


@pytest.fixture(params=[name for name in OPTIONS if name != "none"])
def active_option(request):
    return request.param


@pytest.fixture
def make_selector():
    def make_selector(option, *, small_budget=True, **params):
        if small_budget:
            params = SMALL_BUDGETS.get(option, {}) | params
        return instantiate(OmegaConf.load(CONFIG_DIRECTORY / f"{option}.yaml"), **params)

    return make_selector


@pytest.fixture
def to_claims():
    def to_claims(X, y, category_indices=()):
        columns = [Column(str(index), "number") for index in range(X.shape[1])]
        for index in category_indices:
            columns[index] = Column(str(index), "category", tuple("abcde"))
        return Claims(np.float32(X), tuple(columns), np.int8(y))

    return to_claims


@pytest.fixture
def make_classification():
    """Return a function that generates 3 continuous and 4 discrete columns; 0 and 5 predict."""

    def make_classification(row_count=200):
        rng = np.random.default_rng(0)
        X = np.column_stack([rng.normal(size=(row_count, 3)), rng.integers(5, size=(row_count, 4))])
        return X, X[:, 0] + (X[:, 5] == 1) + rng.normal(size=row_count) > 1.2

    return make_classification


@pytest.fixture
def rng():
    return np.random.default_rng(0)
