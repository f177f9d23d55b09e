"""Entities that several claims share, such as a claimant or a repair shop."""

from functools import lru_cache

import numpy as np

from fraudlab.data.schema.fields import Field
from fraudlab.data.table import Table

DECLARED_GROUP = "dataset.group"

# A categorical column identifies entities if it has many levels with few rows each.
_MIN_LEVEL_COUNT = 100
_MAX_ROWS_PER_LEVEL = 20
# A value in a larger fraction of the rows is a placeholder such as "unknown", not an entity.
_MAX_ENTITY_FRACTION = 0.05
# Entities must be numerous for new ones to appear. A few large ones persist, as regions do.
_MIN_FRAUD_ENTITY_COUNT = 20


@lru_cache(maxsize=1)
def find_repeated_entities(table: Table) -> dict[str, np.ndarray]:
    """Return entity codes of shape (row_count,) for each column whose identifiers repeat.

    A row with a missing identifier has a code of its own. Labels are not read.
    """
    entities = {} if table.groups is None else {DECLARED_GROUP: table.groups}
    for field in sorted(table.fields, key=lambda field: field.name):
        if _is_entity_column(field) and (codes := _encode_entities(field)) is not None:
            entities[field.name] = codes
    return entities


def find_ring_column(entities: dict[str, np.ndarray], labels: np.ndarray) -> str | None:
    """Return the key of `entities` within which frauds cluster most, if they cluster in any."""
    is_fraud = labels == 1
    excess_pair_counts = {}
    for name, codes in entities.items():
        row_counts, fraud_counts = np.bincount(codes), np.bincount(codes[is_fraud])
        observed = _count_pairs(fraud_counts)
        expected = _count_pairs(row_counts) * is_fraud.mean() ** 2
        is_clustered = observed > 1.25 * expected + 4 * np.sqrt(expected) + 2
        if is_clustered and np.count_nonzero(fraud_counts) >= _MIN_FRAUD_ENTITY_COUNT:
            excess_pair_counts[name] = observed - expected
    return max(excess_pair_counts, key=excess_pair_counts.__getitem__, default=None)


def _is_entity_column(field: Field) -> bool:
    min_level_count = max(_MIN_LEVEL_COUNT, len(field.raw_column) / _MAX_ROWS_PER_LEVEL)
    has_many_levels = field.role == "category" and len(field.raw_column.texts) > min_level_count
    return field.role == "identifier" or has_many_levels


def _encode_entities(field: Field) -> np.ndarray | None:
    """Return None if no identifier occurs twice."""
    raw_column = field.raw_column
    identifier_codes = raw_column.lowercase_texts.dictionary_encode().indices.to_numpy()
    codes = identifier_codes[raw_column.codes].astype(np.int64)
    entity_sizes = np.bincount(codes)[codes]
    is_missing = raw_column.find_missing(field.parse_options.missing)[raw_column.codes]
    is_unlinked = is_missing | (entity_sizes > max(_MAX_ENTITY_FRACTION * len(codes), 2))
    if not (entity_sizes[~is_unlinked] > 1).any():
        return None
    codes[is_unlinked] = codes.max() + 1 + np.arange(np.count_nonzero(is_unlinked))
    return codes


def _count_pairs(sizes: np.ndarray) -> float:
    return float(sizes @ (sizes - 1.0) / 2)
