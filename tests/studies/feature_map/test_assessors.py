import pandas as pd
import pytest

from fraudlab.data.dataset import Dataset
from fraudlab.errors import UserError
from fraudlab.studies.feature_map.agreement import UNRATED
from fraudlab.studies.feature_map.assessors import parse_assessor_levels


def parse_ratings(ratings):
    frame = pd.DataFrame({"flag": [0, 1, 0, 1], "rating": ratings})
    table = Dataset(target="none", assessors="rating").table_of(frame)
    return parse_assessor_levels(table)["rating"].tolist()


def test_parse_assessor_levels_accepts_missing_values_and_decimal_commas():
    assert parse_ratings(["0", "3,0", "n/a", "10"]) == [0, 1, UNRATED, 3]


def test_parse_assessor_levels_names_invalid_values():
    with pytest.raises(UserError, match=r"'rating'.*'11', 'high'"):
        parse_ratings(["0", "11", "high", "2"])
