import numpy as np
import pytest

CODES = [3722, 9904, 8154, 4513, 3995]
AMOUNTS = np.random.default_rng(0).integers(30_000, 50_000, 100).tolist()


@pytest.mark.parametrize(
    "name",
    [
        *("procedure_code_1", "ProcCode2", "cpt_1", "CPT4", "icd9_2", "ICD9_PRCDR_CD_12", "DX1"),
        *("diag_3", "hcpcs", "zip_b", "code_procedure", "proc_code_primary", "injury_type_2"),
    ],
)
def test_load_numbered_code(load_columns, name):
    assert load_columns({name: CODES}).get_field(name).role == "category"


@pytest.mark.parametrize(
    "name",
    [
        *("mileage_at_loss_date", "car_value_on_date_of_loss", "loss_date_mileage"),
        *("BalanceAsOfDate", "odometer_at", "days_since_policy_date", "Kilometerstand_am_Datum"),
        *("acv_at_loss_date", "ibnr_at_report_date", "exposure_at_loss_date", "UPR_AsOfLossDate"),
        *("acv_on_date_of_loss", "ibnr_as_of_report_dt"),
        *("num_1", "cd4", "n_dx", "code_count", "channel_2", "days_at_address_2"),
    ],
)
def test_load_quantity_with_misleading_name(load_columns, name):
    assert load_columns({name: AMOUNTS}).get_field(name).role == "number"


@pytest.mark.parametrize(
    "name",
    [
        *("loss_date", "payment_date", "value_date", "date_paid", "paid_on", "date_of_loss"),
        *("occurred_on_date", "as_of_date", "created_at_local_date", "add_on_start_date"),
    ],
)
def test_load_spreadsheet_serial_date(load_columns, name):
    assert load_columns({name: AMOUNTS}).get_field(name).role == "date"


def test_load_numbers_too_large_for_dates(load_columns):
    values = [2 * amount - 30_000 for amount in AMOUNTS]
    assert load_columns({"loss_date_reading": values}).fields[-1].role == "number"


def test_load_written_dates_under_a_quantity_name(load_columns):
    table = load_columns({"premium_from_date": ["2024-02-25", "2023-01-31"]})
    assert table.fields[-1].role == "date"


def test_load_numbered_identifier(load_columns):
    assert load_columns({"driver_id_2": AMOUNTS}).get_field("driver_id_2").role == "identifier"
