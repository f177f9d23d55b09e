import pytest

from fraudlab.errors import UserError


def test_find_header_target_name_among_values(claim_rows, write_rows, load_file):
    table = load_file(write_rows(claim_rows), target="none")  # "None" is also a city
    assert (len(table), table.id_column) == (60, "claim_id")
    with pytest.raises(UserError, match="Its columns are 'claim_id'"):
        load_file(write_rows(claim_rows), target="Bern")


def test_find_header_absent(claim_rows, write_rows, load_file):
    with pytest.raises(UserError, match=r"no header.*dataset\.header=false"):
        load_file(write_rows(claim_rows[1:]))
    assert len(load_file(write_rows(claim_rows[1:]), header=False, target="column_6")) == 60


def test_name_columns_duplicate_name(claim_rows, write_rows, load_file, assert_clean):
    path = write_rows([[*row, "Age" if i == 0 else i % 5] for i, row in enumerate(claim_rows)])
    with pytest.raises(UserError, match=r"two columns called 'age'.*'Age_2'.*dataset\.drop"):
        load_file(path)
    assert_clean(load_file(path, drop="Age_2"))
    assert load_file(path, roles={"Age_2": "number"}).get_field("Age_2").is_feature
