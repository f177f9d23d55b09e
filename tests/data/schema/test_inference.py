import numpy as np
import pytest

ROW_COUNT = 300
rng = np.random.default_rng(0)
UNIQUE_INTEGERS = rng.choice(np.arange(100_000, 999_999), ROW_COUNT, replace=False)


def repeat_levels(*levels):
    return np.resize(np.array(levels, object), ROW_COUNT)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("PolicyNumber", UNIQUE_INTEGERS, "identifier"),
        ("POLICYNO", UNIQUE_INTEGERS // 100, "identifier"),
        ("customer_id", np.arange(ROW_COUNT) // 4, "identifier"),
        ("a", rng.permutation(ROW_COUNT), "identifier"),
        ("a", np.sort(UNIQUE_INTEGERS // 10), "identifier"),
        ("a", UNIQUE_INTEGERS, "identifier"),
        ("a", [f"CLM-{n}" for n in UNIQUE_INTEGERS], "identifier"),
        ("remarks", [f"hit pole {n % 250}" for n in range(ROW_COUNT)], "identifier"),
        ("a", np.sort(UNIQUE_INTEGERS // 10)[::-1], "identifier"),
        ("a", np.resize(UNIQUE_INTEGERS[:100] * 101 + 10**7, ROW_COUNT), "identifier"),
        ("Policy", np.resize(UNIQUE_INTEGERS[:100], ROW_COUNT), "identifier"),
        ("N° de contrat", np.resize(UNIQUE_INTEGERS[:100] // 100, ROW_COUNT), "identifier"),
        ("Numéro client", np.resize(UNIQUE_INTEGERS[:100] // 100, ROW_COUNT), "identifier"),
        ("Versicherungsschein", np.resize(UNIQUE_INTEGERS[:100] // 100, ROW_COUNT), "identifier"),
        ("Nom", repeat_levels(*(f"Martin {n}" for n in range(80))), "identifier"),
        ("a", np.resize(UNIQUE_INTEGERS[:150], ROW_COUNT), "identifier"),
        ("a", np.resize(UNIQUE_INTEGERS[:150] // 100 * 100, ROW_COUNT), "number"),
        ("n_claims", repeat_levels(1, 2, 3), "number"),
        ("Département", repeat_levels(13, 69, 75), "category"),
        ("a", repeat_levels(*(f"{n} m²" for n in range(20, 90, 2))), "number"),
        ("a", repeat_levels(150, 300, 450, "N/C", "k.A."), "number"),
        ("Claim", rng.permutation(ROW_COUNT) * 3, "identifier"),
        ("Claim", rng.lognormal(8, 1, ROW_COUNT).astype(int), "number"),
        ("a", 100_000 + rng.exponential(80_000, ROW_COUNT).astype(int), "number"),
        ("days_at_address", UNIQUE_INTEGERS // 100, "number"),
        ("prior_claims_no", rng.poisson(1, ROW_COUNT), "number"),
        ("zip_fraud_rate", repeat_levels(0.1, 0.25, 0.3), "number"),
        (
            "a",
            [*UNIQUE_INTEGERS[:200] / 100, *repeat_levels("tbc", "pending", "unknown")[:100]],
            "number",
        ),
        ("diagnosis_code", repeat_levels(250.01, 401.9, 272.4), "category"),
        ("claim_type", repeat_levels(1, 2, 3), "category"),
        ("city_name", repeat_levels(*(f"town {n}" for n in range(50))), "category"),
        ("loss_date", repeat_levels(25022024, 1032024), "date"),
        ("loss_date", repeat_levels(202402, 202311), "date"),
        ("claim_amount", UNIQUE_INTEGERS, "number"),
        ("paid", rng.permutation(ROW_COUNT), "number"),
        ("a", UNIQUE_INTEGERS / 100, "number"),
        ("a", UNIQUE_INTEGERS - 99_000, "number"),
        ("number_of_cars", repeat_levels(1, 2, 3), "number"),
        ("NumProv", repeat_levels(1, 2, 3), "number"),
        ("paid_to_date", UNIQUE_INTEGERS % 50_000 + 20_000, "number"),
        ("a", repeat_levels(*range(12), "unknown", "unknown", "unknown"), "number"),
        ("insured_zip", UNIQUE_INTEGERS, "identifier"),
        ("Postcode", repeat_levels(10115, 80331, 20095), "category"),
        ("a", repeat_levels("01067", "80331", "20095"), "category"),
        ("area", repeat_levels(*range(20_000, 20_030), "AB1", "CD2", "EF3", "GH4"), "category"),
        ("RepNumber", repeat_levels(*range(16)), "category"),
        ("a", repeat_levels("92x", "93", "95", "A3"), "category"),
        ("a", repeat_levels("Y", None), "category"),
        ("a", repeat_levels("250/500", "100/300", "500/1000"), "category"),
        ("loss_date", 45_000 + np.arange(ROW_COUNT), "date"),
        ("a", repeat_levels(20240131, 20231225), "date"),
        ("a", repeat_levels("x", " X "), "constant"),
        ("a", repeat_levels("", "?"), "constant"),
    ],
)
def test_infer_schema_roles(make_table, name, values, role):
    assert make_table({name: values}).get_field(name).role == role


@pytest.mark.parametrize(
    "levels",
    [
        ("Jan", "Feb", "Sept", "December"),
        ("Low", "Medium", "High"),
        ("none", "1", "2 to 4", "more than 4"),
        ("0", "1", "2", "3+"),
        ("new", "2 years", "7 years", "more than 7"),
        ("under 6 months", "1 year", "2 to 3 years"),
        ("less than 20,000", "20,000 to 29,000", "over 69,000"),
    ],
)
def test_infer_text_role_ordered_levels(make_table, levels):
    field = make_table({"a": repeat_levels(*levels[::-1])}).get_field("a")
    assert (field.role, field.levels) == ("ordered", levels)
    assert field.get_values()[0] == len(levels) - 1


def test_infer_text_role_rare_unordered_value(make_table):
    table = make_table({"a": ["0", *repeat_levels("Jan", "Feb", "Mar")]})
    assert table.get_field("a").levels == ("Jan", "Feb", "Mar")
    assert table.notes == ("Treated 1 invalid cell of 'a' as missing: '0'.",)


def test_format_role_warning_name_contradicts_role(make_table):
    columns = {
        "paid": [f"{n} CR" for n in UNIQUE_INTEGERS],
        "loss_date": 230_100 + np.arange(ROW_COUNT) % 31,
    }
    first, second = make_table(columns).notes
    assert "'paid' is named like a quantity" in first
    assert "'loss_date' is named like a date" in second
    assert not make_table(columns, drop="paid", roles={"loss_date": "number"}).notes


@pytest.mark.parametrize("name", ["claim_amount", "a"])
def test_format_role_warning_magnitude_suffixes(make_table, name):
    texts = repeat_levels(*(f"{count}k" for count in range(10, 80)), "1.5M", "3M")
    (note,) = make_table({name: texts}).notes
    assert all(part in note for part in (repr(name), "'10k'", "12000"))
    assert not make_table({name: texts}, roles={name: "category"}).notes
