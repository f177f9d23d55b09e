from pathlib import Path

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

CONFIG_DIRECTORY = Path(__file__).parents[2] / "conf" / "sampling"
OPTIONS = sorted(path.stem for path in CONFIG_DIRECTORY.glob("*.yaml"))


@pytest.fixture(params=OPTIONS)
def option(request):
    return request.param


@pytest.fixture(params=[name for name in OPTIONS if name != "none"])
def active_option(request):
    return request.param


@pytest.fixture
def make_sampler():
    def make_sampler(option, **params):
        return instantiate(OmegaConf.load(CONFIG_DIRECTORY / f"{option}.yaml"), **params)

    return make_sampler


@pytest.fixture
def make_classification():
    """Return a function that generates standardized features without ties, and 15% frauds."""

    def make_classification(row_count=1500, seed=0):
        rng = np.random.default_rng(seed)
        y = np.int8(rng.random(row_count) < 0.15)
        X = rng.normal(size=(row_count, 5)) + y[:, None] * 0.7
        return np.float32((X - X.mean(axis=0)) / X.std(axis=0)), y

    return make_classification


@pytest.fixture
def to_row_set():
    return lambda X: {row.tobytes() for row in X}
