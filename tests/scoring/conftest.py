from pathlib import Path

import pandas as pd
import pytest

import fraudlab

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture
def model_directory():
    """The directory of a small GBM on five columns, which clears claims."""
    return FORMAT_1 / "gbm"


@pytest.fixture
def model(model_directory):
    return fraudlab.load(model_directory)


@pytest.fixture
def claims():
    """A low-risk, a high-risk and a medium-risk claim, and four with invalid values or outliers."""
    return pd.read_csv(FORMAT_1 / "claims.csv", dtype=str, keep_default_na=False)
