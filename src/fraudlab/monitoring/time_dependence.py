"""Detection of features whose values distinguish later claims from earlier ones.

A model learns past fraud waves through such features. Its scores then move from month to month by
more than any drift margin covers.
"""

import numpy as np

from fraudlab.data.schema.claim_time import is_month_field
from fraudlab.data.table import Table
from fraudlab.evaluation.shift import measure_shift
from fraudlab.features.preprocessor import Preprocessor

# The total variation distances from which a feature depends on time. An amount that rises with
# prices stays below the second.
_MAX_CALENDAR_SHIFT = 0.2
_MAX_SHIFT = 0.6
_MAX_SAMPLE_SIZE = 4000


def find_time_dependent_features(
    preprocessor: Preprocessor, table: Table, earlier_indices: np.ndarray, later_indices: np.ndarray
) -> tuple[str, ...]:
    """Return the names of those features, or none if that would leave no feature."""
    earlier_values, later_values = (
        preprocessor.transform(table, indices[:: 1 + len(indices) // _MAX_SAMPLE_SIZE]).values
        for indices in (earlier_indices, later_indices)
    )
    time_columns = table.timeline.columns if table.timeline else ()
    names = []
    for index, feature in enumerate(preprocessor.features):
        source = table.get_field(feature.source_columns[0])
        is_time_part = feature.is_source_value and (
            source.name in time_columns or is_month_field(source)
        )
        max_shift = _MAX_CALENDAR_SHIFT if feature.is_calendar or is_time_part else _MAX_SHIFT
        if measure_shift(earlier_values[:, index], later_values[:, index]) > max_shift:
            names.append(feature.column.name)
    return tuple(names) if len(names) < len(preprocessor.features) else ()
