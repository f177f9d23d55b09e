from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fraudlab.data.dataset import Dataset, File
from fraudlab.data.schema.claim_time import infer_time_fields
from fraudlab.errors import UserError
from fraudlab.features.post_report import find_post_report_columns
from fraudlab.features.preprocessor import Preprocessor

DATE_COLUMNS = ("birth", "start", "loss", "report", "expiry")
NAMINGS = {
    "english": ("dob", "policy_start", "date_of_loss", "ReportedDate", "policy_expiry"),
    "german": ("Geburtsdatum", "Beginn", "Schadentag", "Meldedatum", "Ablauf"),
    "french": ("Né le", "Date d'effet", "Date du sinistre", "Date de déclaration", "Échéance"),
    "opaque": ("e", "d", "z", "y", "a"),
}


def convert_to_days(counts):
    return pd.to_timedelta(np.floor(counts), "D")


def generate_claims(row_count=2000, seed=0):
    """Return columns that are known at the report, and which claims were investigated."""
    rng = np.random.default_rng(seed)
    fraud = rng.random(row_count) < 0.1
    loss = pd.Timestamp("2021") + convert_to_days(rng.integers(0, 1000, row_count))
    start = loss - convert_to_days(rng.integers(0, 365, row_count))
    claims = pd.DataFrame(
        {
            "birth": loss - convert_to_days(rng.integers(7000, 28000, row_count)),
            "start": start,
            "loss": loss,
            "report": loss + convert_to_days(rng.exponential(np.where(fraud, 15, 5))),
            "expiry": start + pd.DateOffset(years=1),
            "amount": rng.lognormal(8, 1, row_count).round(2),
            "station": rng.choice(["North", "South"], row_count),
            "fraud": fraud,
        }
    )
    claims["station"] = claims.station.mask(rng.random(row_count) < np.where(fraud, 0.8, 0.4))
    return claims, fraud | (rng.random(row_count) < 0.1), rng


def load_table(claims, naming="english", **settings):
    renamed = claims.rename(columns=dict(zip(DATE_COLUMNS, NAMINGS[naming], strict=True)))
    return Dataset(**{"target": "fraud"} | settings).table_of(renamed)


def find_excluded(claims, naming="english", **settings):
    table = load_table(claims, naming, **settings)
    return set(find_post_report_columns(table, np.arange(len(table))).excluded)


def generate_late_date(claims, rng):
    return claims.report + convert_to_days(rng.integers(10, 120, len(claims)))


LEAKS = {
    "date of all claims": lambda c, is_investigated, rng: generate_late_date(c, rng),
    "prompt payment": lambda c, is_investigated, rng: (
        c.report + convert_to_days(rng.integers(5, 20, len(c)))
    ),
    "date of closed claims": lambda c, is_investigated, rng: generate_late_date(c, rng).where(
        c.report < "2023-03"
    ),
    "date of investigated claims": lambda c, is_investigated, rng: generate_late_date(c, rng).where(
        is_investigated
    ),
    "sentinel date": lambda c, is_investigated, rng: generate_late_date(c, rng).where(
        is_investigated, pd.Timestamp("1900-01-01")
    ),
    "investigator": lambda c, is_investigated, rng: np.where(
        is_investigated, rng.choice(["Kim", "Lee", "Ola"], len(c)), None
    ),
    "recovery": lambda c, is_investigated, rng: c.amount.where(
        c.fraud & (rng.random(len(c)) < 0.3)
    ),
    "investigator or placeholder": lambda c, is_investigated, rng: np.where(
        is_investigated, rng.choice(["Kim", "Lee", "Ola"], len(c)), "Unassigned"
    ),
    "duration or 0": lambda c, is_investigated, rng: rng.integers(5, 90, len(c)) * is_investigated,
    "duration or -1": lambda c, is_investigated, rng: np.where(
        is_investigated, rng.integers(5, 90, len(c)), -1
    ),
    "recovery or 0": lambda c, is_investigated, rng: c.amount.where(
        c.fraud & (rng.random(len(c)) < 0.3), 0
    ),
    "payment or 0": lambda c, is_investigated, rng: c.amount.where(
        ~c.fraud & (rng.random(len(c)) < 0.9), 0
    ),
    "payment": lambda c, is_investigated, rng: c.amount.where(
        ~c.fraud & (rng.random(len(c)) < 0.9)
    ),
}


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("kind", LEAKS)
def test_find_post_report_columns_excludes_only_the_leak(kind, naming):
    claims, is_investigated, rng = generate_claims()
    claims["b"] = LEAKS[kind](claims, is_investigated, rng)
    assert find_excluded(claims, naming) == {"b"}


@pytest.mark.parametrize(("name", "expected"), [("investigator", {"investigator"}), ("b", set())])
def test_find_post_report_columns_with_placeholder_shown_by_name(name, expected):
    claims, is_investigated, rng = generate_claims()
    is_assigned = is_investigated & (rng.random(len(claims)) < 0.8)
    claims[name] = np.where(is_assigned, rng.choice(["Kim", "Lee"], len(claims)), "Claims desk")
    assert find_excluded(claims) == expected


