import pytest

from fraudlab import selection
from fraudlab.errors import ParameterError
from fraudlab.selection.base import make_subset_sizes


@pytest.mark.parametrize(
    ("selector_class", "params", "name"),
    [
        (selection.Exhaustive, {"shortlist": 31}, "fits"),
        (selection.Exhaustive, {"shortlist": 1001}, "shortlist"),
        (selection.Exhaustive, {"keep": 9}, "keep"),
        (selection.Genetic, {"fits": 5}, "fits"),
        (selection.Genetic, {"mutation": 2}, "mutation"),
        (selection.Relief, {"neighbours": 0}, "neighbours"),
        (selection.Relief, {"balanced": "yes"}, "balanced"),
        (selection.ForestImportance, {"keep": 0.5}, "keep"),
    ],
)
def test_constructor_rejects_invalid_value(selector_class, params, name):
    with pytest.raises(ParameterError) as error:
        selector_class(**params)
    assert error.value.parameter == f"selection.{name}"


@pytest.mark.parametrize("column_count", [1, 2, 16, 17, 31, 500])
def test_make_subset_sizes_increases_from_one_to_column_count(column_count):
    sizes = make_subset_sizes(column_count)
    assert sizes == sorted(set(sizes))
    assert (sizes[0], sizes[-1], len(sizes)) == (1, column_count, min(column_count, 16))
