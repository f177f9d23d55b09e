import numpy as np
import pandas as pd
import pytest

from fraudlab.data.synthetic import INFORMATIVE_COLUMNS, generate_claims


def test_generate_claims_is_seeded():
    assert generate_claims(500)[0].equals(generate_claims(500)[0])
    assert not generate_claims(500)[0].equals(generate_claims(500, seed=1)[0])


def test_generate_claims_labels_follow_informative_columns():
    frame, probabilities = generate_claims(40_000)
    assert probabilities.mean() == pytest.approx(0.06)
    for is_in_band in (
        probabilities < 0.03,
        (probabilities >= 0.03) & (probabilities < 0.15),
        probabilities >= 0.15,
    ):
        assert frame.FraudFound_P[is_in_band].mean() == pytest.approx(
            probabilities[is_in_band].mean(), abs=0.015
        )
    assert np.all(
        frame.assign(probabilities=probabilities)
        .groupby(list(INFORMATIVE_COLUMNS))
        .probabilities.nunique()
        == 1
    )


def test_generate_claims_matches_real_columns_and_levels(real_data_directory):
    real = pd.read_csv(real_data_directory / "fraud_oracle.csv", keep_default_na=False)
    frame, _ = generate_claims()
    assert list(frame) == list(real)
    assert all(set(frame[name]) <= set(real[name]) for name in frame)
