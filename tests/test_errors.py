import pickle

import pytest

from fraudlab.errors import ParameterError, UserError
from fraudlab.validation import check_boolean, check_choice, check_integer, check_number


@pytest.mark.parametrize(
    ("check", "value"),
    [
        (check_integer, True),
        (lambda name, value: check_integer(name, value, maximum=3), 4),
        (lambda name, value: check_number(name, value, 0, 1, brackets="[)"), 1),
        (lambda name, value: check_choice(name, value, ["a"]), "b"),
        (check_boolean, 1),
    ],
)
def test_check_raises_with_the_parameter_and_value(check, value):
    with pytest.raises(ParameterError) as raised:
        check("model.size", value)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.parameter, error.value) == ("model.size", value)


def test_rename_parameters_changes_only_whole_unquoted_names():
    error = UserError("Set dataset.sheet, not dataset.sheets or 'dataset.sheet'.")
    renamed = error.rename_parameters({"dataset.sheet": "--sheet"})
    assert str(renamed) == "Set --sheet, not dataset.sheets or 'dataset.sheet'."
