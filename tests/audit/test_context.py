import pytest

from fraudlab.audit.context import AuditContext
from fraudlab.data.dataset import Dataset
from fraudlab.data.schema.claim_time import infer_time_fields
from fraudlab.data.splits import Holdout


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["loss_date", "birth_date", "bind_date", "closed_on", "entered"], "loss_date"),
        (["birth_date", "bind_date", "closed_on", "entered"], "entered"),
        (["Date d'effet", "Date de survenance"], "Date de survenance"),
    ],
)
def test_timeline_prefers_date_of_loss(claims, names, expected):
    dates = dict.fromkeys(names, claims.pop("loss_date"))
    table = Dataset(target="fraud").table_of(claims.assign(**dates))
    assert [field.name for field in infer_time_fields(table.fields)] == [expected]
    assert AuditContext(table, Holdout(), seed=0).timeline.columns == (expected,)