def test_find_post_report_columns_keeps_zero_inflated_predictors():
    claims, is_investigated, rng = generate_claims(8000)
    fractions_by_name = {"legal_fee": (0.85, 0.13), "injury": (1, 0.45), "excess": (0.03, 0.6)}
    for name, fractions in fractions_by_name.items():
        claims[name] = claims.amount * (rng.random(8000) < np.where(claims.fraud, *fractions))
    claims["fraud_rule_hits"] = rng.integers(1, 4, 8000) * is_investigated
    claims["cause"] = np.where(is_investigated, rng.choice(["Fire", "Theft"], 8000), "Glass")
    assert find_excluded(claims) == set()


@pytest.mark.parametrize("naming", ["english", "opaque"])
def test_find_post_report_columns_excludes_durations_to_a_late_date(naming):
    claims, _, rng = generate_claims()
    claims["b"] = generate_late_date(claims, rng)
    days = claims[["report", "b"]].to_numpy().astype("datetime64[D]").T
    claims = claims.assign(
        days_to_close=(claims.b - claims.report).dt.days,
        business_days=np.busday_count(*days),
        weeks_since_loss=(claims.b - claims.loss).dt.days // 7,
        reporting_delay=(claims.report - claims.loss).dt.days,
        age_in_days=(claims.report - claims.birth).dt.days,
    )
    expected = {"b", "days_to_close", "business_days", "weeks_since_loss"}
    assert find_excluded(claims, naming) == expected


def test_find_post_report_columns_keeps_a_delay_that_dominates_the_lag():
    claims, _, rng = generate_claims()
    claims["reporting_delay"] = rng.exponential(300, len(claims)).astype(int)
    claims["report"] = claims.loss + convert_to_days(claims.reporting_delay)
    claims["closed_date"] = claims.report + convert_to_days(rng.integers(5, 15, len(claims)))
    assert find_excluded(claims) == {"closed_date"}


@pytest.mark.parametrize("time_column", ["z", "y"])
def test_find_post_report_columns_with_loss_or_report_as_time(time_column):
    claims, _, rng = generate_claims()
    claims["b"] = generate_late_date(claims, rng)
    assert find_excluded(claims, "opaque", time=time_column) == {"b"}


@pytest.mark.parametrize("name", ["claim_closed_date", "Abschlussdatum", "investigation_end", "b"])
def test_find_post_report_columns_without_a_report_date(name):
    claims, _, rng = generate_claims()
    claims[name] = generate_late_date(claims, rng)
    assert find_excluded(claims.drop(columns="report")) == {name}


def test_find_post_report_columns_without_labels():
    claims, _, rng = generate_claims()
    claims["b"] = generate_late_date(claims, rng).where(rng.random(len(claims)) < 0.8)
    claims["c"] = claims.amount.where(claims.b.notna())
    assert find_excluded(claims.drop(columns="fraud"), target="none") == {"b", "c"}


def test_find_post_report_columns_follows_the_investigation_pattern():
    claims, is_investigated, rng = generate_claims()
    is_sampled = rng.random(len(claims)) < 0.2
    claims["b"] = generate_late_date(claims, rng).where(is_investigated)
    claims["fee"] = claims.amount.where(is_investigated & is_sampled & ~claims.fraud)
    claims["code"] = np.where(is_investigated, rng.choice(["A", "B"], len(claims)), "none")
    claims["cost"] = claims.amount * (is_investigated & is_sampled)
    claims["night"] = is_investigated & is_sampled  # a red flag that always triggers a referral
    assert find_excluded(claims) == {"b", "fee", "code", "cost"}


@pytest.mark.parametrize("naming", NAMINGS)
def test_find_post_report_columns_keeps_scheduled_dates(naming):
    claims, _, rng = generate_claims()
    half_year_start = claims.loss - convert_to_days(rng.integers(0, 150, len(claims)))
    claims = claims.assign(
        f=claims.loss + convert_to_days(rng.integers(30, 365, len(claims))),
        g=claims.loss + convert_to_days(rng.integers(0, 3650, len(claims))),
        h=half_year_start,
        i=half_year_start + pd.DateOffset(months=6),
        renewal_date=claims.report + convert_to_days(rng.integers(1, 90, len(claims))),
    )
    assert find_excluded(claims, naming) == set()


def test_find_post_report_columns_keeps_a_report_date_after_similar_names():
    claims, _, rng = generate_claims()
    claims["police_report_date"] = claims.loss + convert_to_days(rng.integers(0, 2, len(claims)))
    claims["previous_claim_date"] = claims.loss - convert_to_days(
        rng.integers(30, 900, len(claims))
    )
    claims["report"] = claims.loss + convert_to_days(rng.exponential(60, len(claims)))
    assert find_excluded(claims) == set()


def test_find_post_report_columns_keeps_strong_predictors():
    claims, is_investigated, rng = generate_claims(8000)
    claims["b"] = (claims.loss - convert_to_days(rng.integers(30, 900, 8000))).where(
        is_investigated
    )
    for name, fractions in {"attorney": (0.85, 0.13), "treatment": (0.98, 0.5)}.items():
        claims[name] = claims.amount.where(rng.random(8000) < np.where(claims.fraud, *fractions))
    assert find_excluded(claims) == set()


