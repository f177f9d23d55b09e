import json

import numpy as np
import pytest

from fraudlab.features.preprocessor import Preprocessor
from fraudlab.features.serialization import deserialize_preprocessor, serialize_preprocessor
from fraudlab.scoring.input import ScoringInput


@pytest.fixture
def write_columns(write_rows):
    """Write a CSV from a mapping of column names to cells, which are repeated to `row_count`."""

    def write_columns(columns, row_count=None, name="new.csv", delimiter=","):
        row_count = row_count or max(map(len, columns.values()))
        rows = [
            [index % 7, *(cells[index % len(cells)] for cells in columns.values())]
            for index in range(row_count)
        ]
        return write_rows([["x", *columns], *rows], name, delimiter=delimiter)

    return write_columns


@pytest.fixture
def load_columns(write_columns, load_file):
    """Load a table of the given columns and a target, with at least 60 rows."""

    def load_columns(columns, delimiter=",", **settings):
        row_count = max(60, *map(len, columns.values()))
        path = write_columns(columns | {"fraud": [0, 1]}, row_count, "training.csv", delimiter)
        return load_file(path, **settings)

    return load_columns


@pytest.fixture
def fit_columns(load_columns, tmp_path):
    """Fit a preprocessor and reload it from JSON; with `is_legacy`, without number formats."""

    def fit_columns(columns, is_legacy=False, **settings):
        table = load_columns(columns, **settings)
        preprocessor = Preprocessor.fit(table, np.arange(len(table)))
        stored = json.loads(json.dumps(serialize_preprocessor(preprocessor, tmp_path)))
        for feature in stored["features"] if is_legacy else ():
            feature.pop("number_format", None)
        return deserialize_preprocessor(stored, tmp_path)

    return fit_columns


@pytest.fixture
def score_column(write_columns):
    """Return the displayed values of one feature, for a column mapping, a path or a DataFrame."""

    def score_column(preprocessor, source, name, **options):
        source = write_columns(source) if isinstance(source, dict) else source
        claims = ScoringInput.from_source(preprocessor, source, **options).claims()
        values = claims.values[:, claims.names.index(name)]
        return [preprocessor.get_feature(name).format_value(value) for value in values]

    return score_column
