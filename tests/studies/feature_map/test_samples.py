import numpy as np

from fraudlab.data.claims import Claims, Column
from fraudlab.studies.feature_map.samples import predict_levels


def test_predict_levels_learns_rule_from_training_rows_only():
    flags = np.random.default_rng(0).integers(2, size=(200, 3))
    claims = Claims(np.float32(flags), tuple(Column(name, "number") for name in "abc"))
    levels = flags.sum(axis=1)
    levels_with_inverted_holdout = np.concatenate([levels[:80], 3 - levels[80:]])
    predictions = predict_levels(claims, levels_with_inverted_holdout, np.arange(80), seed=0)
    np.testing.assert_array_equal(predictions, levels)
