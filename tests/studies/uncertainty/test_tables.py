import numpy as np

from fraudlab.studies.uncertainty.published import TABLE_4, TABLE_4_HEADINGS
from fraudlab.studies.uncertainty.tables import build_table_4


def test_build_table_4_counts_values_within_tolerance():
    values = TABLE_4.copy()
    values[0, 0, 0] += 0.05
    grids = dict(zip(TABLE_4_HEADINGS, np.moveaxis(values[None], -1, 0), strict=True))

    table = build_table_4(grids, is_comparable=True)

    assert table.rows[0][:3] == ["Original", "MCD", "0.105 (0.055)"]
    assert table.rows[0][-1] == "0.028 (0.078)"
    assert "11 of 12" in table.note
    assert "24 of 24" in table.note
