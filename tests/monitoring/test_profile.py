import numpy as np
import pandas as pd

from fraudlab.data.dataset import Dataset
from fraudlab.features.preprocessor import Preprocessor
from fraudlab.monitoring.drift import detect_drift
from fraudlab.monitoring.profile import Profile
from fraudlab.scoring.input import ScoringInput

LEVEL_FRACTIONS = {"common": 0.8, "less": 0.15, "rare": 0.05}


def generate_frame(row_count, rng):
    levels = {
        name: rng.choice([*LEVEL_FRACTIONS], row_count, p=[*LEVEL_FRACTIONS.values()])
        for name in "abcdefgh"
    }
    return pd.DataFrame(levels | {"age": rng.integers(20, 60, row_count)})


def fit_profile(rng):
    table = Dataset(target="none").table_of(generate_frame(3000, rng))
    preprocessor = Preprocessor.fit(table, table.source_indices)
    return preprocessor, Profile.from_table(preprocessor, table, table.source_indices)


def test_flag_outliers_finds_a_rare_combination_of_common_values():
    rng = np.random.default_rng(0)
    preprocessor, profile = fit_profile(rng)
    frame = generate_frame(2000, rng)
    frame.loc[0, list("abcdefgh")] = "rare"
    frame.loc[1:3, "age"] = [65, 100, -1]
    values = ScoringInput.from_source(preprocessor, frame).claims().values
    flags = profile.flag_outliers(values, np.zeros(len(frame), bool))
    assert flags.has_low_likelihood[0]
    assert list(flags.is_outlier[:4]) == [True, False, True, True]
    assert flags.is_outlier[4:].mean() < 0.005


def test_detect_drift_ignores_sampling_noise_in_small_batches():
    rng = np.random.default_rng(0)
    preprocessor, profile = fit_profile(rng)
    feature, histogram = preprocessor.get_feature("age"), profile.histograms["age"]
    batches = (rng.integers(20, 60, 50) for _ in range(500))
    assert (
        sum(
            detect_drift(feature, histogram, histogram.count_values(batch)) is not None
            for batch in batches
        )
        <= 2
    )
    drift = detect_drift(feature, histogram, histogram.count_values(rng.integers(50, 70, 50)))
    assert drift.bin_label.startswith("above 5")
