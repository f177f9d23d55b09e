"""Runs on real exports, configured with only the path and the target column."""

import pandas as pd
import pytest

import fraudlab
from fraudlab.atomic_io import read_json

FIVE_SEEDS = "seed=0,1,2,3,4"


@pytest.fixture(scope="module")
def run_gbm(real_data_directory, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("outputs")
    fixed = ["model=gbm", f"output_dir={output_directory}", "mlflow.enabled=false", "report=false"]

    def run_gbm(*overrides, file_name=None, target=None):
        dataset = []
        if file_name is not None:
            path = real_data_directory / file_name
            dataset = ["dataset=file", f"dataset.path={path}", f"dataset.target={target}"]
        return fraudlab.run([*dataset, *overrides, *fixed], quiet=True)

    return run_gbm


@pytest.fixture(scope="module")
def oracle_summary(run_gbm):
    return run_gbm(FIVE_SEEDS, file_name="fraud_oracle.csv", target="FraudFound_P")


def assert_equal_predictions(actual_summary, expected_summary):
    actual, expected = (
        pd.read_parquet(summary.folder[0] / "predictions.parquet")
        for summary in (actual_summary, expected_summary)
    )
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def read_audit_concerns(summary):
    """Return the concerns in the sweep's audit.json, by check id."""
    (audit,) = read_json(summary.folder[0].parent / "audit.json").values()
    return {concern["check"]: concern for concern in audit["concerns"]}


@pytest.mark.parametrize("variant", ["semicolons", "workbook"])
def test_run_is_identical_across_file_formats(run_gbm, oracle_summary, variant):
    summary = run_gbm(file_name=f"as-saved/fraud_oracle_{variant}.csv", target="FraudFound_P")
    assert_equal_predictions(summary, oracle_summary)


def test_run_with_renamed_columns_has_similar_auroc(run_gbm, oracle_summary):
    summary = run_gbm(FIVE_SEEDS, file_name="as-saved/carclaims.csv", target="FraudFound")
    assert summary.auroc.mean() == pytest.approx(oracle_summary.auroc.mean(), abs=0.02)
    # A higher AUROC would mean that PolicyNumber, which follows time, is a feature.
    assert pd.concat([oracle_summary, summary]).auroc.between(0.78, 0.92).all()


def test_run_on_workbook_with_date_cells_matches_csv(run_gbm):
    csv_summary = run_gbm(file_name="insurance_claims.csv", target="fraud_reported")
    workbook_summary = run_gbm(file_name="as-saved/insurance_claims.xlsx", target="fraud_reported")
    assert_equal_predictions(workbook_summary, csv_summary)
    sources = fraudlab.load(csv_summary.folder[0]).scorer.preprocessor.sources
    source_names = {source.name for source in sources}
    assert "policy_annual_premium" in source_names  # nearly unique, but not an identifier
    assert not source_names & {"policy_number", "insured_zip", "incident_location"}


@pytest.mark.parametrize(
    ("file_name", "target", "overrides"),
    [
        ("caravan-insurance-challenge.csv", "CARAVAN", []),
        ("SimPIP.csv", "Suspicion", ["dataset.positive=2"]),
        ("as-saved/bank.csv", "y", []),
    ],
)
def test_run_on_other_datasets_is_above_chance(run_gbm, file_name, target, overrides):
    assert run_gbm(*overrides, file_name=file_name, target=target).auroc[0] > 0.65


def test_audit_reports_temporal_artefact_and_sentinel(run_gbm, oracle_summary):
    for summary in (run_gbm("dataset=oracle"), oracle_summary):
        concerns = read_audit_concerns(summary)
        assert concerns["calendar"]["severity"] == concerns["forward"]["severity"] == "warning"
        assert "11.9%" in concerns["calendar"]["message"]
        assert "1994 Aug" in concerns["calendar"]["message"]
        assert "leak" not in concerns
    sentinel_message = read_audit_concerns(oracle_summary)["stand-in"]["message"]
    assert "'Age'" in sentinel_message
    assert "320" in sentinel_message
