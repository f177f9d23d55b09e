import json

import numpy as np
import pytest

from fraudlab.features.preprocessor import Preprocessor
from fraudlab.features.serialization import deserialize_preprocessor, serialize_preprocessor


@pytest.fixture
def fit_and_reload(tmp_path):
    """Return a function that fits a preprocessor, and returns it as read back from JSON."""

    def fit_and_reload(table, train_indices=None, **options):
        train_indices = np.arange(len(table)) if train_indices is None else train_indices
        preprocessor = Preprocessor.fit(table, train_indices, **options)
        stored = json.loads(json.dumps(serialize_preprocessor(preprocessor, tmp_path)))
        reloaded = deserialize_preprocessor(stored, tmp_path)
        assert reloaded == preprocessor
        return reloaded

    return fit_and_reload