@pytest.mark.parametrize("row_count", [40, 100, 300, 3000])
def test_find_post_report_columns_keeps_optional_fields(row_count):
    for seed in range(10):
        claims, _, rng = generate_claims(row_count, seed)
        claims.loc[:2, "fraud"] = True
        fractions = [(0.05, 0.05), (0.9, 0.5), (0.2, 0.6), (1, 0.9), (0.3, 0.05), (0.5, 0.5)]
        for index, (fraud_fraction, legitimate_fraction) in enumerate(fractions):
            fraction = np.where(claims.fraud, fraud_fraction, legitimate_fraction)
            claims[f"optional_{index}"] = claims.amount.where(rng.random(row_count) < fraction)
        assert find_excluded(claims) == set()


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("fraud_oracle.csv", {"target": "FraudFound_P", "missing": {"Age": [0]}}),
        ("caravan-insurance-challenge.csv", {"target": "CARAVAN"}),
        ("SimPIP.csv", {"target": "Suspicion", "positive": 2}),
        ("as-saved/bank.csv", {"target": "y"}),
        ("insurance_claims.csv", {"target": "fraud_reported"}),
        ("as-saved/insurance_claims.xlsx", {"target": "fraud_reported", "time": "incident_date"}),
        ("linked/customs_declarations.csv.gz", {"target": "Fraud", "drop": "Critical Fraud"}),
    ],
)
def test_find_post_report_columns_on_real_tables(real_data_directory, file, settings):
    table = File(path=real_data_directory / file, **settings).load()
    assert find_post_report_columns(table, np.arange(len(table))).columns == ()


@pytest.fixture
def leaky_claims():
    claims, is_investigated, rng = generate_claims()
    return claims.assign(siu_closed_date=generate_late_date(claims, rng).where(is_investigated))


@pytest.mark.parametrize("include_time_features", [False, True])
def test_fit_derives_nothing_from_an_excluded_column(
    leaky_claims, fit_and_reload, include_time_features
):
    train_indices = np.arange(1500)
    clean = Preprocessor.fit(
        load_table(leaky_claims.iloc[:, :-1]),
        train_indices,
        include_time_features=include_time_features,
    )
    preprocessor = fit_and_reload(
        load_table(leaky_claims), train_indices, include_time_features=include_time_features
    )
    assert replace(preprocessor, notes=()) == clean
    assert "days from date_of_loss to ReportedDate" in {c.name for c in preprocessor.columns}
    (note,) = preprocessor.notes
    assert "'siu_closed_date'" in note
    assert "dataset.keep" in note


def test_fit_with_a_late_date_as_time():
    claims, _, rng = generate_claims()
    table = load_table(claims.assign(b=generate_late_date(claims, rng)), time="b")
    preprocessor = Preprocessor.fit(table, np.arange(1500), include_time_features=True)
    assert "b" not in {source.name for source in preprocessor.sources}


def test_fit_uses_a_column_listed_in_keep(leaky_claims):
    table = load_table(leaky_claims, keep=["amount", "SIU closed date"])
    preprocessor = Preprocessor.fit(table, np.arange(1500))
    assert [source.name for source in preprocessor.sources] == ["amount", "siu_closed_date"]
    assert preprocessor.notes == ()


def test_fit_ignores_rows_outside_training():
    claims, _, rng = generate_claims(4000)
    is_filled = np.where(claims.index < 200, rng.random(4000) < 0.1, claims.fraud)
    table = load_table(claims.assign(b=claims.amount.where(is_filled)))
    assert Preprocessor.fit(table, np.arange(200)).notes == ()
    assert len(Preprocessor.fit(table, np.arange(4000)).notes) == 1


def test_fit_with_every_column_excluded(leaky_claims):
    table = load_table(leaky_claims[["siu_closed_date", "fraud"]])
    with pytest.raises(UserError, match=r"'siu_closed_date'.*dataset\.keep"):
        Preprocessor.fit(table, np.arange(1500))


def test_fit_without_time_matches_the_declared_loss_date():
    claims, _, _ = generate_claims()
    tables = load_table(claims), load_table(claims, time="date_of_loss")
    inferred, declared = (Preprocessor.fit(table, np.arange(1500)) for table in tables)
    assert inferred == declared
    assert "date_of_loss" not in {column.name for column in inferred.columns}


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("name", ["b", "claim_end", "incident_finalised", "Schadenabschluss"])
def test_infer_time_fields_skips_post_report_dates(naming, name):
    claims, _, rng = generate_claims()
    claims[name] = generate_late_date(claims, rng)
    _, _, loss, report, _ = NAMINGS[naming]
    assert [field.name for field in infer_time_fields(load_table(claims, naming).fields)] == [loss]
    pair = load_table(claims[["report", name, "fraud"]], naming)
    assert [field.name for field in infer_time_fields(pair.fields)] == [report]
