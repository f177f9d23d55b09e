from dataclasses import dataclass
from functools import cache
from itertools import permutations
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest

from fraudlab.data.claims import Claims, Column
from fraudlab.data.dataset import Dataset
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.fitted_pipeline import Scorer
from fraudlab.models.bagging import BaggingPredictor
from fraudlab.models.contract import Training
from fraudlab.models.forest import Forest
from fraudlab.models.gbm import GBM
from fraudlab.models.inputs import Inputs
from fraudlab.models.logistic import Logistic
from fraudlab.models.networks.predictor import MaskedNetwork, NetworkPredictor
from fraudlab.models.networks.weights import initialize_glorot
from fraudlab.models.som.feature_map import FeatureMap

COLUMNS = (
    Column("Amount", "number"),
    Column("Fault", "category", ("Policy Holder", "Third Party")),
    Column("Make", "category", tuple(f"make {index:02}" for index in range(40))),
    Column("Noise", "number"),
    Column("Witnesses", "ordered", ("none", "one", "more")),
)


def make_claims(row_count, seed=0):
    """Generate claims whose label depends most on Fault, then on a high or missing Amount."""
    rng = np.random.default_rng(seed)
    is_missing = rng.random(row_count) < 0.1
    amount = np.where(is_missing, np.nan, rng.normal(size=row_count).round(1))
    fault, make, witnesses = (rng.integers(count, size=row_count) for count in (2, 40, 3))
    log_odds = (1 - fault) * (4 + np.nan_to_num(amount, nan=2)) + make % 2 - witnesses / 2 - 4
    values = np.column_stack([amount, fault, make, rng.normal(size=row_count), witnesses])
    labels = rng.logistic(size=row_count) < log_odds
    return Claims(np.float32(values), COLUMNS, np.int8(labels))


def make_numeric_claims(rows):
    values = np.float32(rows)
    columns = tuple(Column(name, "number") for name in ascii_lowercase[: values.shape[1]])
    return Claims(values, columns)


@dataclass(frozen=True)
class FormulaPredictor:
    """A user-defined predictor that has only `draws`. `formula` takes one array per column."""

    formula: object

    def draws(self, claims):
        return np.atleast_2d(self.formula(*claims.values.T.astype(float)))


@dataclass(frozen=True)
class CustomModel:
    def fit(self, training):
        fraud_rate = training.claims.labels.mean()

        def compute_score(amount, fault, make, noise, witnesses):
            return fraud_rate * (1 - fault) * (2 + (amount > 0) - witnesses / 2) / 3

        return FormulaPredictor(compute_score)


def make_random_networks(training, shapes, pass_count):
    """Make untrained networks, with weights large enough for features to interact."""
    rng = np.random.default_rng(0)
    inputs = Inputs.learn(training.claims)
    member_weights = []
    for shape in shapes:
        layers = initialize_glorot(len(inputs), shape, rng)
        member_weights.append([np.float32(w + rng.normal(0, 0.2, w.shape)) for w in layers])
    members = [
        MaskedNetwork.from_weights(weights, pass_count=pass_count, dropout=0.25, rng=rng)
        for weights in member_weights
    ]
    return NetworkPredictor(inputs, members)


def fit_bagging(model, training):
    return BaggingPredictor.fit(model, training, member_count=3)


FITS = {
    "gbm": GBM(trees=30, stopping_rounds=0, max_leaves=12).fit,
    "rf": Forest(trees=20, stopping_rounds=0).fit,
    "logistic": Logistic().fit,
    "mcd": lambda training: make_random_networks(training, [(16, 8)], 40),
    "ensemble": lambda training: make_random_networks(training, [(16,), (12, 6), (8, 8, 4)], None),
    "emcd": lambda training: make_random_networks(training, [(16,), (12, 6), (8,), (8, 4)], 300),
    "bagged gbm": lambda training: fit_bagging(GBM(trees=10, stopping_rounds=0), training),
    "bagged custom": lambda training: fit_bagging(CustomModel(), training),
    "som": FeatureMap(size=4, epochs=10, maps=2).fit,
    "blend": lambda training: BaggingPredictor((FITS["gbm"](training), FITS["logistic"](training))),
    "custom": CustomModel().fit,
}


@cache
def fit_preprocessor(columns):
    """Fit a preprocessor whose features format the values of `columns`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"fraud": np.arange(400) % 2})
    for column in columns:
        frame[column.name] = np.resize(column.levels, 400) if column.levels else rng.random(400)
    levels = {column.name: list(column.levels) for column in columns if column.role == "ordered"}
    table = Dataset(target="fraud", levels=levels).table_of(frame)
    return Preprocessor.fit(table, np.arange(400))


def make_scorer(predictor, background):
    return Scorer(fit_preprocessor(background.columns), background.names, predictor, background)


@cache
def fit_scorer(name):
    claims = make_claims(1500)
    return make_scorer(FITS[name](Training(claims, 0)), claims.take(slice(32)))


@pytest.fixture(params=FITS)
def scorer(request):
    return fit_scorer(request.param)


@pytest.fixture
def get_scorer():
    """Return a function from a key of `FITS` to its scorer."""
    return fit_scorer


@pytest.fixture
def claims():
    return make_claims(600, seed=1)


@pytest.fixture(name="make_numeric_claims")
def provide_make_numeric_claims():
    """Return a function from rows of numbers to claims with the columns a, b, c and so on."""
    return make_numeric_claims


@pytest.fixture
def make_formula_scorer():
    """Return a function from a formula and background rows to a scorer."""
    return lambda formula, rows: make_scorer(FormulaPredictor(formula), make_numeric_claims(rows))


@pytest.fixture
def compute_reference_shapley():
    """Return a function that averages marginal contributions over all feature orders."""

    def compute_reference_shapley(evaluate_coalition, feature_count):
        evaluate_coalition = cache(evaluate_coalition)
        orders = list(permutations(range(feature_count)))
        totals = np.zeros(feature_count)
        for order in orders:
            coalitions = [frozenset(order[:size]) for size in range(feature_count + 1)]
            totals[list(order)] += np.diff(list(map(evaluate_coalition, coalitions)))
        return totals / len(orders)

    return compute_reference_shapley
