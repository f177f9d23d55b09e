import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from fraudlab.data.dataset import KaggleFile
from fraudlab.data.splits import Forward
from fraudlab.errors import UserError


def instantiate_dataset(name):
    with initialize_config_dir(str(Path(__file__).parents[2] / "conf"), version_base=None):
        return instantiate(compose(overrides=[f"+dataset={name}"]).dataset, _convert_="all")


@pytest.fixture
def kaggle_requests(claim_rows, write_rows, tmp_path, monkeypatch):
    """Mock kagglehub, and return the list of the handles that it is asked for."""
    requested_handles = []

    def download_dataset(handle):
        requested_handles.append(handle)
        if handle != "owner/claims":
            raise ConnectionError("no route")
        return str(write_rows(claim_rows).parent)

    monkeypatch.delenv("FRAUDLAB_DATA", raising=False)
    monkeypatch.setitem(
        sys.modules, "kagglehub", SimpleNamespace(dataset_download=download_dataset)
    )
    return requested_handles


def make_kaggle_file(**settings):
    defaults = {"filename": "claims.csv", "handle": "owner/claims", "target": "fraud"}
    return KaggleFile(**defaults | settings)


def test_load_does_not_download_by_default(kaggle_requests):
    with pytest.raises(UserError, match=r"kaggle\.com/datasets/shivamb.*FRAUDLAB_DATA.*download"):
        instantiate_dataset("oracle").load()
    assert not kaggle_requests


def test_load_prefers_path_and_data_directory_to_download(
    kaggle_requests, claim_rows, write_rows, tmp_path, monkeypatch
):
    assert len(make_kaggle_file(download=True).load()) == 60
    monkeypatch.setenv("FRAUDLAB_DATA", str(write_rows(claim_rows[:41]).parent))
    assert len(make_kaggle_file(download=True).load()) == 40
    assert (
        len(make_kaggle_file(download=True, path=write_rows(claim_rows[:21], "other.csv")).load())
        == 20
    )
    assert kaggle_requests == ["owner/claims"]


def test_load_with_failed_download(kaggle_requests, monkeypatch):
    with pytest.raises(UserError, match=r"no route.*dataset\.path"):
        make_kaggle_file(download=True, handle="owner/gone").load()
    monkeypatch.setitem(sys.modules, "kagglehub", None)
    with pytest.raises(UserError, match="pip install kagglehub"):
        make_kaggle_file(download=True).load()


def test_load_without_path():
    with pytest.raises(UserError, match=r"Set dataset\.path"):
        instantiate_dataset("file").load()


@pytest.mark.parametrize(
    ("name", "feature_count"), [("oracle", 31), ("oracle_2024", 31), ("oracle_2025", 28)]
)
def test_load_oracle(real_data_directory, preprocess_table, name, feature_count):
    table = instantiate_dataset(name).load()
    claims = preprocess_table(table)
    assert (claims.values.shape, claims.labels.sum(), table.notes) == (
        (15_420, feature_count),
        923,
        (),
    )
    assert "PolicyNumber" not in claims.names
    in_1996 = np.flatnonzero(np.array(table.get_texts("Year")) == "1996")
    np.testing.assert_array_equal(Forward().make_folds(table, 0)[0].test, in_1996)
    assert [len(periods.names) for periods in table.periods[:2]] == [3, 36]


def test_load_oracle_copies_agree(real_data_directory, load_file, preprocess_table):
    first, *others = (
        preprocess_table(load_file(real_data_directory / "as-saved" / name, target=target))
        for name, target in [
            ("fraud_oracle_semicolons.csv", "FraudFound_P"),
            ("fraud_oracle_workbook.csv", "FraudFound_P"),
            ("carclaims.csv", "FraudFound"),
        ]
    )
    assert "PolicyNumber" not in first.names
    for other in others:
        np.testing.assert_array_equal(other.values, first.values)
        np.testing.assert_array_equal(other.labels, first.labels)
    # One claim's weekday and month of claiming are "0" in those three copies and filled in this.
    filled = preprocess_table(
        load_file(real_data_directory / "fraud_oracle.csv", target="FraudFound_P")
    )
    assert filled.columns == first.columns
    assert np.nonzero(filled.values != first.values)[0].tolist() == [1516, 1516]


def test_load_insurance_claims_matches_workbook(real_data_directory, load_file, preprocess_table):
    csv_table, workbook_table = (
        load_file(real_data_directory / name, target="fraud_reported")
        for name in ("insurance_claims.csv", "as-saved/insurance_claims.xlsx")
    )
    non_features = [field.name for field in csv_table.fields if not field.is_feature]
    assert non_features == ["policy_number", "insured_zip", "incident_location"]
    np.testing.assert_array_equal(
        preprocess_table(csv_table).values, preprocess_table(workbook_table).values
    )
    np.testing.assert_array_equal(csv_table.labels, workbook_table.labels)


@pytest.mark.parametrize(
    ("name", "settings", "shape"),
    [
        ("SimPIP.csv", {"target": "Suspicion", "positive": 2}, (1500, 25)),
        ("caravan-insurance-challenge.csv", {"target": "CARAVAN"}, (9822, 86)),
        ("as-saved/bank.csv", {"target": "y"}, (4521, 16)),
    ],
)
def test_load_other_real_tables(
    real_data_directory, load_file, preprocess_table, name, settings, shape
):
    assert preprocess_table(load_file(real_data_directory / name, **settings)).values.shape == shape
