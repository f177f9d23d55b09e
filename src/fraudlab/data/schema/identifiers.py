"""Recognizing identifier columns from their names, cardinality and values.

In each function, `distinct_count` is the number of distinct values, and `filled_count` the number
of rows that have a value.
"""

from dataclasses import replace

import numpy as np

from fraudlab.data.schema.fields import Field
from fraudlab.data.schema.name_hints import NameHints

_SEQUENCE_REASON = "a sequence number"


def is_nearly_unique(distinct_count: int, filled_count: int) -> bool:
    return distinct_count > max(filled_count / 2, 20) or distinct_count == filled_count >= 8


def infer_named_identifier(
    field: Field, hints: NameHints, distinct_count: int, filled_count: int
) -> Field | None:
    """Return `field` as an identifier if it is named like one and has a high cardinality."""
    # A policyholder's number repeats, but far less than the number of a branch does.
    min_distinct_count = min(max(filled_count / 20, 20), 1000)
    has_high_cardinality = distinct_count > min_distinct_count or distinct_count == filled_count
    if not (hints.is_identifier and has_high_cardinality):
        return None
    return replace(
        field,
        role="identifier",
        reason=f"named like one, with {distinct_count:,} distinct values",
        is_claim_id=distinct_count > 0.9 * filled_count,
    )


def infer_text_identifier(
    field: Field, hints: NameHints, distinct_count: int, filled_count: int
) -> Field | None:
    """Return a text `field` as an identifier if it is named like one or is nearly unique."""
    if identifier := infer_named_identifier(field, hints, distinct_count, filled_count):
        return identifier
    if is_nearly_unique(distinct_count, filled_count):
        return replace(field, role="identifier", reason="text that is mostly unique")
    return None


def find_serial_evidence(
    field: Field,
    hints: NameHints,
    distinct_values: np.ndarray,
    distinct_count: int,
    filled_count: int,
) -> str | None:
    """Return why the sorted integers `distinct_values` are serial numbers, or None."""
    minimum, maximum = distinct_values[0], distinct_values[-1]
    if distinct_count < max(filled_count / 20, 8) or minimum < 0:
        return None
    # Amounts vary in length and, where they are this long, are often round.
    min_digits, max_digits = len(f"{minimum:.0f}"), len(f"{maximum:.0f}")
    is_long = min_digits >= 8 and max_digits <= min_digits + 1
    if is_long and distinct_count > 20 and (distinct_values % 10).any():
        return f"integers of {min_digits} digits or more"

    # Amounts are right-skewed.
    range_size = maximum - minimum + 1
    is_skewed = np.median(distinct_values) - minimum < range_size * 0.35
    is_uniform = min_digits == max_digits >= 6 and not is_skewed
    is_unique = distinct_count >= 0.98 * filled_count
    # A policyholder's number repeats. So do prices, but those are round.
    has_repeats = distinct_count > 100 and not is_unique
    if is_uniform and has_repeats and np.mean(distinct_values % 10 == 0) < 0.2:
        return f"uniformly distributed, and all of {min_digits} digits"
    if distinct_count < filled_count / 3:
        return None

    is_monotonic = _is_monotonic(field.get_values())
    is_mostly_unique = distinct_count > 0.9 * filled_count
    is_large = distinct_count > 200
    if range_size == distinct_count and (is_mostly_unique or (is_monotonic and is_large)):
        return _SEQUENCE_REASON
    if distinct_count < 20 or not (is_unique or (is_mostly_unique and is_large)):
        return None
    if is_monotonic or range_size <= 1.5 * distinct_count:
        return _SEQUENCE_REASON
    if is_unique and is_uniform:
        return f"unique, and all of {min_digits} digits"
    # The number of collisions among as many random amounts from this range.
    expected_collisions = distinct_count**2 / (2 * range_size)
    if hints.is_entity and distinct_count == filled_count and expected_collisions > 10:
        return "named after an entity, and unique"
    return None


def _is_monotonic(values: np.ndarray) -> bool:
    """Return whether over 98% of the steps between known values have the same direction."""
    steps = np.diff(values[~np.isnan(values)])
    return bool(max((steps >= 0).mean(), (steps <= 0).mean()) > 0.98)
