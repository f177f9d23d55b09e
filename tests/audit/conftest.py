import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fraudlab.audit import audit
from fraudlab.cache import Cache
from fraudlab.data.dataset import Dataset
from fraudlab.data.splits import Holdout

ROW_COUNT = 3000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def claims(rng):
    """A clean table, in which `amount` and `at_fault` predict fraud."""
    amount = rng.lognormal(8, 1, ROW_COUNT).round(2)
    at_fault = rng.random(ROW_COUNT) < 0.5
    age = rng.integers(18, 85, ROW_COUNT)
    loss_date = pd.Timestamp("2021") + pd.to_timedelta(rng.integers(0, 1095, ROW_COUNT), "D")
    fraud = rng.random(ROW_COUNT) < expit(-3 + 0.8 * (np.log(amount) - 8) + 1.5 * at_fault)
    return pd.DataFrame(
        {"amount": amount, "at_fault": at_fault, "age": age, "loss_date": loss_date, "fraud": fraud}
    )


@pytest.fixture
def run_audit():
    def run_audit(frame, split=None, **dataset_options):
        table = Dataset(**{"target": "fraud"} | dataset_options).table_of(frame)
        return audit(table, split or Holdout(), seed=0, cache=Cache())

    return run_audit


@pytest.fixture
def run_check(run_audit):
    """Return a function that audits a frame and returns the concerns of one check."""

    def run_check(check_id, *args, **kwargs):
        concerns = run_audit(*args, **kwargs).concerns
        return [concern for concern in concerns if concern.check == check_id]

    return run_check


@pytest.fixture
def find_warnings(run_audit):
    """Return a function that audits a frame and returns all concerns except the notes."""

    def find_warnings(*args, **kwargs):
        concerns = run_audit(*args, **kwargs).concerns
        return [concern for concern in concerns if concern.severity != "note"]

    return find_warnings


@pytest.fixture
def parse_override():
    """Return a function that extracts the list that a concern suggests for `dataset.<key>`."""

    def parse_override(concern, key):
        values = re.search(rf"dataset\.{key}=\[(.*?)\]", concern.message)[1]
        return [value.strip('"') for value in values.split(",")]

    return parse_override
