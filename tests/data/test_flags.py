import json

import numpy as np
import pandas as pd
import pytest

from fraudlab.data.dataset import Dataset
from fraudlab.data.flags import Flag
from fraudlab.errors import UserError
from fraudlab.features.preprocessor import Preprocessor


def make_flag_table(cells, declared=None):
    frame = pd.DataFrame({"x": cells * 3, "other": np.arange(3 * len(cells)) % 2})
    return Dataset(target="none", flags={"x": declared}).table_of(frame)


def compute_degrees(cells, declared=None, *, coding="levels", train=None):
    """Return each cell's degree of suspicion, or None if the column is not a flag."""
    table = make_flag_table(cells, declared)
    preprocessor = Preprocessor.fit(table, np.array(train or range(len(table))), coding=coding)
    feature = preprocessor.get_feature("x")
    if (flag := feature.column.flag) is None:
        return None
    assert Flag.from_json(json.loads(json.dumps(flag.to_json()))) == flag
    return flag(feature.transform(table, np.arange(len(cells)))).tolist()


@pytest.mark.parametrize("coding", ["levels", "codes"])
@pytest.mark.parametrize(
    ("cells", "declared", "expected"),
    [
        ([0, 1, None], None, [0, 1, 0]),
        (["No", "YES", "yes ", ""], None, [0, 1, 1, 0]),
        (["N", "Y", "U"], None, [0, 1, 0]),
        ([False, True], None, [0, 1]),
        (["no", "yes", "unknown"], None, [0, 1, 0]),
        ([0, 1, 2], None, None),
        (["F", "M"], None, None),
        (["none", "1", "2 to 4"], None, None),
        ([0, 1, None], 0, [1, 0, 0]),
        ([0, 1], False, [1, 0]),
        (["No", "Yes"], False, [1, 0]),
        (["N", "Y"], 0, [1, 0]),
        ([1, 2, 3], [2, 3], [0, 1, 1]),
        ([0.1, 0.2], 0.1, [1, 0]),
        (["urban", "rural", "remote"], "Rural", [0, 1, 0]),
        (["low", "high"], "high", [0, 1]),
        ([1, 2, 1000.5, None], "high", [0, 0.5, 1, 0.5]),
        (["minor", "moderate", "major"], "low", [1, 0.5, 0]),
        ([0, 1], "ignore", None),
    ],
)
def test_fit_flag_gives_expected_degrees(cells, declared, expected, coding):
    assert compute_degrees(cells, declared, coding=coding) == expected


def test_fit_flag_with_suspicious_value_absent_from_training():
    assert (
        compute_degrees(["no", "yes"], train=[0, 2])
        == compute_degrees([0, 1], train=[0, 2])
        == [0, 1]
    )


def test_fit_flag_ranks_only_training_rows():
    assert compute_degrees([1.5, 2.5, 3.5, 9.5], "high", train=[0, 1, 2]) == [0, 0.5, 1, 1]


@pytest.mark.parametrize(
    ("cells", "declared"), [(["a", "b"], "c"), (["a", "b"], "high"), ([0, 1], 2), ([0, 1], [])]
)
def test_parse_suspicious_values_refuses_unknown_value(cells, declared):
    with pytest.raises(UserError, match=r"dataset\.flags\.x"):
        make_flag_table(cells, declared)


def test_fingerprint_covers_flag_direction():
    assert make_flag_table([0, 1], 0).fingerprint != make_flag_table([0, 1]).fingerprint
