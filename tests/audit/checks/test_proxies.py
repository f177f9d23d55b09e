import numpy as np
import pandas as pd

from fraudlab.data.schema.name_hints import find_protected_columns


def test_find_proxies_reports_predictors_of_excluded_column(claims, rng, run_check, parse_override):
    sex_codes = rng.integers(0, 2, len(claims))
    claims = claims.assign(
        sex=np.array(["m", "w"])[sex_codes],
        Anrede=np.array(["Herr", "Frau"])[sex_codes],
        since=claims.loss_date - pd.to_timedelta(claims.age * 365, "D"),
        town=[f"town {code}" for code in rng.integers(0, 900, len(claims))],
    )
    concerns = run_check("proxy", claims, protected=["sex", "age"])
    assert [concern.columns for concern in concerns] == [("Anrede",), ("since",)]
    assert parse_override(concerns[0], "protected") == ["sex", "age", "Anrede"]
    assert not run_check("proxy", claims, protected=["sex", "age"], use_protected=True)


def test_find_protected_columns_matches_tokens_not_substrings():
    protected = ["insured_sex", "Gender", "AgeOfPolicyHolder", "MaritalStatus", "DOB", "Ethnicity"]
    others = ["AgeOfVehicle", "damage", "mileage", "Essex", "AgentType", "policy_age", "trace"]
    assert list(find_protected_columns(protected + others)) == protected


def test_find_protected_columns_matches_german_and_french_names():
    names = ["Anrede", "Civilité", "Né(e) le", "Date de naissance", "Schadentag"]
    assert list(find_protected_columns(names).values()) == ["sex", "sex", "age", "age"]
