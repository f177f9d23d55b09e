import numpy as np

from fraudlab.data.red_flags import FLAG_GROUP_SIZES, RedFlags, generate_claims
from fraudlab.features.preprocessor import Preprocessor


def test_load_has_dimensions_of_paper():
    table = RedFlags(target="fraud", assessors=["adjuster", "investigator"]).load()
    columns = Preprocessor.fit(table, np.arange(len(table))).columns
    assert (len(table), len(columns), table.is_synthetic) == (127, 65, True)
    assert all(column.flag for column in columns)
    assert {column.name.partition("_")[0] for column in columns} == set(FLAG_GROUP_SIZES)


def test_generate_claims_gives_noisy_informative_ratings():
    frame = generate_claims(2000)
    assert set(frame["adjuster"]) == set(frame["investigator"]) == set(range(11))
    correlations = frame[["adjuster", "investigator", "fraud"]].corr().to_numpy()
    assert all(0.3 < value < 0.8 for value in correlations[np.triu_indices(3, 1)])
    assert frame.equals(generate_claims(2000))
    assert not frame.equals(generate_claims(2000, seed=1))
